//! Each covariate in bins, which is all that the model of the labelling looks at.

use mmd_core::extension::normal_tail;
use rayon::prelude::*;

use crate::covariates::{Covariates, Scaling};

/// The bins cover 4 standard deviations on each side of the median. The outer two also hold what lies beyond.
pub const BINS: usize = 64;
const PER_UNIT: f64 = 8.0;

/// A covariate is skewed if one tail is this many times as long as the other, among so many of its values.
const SKEWED: f64 = 3.0;
const SURVEYED: usize = 64;

/// The bins of a skewed covariate are cut at the quantiles of so many values.
const RANKED: usize = 1024;

/// A number for each bin.
pub type Binned = [f64; BINS];

/// The standardised value that a bin stands for.
pub fn value_of(bin: usize) -> f64 {
    (bin as f64 - (BINS / 2) as f64) / PER_UNIT
}

/// The edges between the bins of a skewed covariate, which give it a normal histogram. Even bins would put much
/// of it into one.
fn edges_if_skewed(covariates: &Covariates, column: usize) -> Option<Vec<f64>> {
    let sorted = |count: usize| {
        let mut values = covariates.survey(column, count);
        values.sort_unstable_by(f64::total_cmp);
        values
    };
    let mut some = sorted(SURVEYED);
    let count = some.len();
    let [low, middle, high] =
        [count / 10, count / 2, count - 1 - count / 10].map(|place| some[place]);
    let (below, above) = (middle - low, high - middle);
    some.dedup();
    (2 * some.len() > count && below.max(above) > SKEWED * below.min(above)).then(|| {
        let values = sorted(RANKED);
        let share = |bin: usize| normal_tail(0.5 / PER_UNIT - value_of(bin));
        (1..BINS).map(|bin| values[(share(bin) * values.len() as f64) as usize]).collect()
    })
}

pub struct Histograms {
    /// The bins of the labelled rows, row by row.
    pub labelled: Vec<u8>,
    /// For each covariate, the number of unlabelled rows in each bin.
    pub unlabelled: Vec<Binned>,
}

impl Histograms {
    pub fn new(covariates: &Covariates) -> Self {
        let (columns, rows) = (covariates.columns(), covariates.unlabelled());
        let skewed =
            Vec::from_iter((0..columns).filter_map(|k| Some((k, edges_if_skewed(covariates, k)?))));
        let bins = |rows: &[usize]| -> Vec<u8> {
            let bin = |value: &f64| {
                (value * PER_UNIT + (BINS / 2) as f64 + 0.5).clamp(0.0, BINS as f64 - 1.0)
            };
            let values = covariates.gather(rows, Scaling::Standard);
            let mut bins = Vec::from_iter(values.iter().map(|value| bin(value) as u8));
            for (column, edges) in &skewed {
                for (bin, value) in
                    bins[*column..].iter_mut().zip(&values[*column..]).step_by(columns)
                {
                    *bin = edges.partition_point(|edge| edge < value) as u8;
                }
            }
            bins
        };
        let band = 8192_usize.div_ceil(columns);
        let count = |mut counts: Vec<[u32; BINS]>, first: usize| {
            for row in bins(&Vec::from_iter(first..rows.end.min(first + band))).chunks(columns) {
                counts
                    .iter_mut()
                    .zip(row)
                    .for_each(|(counts, &bin)| counts[usize::from(bin) % BINS] += 1);
            }
            counts
        };
        let bands = rows.clone().into_par_iter().step_by(band).with_min_len(32);
        let parts: Vec<_> = bands.fold(|| vec![[0; BINS]; columns], count).collect();
        let total = |column: usize| {
            std::array::from_fn(|bin| parts.iter().map(|part| f64::from(part[column][bin])).sum())
        };
        Self {
            labelled: bins(&Vec::from_iter(0..covariates.labelled)),
            unlabelled: (0..columns).map(total).collect(),
        }
    }

    /// One covariate's bin in each labelled row.
    pub fn of_labelled(&self, column: usize) -> impl Iterator<Item = usize> {
        self.labelled[column..].iter().step_by(self.unlabelled.len()).map(|&bin| bin.into())
    }

    /// The sum in each bin of the labelled rows' `weights`.
    pub fn weighted(&self, column: usize, weights: impl IntoIterator<Item = f64>) -> Binned {
        let mut sums = [0.0; BINS];
        self.of_labelled(column).zip(weights).for_each(|(bin, weight)| sums[bin] += weight);
        sums
    }
}
