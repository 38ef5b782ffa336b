//! Whether neighbouring rows of one sample are alike, and over how many rows.
//!
//! Each probe is summed over runs of 1, 2, 4, … rows. At every such scale, the products of neighbouring sums
//! are added up and divided by the root of their squares. On independent rows that is about standard normal,
//! whatever the column's distribution. Long runs show a weak memory that single rows would hide.

use std::ops::{Range, RangeInclusive};

use mmd_core::kernels::engine::vectorised;
use mmd_table::Column;
use rayon::prelude::*;

use super::probes::{Probe, centre, sum_of, threshold};

/// Short runs are looked at in this many rows. A longer sample is then summed in this many runs.
const LENGTH: usize = 4096;

/// A scale needs this many runs, since a z-score cannot exceed the root of their number.
const FEWEST_RUNS: usize = 20;

/// Where a change may start within the sample, it is cut into so many pieces of at least 10 runs, and each is
/// centred on its own. The two neighbouring pieces that look the most dependent are then left out, since they
/// may hold the start of the change, or an outage.
const PIECES: RangeInclusive<usize> = 4..=8;

/// Leaving those out lowers a z-score by about this much on independent rows.
const LEFT_OUT: f64 = 0.7;

/// Clusters of volatility are weak at every scale, so the evidence of this many scales is added up.
const VOLATILE_SCALES: usize = 3;

/// The chance that the strongest of all probes and scales shows dependence on independent rows, in one sample.
const CHANCE: f64 = 0.001;

/// Once rows are known to be dependent, a probe is taken to be so from the first z-score. Its memory is then
/// followed up the scales for as long as the second is reached.
const SUSPECT: f64 = 2.5;
const LASTING: f64 = 1.65;

/// The columns of one task.
const TOGETHER: usize = 16;

/// One sample's rows, in the order in which they are looked at.
#[derive(Clone, Copy)]
pub struct Series<'s> {
    pub columns: &'s [&'s Column<'s>],
    /// The rows in order, unless that is the file's.
    pub order: Option<&'s [u32]>,
    /// For each place in that order, whether a new value of the file's sort key starts there.
    pub restarts: Option<&'s [bool]>,
    /// Whether a change that starts within the sample must not count as dependence.
    pub may_change: bool,
}

/// How long rows stay alike.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The z-scores of all columns together: of neighbouring rows' signed probes, and of clusters of their sizes.
    pub overall: [f64; 2],
    /// Whether some probe and scale shows dependence by itself.
    pub is_clear: bool,
    /// About how many rows the longest memory lasts.
    pub reach: f64,
    /// For each column, the integrated autocorrelation time: the variance of a long sum over what it would be
    /// on independent rows.
    pub times: Vec<f64>,
}

/// What one probe shows at one scale.
#[derive(Clone, Copy, Default)]
struct Rung {
    length: f64,
    /// The variance of a run's sum, for each of its rows.
    variance: f64,
    correlation: f64,
    z: f64,
}

impl Rung {
    /// `products` are those of neighbouring sums, in units of their `variance`. It `counts` so many probes.
    #[inline(always)]
    fn new(length: usize, variance: f32, products: &[f32], counts: usize, pieces: usize) -> Self {
        let (piece, mut sums) = ((products.len() + 1).div_ceil(pieces), [0.0; *PIECES.end()]);
        products.chunks(piece).zip(&mut sums).for_each(|(part, sum)| *sum = sum_of(part, |q| q));
        let of_two = |&first: &usize| sums[first] + sums[first + 1];
        let strongest = (0..pieces - 1).max_by(|a, b| of_two(a).total_cmp(&of_two(b)));
        let [from, to] =
            [0, 2].map(|k| strongest.map_or(0, |first| products.len().min((first + k) * piece)));
        let kept = [&products[..from], &products[to..]];
        let sum = f64::from(sum_of(kept[0], |q| q) + sum_of(kept[1], |q| q));
        let squares = f64::from(sum_of(kept[0], |q| q * q) + sum_of(kept[1], |q| q * q));
        Self {
            length: length as f64,
            variance: f64::from(variance) / length as f64,
            correlation: sum / (counts.max(1) * (products.len() - (to - from))) as f64,
            z: if squares > 0.0 {
                sum / squares.sqrt() + strongest.map_or(0.0, |_| LEFT_OUT)
            } else {
                0.0
            },
        }
    }
}

