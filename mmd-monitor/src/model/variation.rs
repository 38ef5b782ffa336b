//! How much the reference varies from one period to the next, which on dependent rows is what counts as normal.
//!
//! Counts are summed over runs of 1, 2, 4, … rows. The inflation at one length is their variance over that of independent rows.

use mmd_core::extension::normal_quantile;

use super::probe::{LANES, Probe, Rule, Shape};

/// The longest runs fit so many times into the reference.
const FEWEST_RUNS: usize = 6;

/// A window gets the inflation of runs that are this much longer, times the second number. Runs that start anywhere
/// show as little as two thirds of the variance of periods that start together, such as whole weeks.
const MARGINS: [f64; 2] = [1.5, 1.3];

/// The degrees of freedom of an inflation, for each run that fits into the reference. Overlapping runs give 4/3. That is doubled,
/// since the runs are longer than the window, and a share has lighter tails than a normal variable.
const DEGREES: f64 = 8.0 / 3.0;

/// A set that holds from this share of the rows to its complement shows its own inflation well enough to get only the second share of its column's.
const BROAD: (f64, f64) = (0.15, 0.4);

/// An inflation that still grows with this power of the length at the longest runs is taken to go on so.
const LASTING: f64 = 0.6;

/// Gross values, long repeats and any change in a constant column come in bursts, which the reference may not show. They are
/// given at least this share of the inflation of its slowest column, up to so many rows.
const NOVELTY: (f64, f64) = (0.2, 48.0);

/// The same for missing cells, and for values that are far beyond gross.
const OUTAGE: (f64, f64) = (0.05, 8.0);

/// A column that follows the slowest one in part may stay alike for this many times its own inflation.
const WEAKER: f64 = 4.0;

/// If an inflation reaches this share of the longest runs, the reference is too short to show how long rows stay alike. That is
/// then taken to be the second number of times what it shows.
const CUT_SHORT: (f64, f64) = (0.7, 2.0);

/// The inflation of a kind of cell that the reference never has.
const UNSEEN: f64 = 2.0;

/// The chance that independent rows are taken to vary more than chance would have them.
const BY_CHANCE: f64 = 0.01;

/// The inflation at each length.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ladder {
    inflations: Vec<f64>,
    /// The rows that it was measured on.
    rows: usize,
    /// For a kind of cell that comes in bursts, the least inflation of a long window.
    burst: f64,
    /// The rows that its column may stay alike for. The reference has no more degrees of freedom than periods of that length.
    slowest: f64,
}

/// The mean square of the sums of `width` centred numbers a row, over runs of each length, for each of their rows.
pub(crate) fn climb(mut sums: Vec<f32>, width: usize) -> Vec<Vec<f64>> {
    let rows = sums.len() / width;
    let mean_squares = |sums: &[f32], length: usize| {
        let mut squares = vec![0.0; width];
        for run in sums.chunks_exact(width) {
            squares.iter_mut().zip(run).for_each(|(square, &sum)| *square += f64::from(sum * sum));
        }
        // Runs vary less about the mean of the rows that they are among.
        let divisor = (sums.len() / width * length) as f64 * (1.0 - length as f64 / rows as f64);
        Vec::from_iter(squares.into_iter().map(|square| square / divisor))
    };
    let (mut all, mut length) = (vec![mean_squares(&sums, 1)], 2);
    while length * FEWEST_RUNS <= rows {
        // The longer runs overlap by half.
        let pairs =
            Vec::from_iter(sums.iter().zip(&sums[width..]).map(|(first, second)| first + second));
        all.push(mean_squares(&pairs, length));
        (sums, length) =
            (pairs.chunks_exact(width).step_by(2).flatten().copied().collect(), 2 * length);
    }
    all
}

impl Ladder {
    /// From the mean `squares` at each length, on so many `rows`.
    pub fn new(squares: impl Iterator<Item = f64>, rows: usize) -> Self {
        let squares = Vec::from_iter(squares);
        match squares[0] > 1e-12 {
            true => Self {
                inflations: squares.iter().map(|square| square / squares[0]).collect(),
                rows,
                burst: 0.0,
                slowest: 0.0,
            },
            false => Self::default(),
        }
    }

    /// The ladder of each of a probe's sets, from the `masks` of the rows in order.
    pub fn of_sets(masks: &[u16]) -> Vec<Self> {
        let is_in = |mask: u16, lane: usize| f32::from(mask >> lane & 1);
        let shares: [f32; LANES] = std::array::from_fn(|lane| {
            masks.iter().filter(|&&mask| mask >> lane & 1 == 1).count() as f32 / masks.len() as f32
        });
        let centred = masks.iter().flat_map(|&mask| -> [f32; LANES] {
            std::array::from_fn(|lane| is_in(mask, lane) - shares[lane])
        });
        let squares = climb(centred.collect(), LANES);
        (0..LANES).map(|lane| Self::new(squares.iter().map(|all| all[lane]), masks.len())).collect()
    }

    /// Takes this `share` of another's inflation wherever that is more.
    pub fn raise(&mut self, other: &Self, share: f64) {
        self.inflations.resize(self.inflations.len().max(other.inflations.len()), 0.0);
        self.inflations
            .iter_mut()
            .zip(&other.inflations)
            .for_each(|(own, other)| *own = own.max(share * other));
        self.rows = self.rows.max(other.rows);
    }

