//! Each covariate in bins, which is all that the model of the labelling looks at.

use rayon::prelude::*;

use crate::covariates::{Covariates, Scaling};

/// The bins cover 4 standard deviations on each side of the median. The outer two also hold what lies beyond.
pub const BINS: usize = 64;
const PER_UNIT: f64 = 8.0;

/// A number for each bin.
pub type Binned = [f64; BINS];

/// The standardised value that a bin stands for.
pub fn value_of(bin: usize) -> f64 {
    (bin as f64 - (BINS / 2) as f64) / PER_UNIT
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
        let bins = |rows: &[usize]| -> Vec<u8> {
            let bin = |value: &f64| {
                (value * PER_UNIT + (BINS / 2) as f64 + 0.5).clamp(0.0, BINS as f64 - 1.0)
            };
            covariates
                .gather(rows, Scaling::Standard)
                .iter()
                .map(|value| bin(value) as u8)
                .collect()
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