/// A probe's reach and autocorrelation time. The last scale that shows dependence is continued as a first-order
/// autoregression would be.
fn follow(ladder: &[Rung], clear: f64) -> (f64, f64) {
    let (mut last, mut lasts) = (None, false);
    for (k, rung) in ladder.iter().enumerate() {
        lasts = rung.z
            > if lasts {
                LASTING
            } else if k == 0 {
                SUSPECT
            } else {
                clear
            };
        last = lasts.then_some(rung).or(last);
    }
    last.map_or((1.0, 1.0), |rung| {
        let correlation = rung.correlation.min(0.95);
        let gain = (1.0 + correlation) / (1.0 - correlation);
        (
            rung.length * gain,
            (rung.variance / ladder[0].variance.max(1e-30) * gain).clamp(1.0, rung.length * gain),
        )
    })
}

impl Series<'_> {
    fn rows(&self) -> usize {
        self.columns[0].rows()
    }

    /// The pieces that so many runs are cut into.
    fn pieces(&self, runs: usize) -> usize {
        Some((runs / 10).min(*PIECES.end()))
            .filter(|count| self.may_change && PIECES.contains(count))
            .unwrap_or(1)
    }

    /// The probes of one column at these places.
    fn read(&self, cells: &Column, probe: &Probe, places: Range<usize>) -> [Vec<f32>; 2] {
        let mut both = match self.order {
            Some(order) => probe.read(cells, order[places.clone()].iter().map(|&row| row as usize)),
            None => {
                let mut values = Vec::new();
                cells.copy_rows(places.clone(), &mut values);
                probe.apply(&values)
            }
        };
        // Helmert's residuals from the mean so far are uncorrelated, whatever the means of the key's values.
        for (values, restarts) in
            both.iter_mut().filter_map(|values| Some((values, self.restarts?)))
        {
            let (mut mean, mut count) = (0.0, 0.0_f32);
            for (value, &restarts) in values.iter_mut().zip(&restarts[places.clone()]) {
                count = if restarts { 0.0 } else { count };
                let gap = *value - mean;
                (*value, mean, count) =
                    (gap * (count / (count + 1.0)).sqrt(), mean + gap / (count + 1.0), count + 1.0);
            }
        }
        both
    }

    /// Each column's probes, summed over runs of this `length`. All columns of some rows are read together,
    /// since an array holds them side by side.
    fn sums(&self, probes: &[Probe], length: usize) -> Vec<[Vec<f32>; 2]> {
        let (band, end) = (length.max(LENGTH / 2), self.rows() / length * length);
        let of_band = |first: usize| {
            let read = |(cells, probe): (&&Column, _)| {
                self.read(cells, probe, first..end.min(first + band))
            };
            let sum = |values: Vec<f32>| {
                Vec::from_iter(values.chunks(length).map(|run| sum_of(run, |value| value)))
            };
            Vec::from_iter(self.columns.iter().zip(probes).map(|column| read(column).map(sum)))
        };
        let bands: Vec<_> = (0..end).into_par_iter().step_by(band).map(of_band).collect();
        let join = |k: usize| {
            [0, 1].map(|probe| bands.iter().flat_map(|band| &band[k][probe]).copied().collect())
        };
        (0..probes.len()).map(join).collect()
    }

    /// Adds a rung for each scale from runs of `length` rows to `end`, and adds its products to `totals`.
    #[inline(always)]
    fn climb(
        &self,
        mut sums: Vec<f32>,
        [mut length, end]: [usize; 2],
        ladder: &mut Vec<Rung>,
        totals: &mut Vec<Vec<f32>>,
    ) {
        let mut products = Vec::with_capacity(sums.len());
        let fewest = if self.may_change { 10 * PIECES.start() } else { FEWEST_RUNS };
        while length < end && sums.len() >= if length == 1 { FEWEST_RUNS / 2 } else { fewest } {
            let count = sums.len();
            let pieces = self.pieces(count);
            products.clone_from(&sums);
            products.chunks_mut(count.div_ceil(pieces)).for_each(centre);
            let variance = sum_of(&products, |value| value * value) / count as f32;
            // Centring gives neighbours a negative covariance, which the second term undoes.
            let scale = if variance > 1e-8 { 1.0 / variance } else { 0.0 };
            let bias = 0.5 * pieces as f32 / count as f32;
            for k in 1..count {
                let (a, b) = (products[k - 1], products[k]);
                products[k - 1] = (a * b + bias * (a * a + b * b)) * scale;
            }
            products.pop();
            if totals.len() == ladder.len() {
                totals.push(vec![0.0; products.len()]);
            }
            totals[ladder.len()]
                .iter_mut()
                .zip(&products)
                .for_each(|(total, product)| *total += product);
            ladder.push(Rung::new(length, variance, &products, 1, pieces));
            sums = sums.as_chunks().0.iter().map(|[a, b]| a + b).collect();
            length *= 2;
        }
    }

    pub fn memory(&self) -> Memory {
        let (rows, width) = (self.rows(), self.columns.len());
        let probes = Vec::from_iter(self.columns.iter().map(|cells| Probe::new(cells)));
        let long = rows.div_ceil(LENGTH).next_power_of_two();
        let mut coarse =
            if long > 1 { self.sums(&probes, long) } else { vec![Default::default(); width] };
        let task = |(task, coarse): (usize, &mut [[Vec<f32>; 2]])| {
            let (mut ladders, mut totals) = (Vec::new(), [Vec::new(), Vec::new()]);
            for (k, coarse) in (task * TOGETHER..).zip(coarse) {
                let fine = self.read(self.columns[k], &probes[k], 0..rows.min(LENGTH));
                for ((fine, coarse), totals) in
                    fine.into_iter().zip(std::mem::take(coarse)).zip(&mut totals)
                {
                    let (mut ladder, end) =
                        (Vec::with_capacity(8), if long > 1 { long } else { usize::MAX });
                    vectorised(
                        #[inline(always)]
                        || {
                            self.climb(fine, [1, end], &mut ladder, totals);
                            self.climb(coarse, [long, usize::MAX], &mut ladder, totals);
                        },
                    );
                    ladders.push(ladder);
                }
            }
            (ladders, totals)
        };
        let (ladders, totals): (Vec<_>, Vec<_>) =
            coarse.par_chunks_mut(TOGETHER).enumerate().map(task).unzip();
        let mut ladders = Vec::from_iter(ladders.into_iter().flatten());

        // All columns together show a dependence that is too weak in each.
        for probe in 0..2 {
            let together = |(scale, rung): (usize, &Rung)| {
                let mut products = totals[0][probe][scale].clone();
                for more in &totals[1..] {
                    products
                        .iter_mut()
                        .zip(&more[probe][scale])
                        .for_each(|(total, product)| *total += product);
                }
                Rung::new(
                    rung.length as usize,
                    1.0,
                    &products,
                    width,
                    self.pieces(products.len() + 1),
                )
            };
            ladders.push(ladders[0].iter().enumerate().map(together).collect());
        }
        let clear = threshold(CHANCE, ladders.len() * ladders[0].len());
        let followed = Vec::from_iter(ladders.iter().map(|ladder| follow(ladder, clear)));
        Memory {
            overall: [(0, 1), (1, VOLATILE_SCALES)].map(|(probe, scales)| {
                let rungs = ladders[2 * width + probe].iter().take(scales);
                rungs.clone().map(|rung| rung.z).sum::<f64>() / (rungs.len().max(1) as f64).sqrt()
            }),
            is_clear: ladders.iter().flatten().any(|rung| rung.z > clear),
            reach: followed.iter().map(|&(reach, _)| reach).fold(1.0, f64::max),
            times: followed.as_chunks().0[..width]
                .iter()
                .map(|[(_, a), (_, b)]| a.max(*b))
                .collect(),
        }
    }
}