    fn highest(&self) -> f64 {
        self.inflations.iter().copied().fold(1.0, f64::max)
    }

    /// The inflation of so many `rows` and its degrees of freedom, if it was measured.
    fn measured(&self, rows: f64) -> Option<(f64, f64)> {
        let top = self.inflations.len().checked_sub(1)?;
        let largest = |rung: usize| self.inflations[..=rung].iter().copied().fold(1.0, f64::max);
        let rung = ((MARGINS[0] * rows).log2().ceil() as usize).min(top);
        let growth = (largest(top) / largest(top.saturating_sub(2))).log2() / 2.0;
        let beyond = if growth > LASTING {
            (rows / (1 << top) as f64).max(1.0).powf(growth.min(1.0))
        } else {
            1.0
        };
        Some((
            (MARGINS[1] * largest(rung) * beyond).min(rows),
            (DEGREES / (1 << rung) as f64).min(1.0 / self.slowest) * self.rows as f64,
        ))
    }

    /// The inflation of a window of so many `rows`, that of a `reference` of so many, and the degrees of freedom of the first.
    pub fn at(&self, rows: f64, reference: f64) -> ([f64; 2], f64) {
        let burst = self.burst.min(rows);
        let (Some((own, degrees)), Some((of_reference, _))) =
            (self.measured(rows), self.measured(reference))
        else {
            return ([self.burst.max(UNSEEN).min(rows), self.burst.max(UNSEEN)], f64::INFINITY);
        };
        // Only the part that was measured is uncertain.
        ([own.max(burst), of_reference.max(self.burst)], degrees * (burst / own).max(1.0).powi(2))
    }

    /// How clearly runs of each length vary more than independent rows would, as z-scores.
    fn z_scores(&self) -> impl Iterator<Item = f64> {
        (0..).zip(&self.inflations).skip(1).map(|(rung, inflation)| {
            let spread = 2.0 / (9.0 * (4.0 / 3.0 * self.rows as f64 / f64::from(1 << rung) - 1.0));
            (inflation.cbrt() - 1.0 + spread) / spread.sqrt()
        })
    }
}

/// Whether the rows clearly vary more than independent ones. `halves` has the ladder of one large set for each of some
/// columns, which are worth so many `independent` ones.
pub(crate) fn are_uneven(halves: &[&Ladder], independent: f64) -> bool {
    let scores = Vec::from_iter(halves.iter().map(|ladder| Vec::from_iter(ladder.z_scores())));
    let rungs = scores.iter().map(Vec::len).min().unwrap_or(0);
    let clear = |count: usize| normal_quantile(BY_CHANCE / 2.0 / count.max(1) as f64);
    let together = |rung: usize| {
        scores.iter().map(|own| own[rung]).sum::<f64>() / scores.len() as f64 * independent.sqrt()
    };
    scores.iter().flatten().any(|&z| z > clear(rungs * scores.len()))
        || (0..rungs).any(|rung| together(rung) > clear(rungs))
}

/// Lets the sets of one column learn from each other, since a rare one shows little by itself. `all` has the ladders of each probe.
pub(crate) fn share(probes: &[Probe], all: &mut [Vec<Ladder>]) {
    let is_usual = |shape: Shape| !shape.is_fault() && !matches!(shape, Shape::Repeats(_));
    let mut of_inputs = std::collections::HashMap::<usize, Ladder>::new();
    let mut slowest = 1.0;
    for (set, ladder) in
        probes.iter().zip(&*all).flat_map(|(probe, ladders)| probe.sets.iter().zip(ladders))
    {
        if is_usual(set.shape) {
            of_inputs.entry(set.input).or_default().raise(ladder, 1.0);
            slowest = ladder.highest().max(slowest);
        }
    }
    let longest = all.iter().flatten().map(|ladder| ladder.inflations.len()).max().unwrap_or(0);
    let is_cut_short = slowest > CUT_SHORT.0 * 0.5 * 2_f64.powi(longest as i32);
    let burst = |(share, most): (f64, f64)| most.min(share * slowest);
    for (probe, ladders) in probes.iter().zip(all) {
        for (set, ladder) in probe.sets.iter().zip(ladders) {
            let own = of_inputs.get(&set.input).filter(|own| own.rows > 0);
            // A view of all columns is as slow as the slowest, even where the reference does not show it.
            ladder.slowest = if probe.is_learned {
                slowest
            } else {
                own.map_or(1.0, |own| slowest.min(WEAKER * own.highest()))
            };
            ladder.slowest *= if is_cut_short { CUT_SHORT.1 } else { 1.0 };
            match (set.shape, own) {
                (Shape::Repeats(1), _) => {}
                (Shape::Missing, _) => ladder.burst = burst(OUTAGE),
                (Shape::Gross(..), _) if matches!(probe.rule, Rule::Repeats) => {
                    ladder.burst = burst(OUTAGE)
                }
                (_, None) if probe.is_learned => ladder.burst = slowest,
                (Shape::Gross(..) | Shape::Repeats(_), _) | (_, None) => {
                    ladder.burst = burst(NOVELTY)
                }
                (_, Some(own)) if set.share.min(1.0 - set.share) >= BROAD.0 => {
                    ladder.raise(own, BROAD.1)
                }
                (_, Some(own)) => ladder.raise(own, 1.0),
            }
        }
    }
}
