//! Kolmogorov's distance: the largest gap between the samples' shares of rows below some value, or missing.

use super::{Ruler, Size};
use crate::explanation::tally::Tally;

/// The cuts are taken in so many runs, of which each offers its widest gap.
const RUNS: usize = 24;

/// The z-scores at all cuts of a continuous column reach as far as about so many independent ones.
const INDEPENDENT: usize = 25;

/// The mean square of the largest gap without drift, in variances of the gap at the median: π²/3.
const KOLMOGOROV: f64 = std::f64::consts::PI * std::f64::consts::PI / 3.0;

/// How far below and above a `share` of so many `rows` the true one may lie. Each is the longer of Wilson's margin
/// and Wald's, since either is too short on one side of a rare event.
fn margins(share: f64, rows: f64, z: f64) -> [f64; 2] {
    let (variance, pull) = ((share * (1.0 - share)).max(0.0) / rows, z * z / rows);
    let shift = pull * (0.5 - share) / (1.0 + pull);
    let half = z * (variance + pull / (4.0 * rows)).sqrt() / (1.0 + pull);
    [half - shift, half + shift].map(|margin| margin.max(z * variance.sqrt()))
}

impl Ruler {
    /// The interval of the first share less the second, by Newcombe's rule.
    fn gap(self, shares: [f64; 2], rows: [f64; 2], z: f64) -> [f64; 2] {
        let [first, second] =
            [0, 1].map(|side| margins(shares[side], rows[side] / self.inflation, z));
        let (gap, sum) = (shares[0] - shares[1], |a: f64, b: f64| (a * a + b * b).sqrt());
        [gap - sum(first[0], second[1]), gap + sum(first[1], second[0])]
    }

    /// The largest gap over some sets of rows, which are as good as so many independent `tries`. Each comes as its
    /// shares of the two samples' `rows`. If the gap `has_a_sign`, only an excess in the reference counts.
    pub(in crate::explanation) fn widest(
        self,
        sets: &[[f64; 2]],
        rows: [f64; 2],
        tries: usize,
        has_a_sign: bool,
    ) -> Size {
        let signs = if has_a_sign { 1 } else { 2 };
        let (to_low, to_high) = (self.z(signs * tries), self.upper());
        let gap = |shares: &[f64; 2]| {
            if has_a_sign { shares[0] - shares[1] } else { (shares[0] - shares[1]).abs() }
        };
        let (mut best, mut low, mut high) = ([0.0; 2], 0.0_f64, [0.0_f64; 2]);
        for shares in sets {
            let [below, above] = self.gap(*shares, rows, to_low);
            low = low.max(below).max(if has_a_sign { 0.0 } else { -above });
            for (high, z) in high.iter_mut().zip(to_high) {
                let [least, most] = self.gap(*shares, rows, z);
                *high = high.max(most).max(if has_a_sign { 0.0 } else { -least });
            }
            best = if gap(shares) > gap(&best) { *shares } else { best };
        }
        // The squared gap is too large by a multiple of its variance, which runs from 1 for a flag to Kolmogorov's.
        let variance: f64 =
            (0..2).map(|side| best[side] * (1.0 - best[side]) * self.inflation / rows[side]).sum();
        let multiple = KOLMOGOROV - (KOLMOGOROV - 1.0) / (tries as f64).sqrt();
        Size::new((gap(&best).powi(2) - multiple * variance).max(0.0).sqrt(), low, high)
    }

    /// The distance of a column of numbers, whose missing cells count as lowest or as highest.
    pub(in crate::explanation) fn ordered(self, tally: &Tally) -> Size {
        self.along(tally, false)
    }

    /// The same, as far as the current values are the higher ones.
    pub(super) fn rise(self, tally: &Tally) -> Size {
        self.along(tally, true)
    }

    fn along(self, tally: &Tally, has_a_sign: bool) -> Size {
        let add = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        let (lowest, scales) =
            (tally.infinite[0].1, tally.rows.map(|rows| 1.0 / rows.max(f64::MIN_POSITIVE)));
        let (mut sets, run) = (Vec::new(), tally.entries.len().div_ceil(RUNS).max(1));
        let starts = [[0.0; 2]]
            .into_iter()
            .chain(Some(tally.missing).filter(|missing| *missing != [0.0; 2]));
        for start in starts {
            let mut below = add(start, lowest);
            sets.extend([start, below]);
            for entries in tally.entries.chunks(run) {
                let mut widest = (f64::MIN, below);
                for &(_, counts) in entries {
                    below = add(below, counts);
                    let gap = below[0] * scales[0] - below[1] * scales[1];
                    let gap = if has_a_sign { gap } else { gap.abs() };
                    widest = if gap > widest.0 { (gap, below) } else { widest };
                }
                sets.push(widest.1);
            }
        }
        let sets = Vec::from_iter(sets.into_iter().map(|counts| tally.shares(counts)));
        let tries = (tally.entries.len() + usize::from(tally.missing != [0.0; 2]))
            .clamp(2, INDEPENDENT + 1)
            - 1;
        let Size { distance, low, high, alone } = self.widest(&sets, tally.rows, tries, has_a_sign);
        Size::new(
            distance,
            low - tally.resolution(),
            [high, alone].map(|end| end + tally.resolution()),
        )
    }
}
