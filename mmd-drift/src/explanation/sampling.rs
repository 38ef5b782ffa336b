//! How the rows came about: their weights, and the groups or blocks that they fall in. Every interval follows it.

use std::sync::Arc;

use mmd_core::Scheme;
use mmd_table::Comparison;

use crate::dependence::Dependence;
use crate::sorted::{places, sort_present};

/// The variance is measured on the shares of rows below these quantiles, and on the share that is missing.
const CUTS: [f64; 7] = [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98];

/// A cut with fewer rows than this on one side gives too noisy a measure.
const FEWEST_ROWS: f64 = 20.0;

/// With U units, Student's quantile at 0.1% is above the normal one by a factor whose square is about 1 + 8/U.
const FEW_UNITS: f64 = 8.0;

/// Some pooled rows, numbered from 0 with the reference first.
pub(super) struct Sampling {
    pub sizes: [usize; 2],
    /// Each row's weight, with a mean of 1 in each sample.
    pub weights: Option<Arc<[f64]>>,
    /// Each row's group or block.
    pub units: Option<Arc<[u32]>>,
    /// The rows, unit by unit, if there are any units.
    order: Vec<u32>,
}

impl Sampling {
    pub fn new(comparison: &Comparison, dependence: &Dependence) -> Self {
        let (sizes, resampling) = (comparison.sizes(), &dependence.resampling);
        let units = (resampling.scheme() != Scheme::Rows).then(|| resampling.units(sizes));
        Self::of(sizes.into(), comparison.weights().cloned(), units)
    }

    fn of(sizes: [usize; 2], weights: Option<Arc<[f64]>>, units: Option<Arc<[u32]>>) -> Self {
        let order = units.as_ref().map_or_else(Vec::new, |units| {
            let mut order = Vec::from_iter(0..units.len() as u32);
            order.sort_by_key(|&row| units[row as usize]);
            order
        });
        Self { sizes, weights, units, order }
    }

    /// That of these `rows` alone, which ascend.
    pub fn among(&self, rows: &[u32]) -> Self {
        let m = rows.partition_point(|&row| (row as usize) < self.sizes[0]);
        let weights = self.weights.as_ref().map(|all| {
            let of_side = |rows: &[u32]| {
                let own = rows.iter().map(|&row| all[row as usize]);
                let mean = own.clone().sum::<f64>() / rows.len() as f64;
                Vec::from_iter(own.map(|weight| weight / mean.max(f64::MIN_POSITIVE)))
            };
            [of_side(&rows[..m]), of_side(&rows[m..])].concat().into()
        });
        let units =
            self.units.as_ref().map(|all| rows.iter().map(|&row| all[row as usize]).collect());
        Self::of([m, rows.len() - m], weights, units)
    }

    pub fn rows(&self) -> usize {
        self.sizes[0] + self.sizes[1]
    }

    /// Whether the rows are independent, and count alike.
    pub fn is_plain(&self) -> bool {
        self.weights.is_none() && self.units.is_none()
    }

    #[inline]
    pub fn side(&self, row: usize) -> usize {
        usize::from(row >= self.sizes[0])
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Visits the rows of each unit, or each single row.
    pub fn for_each_unit(&self, mut visit: impl FnMut(&[u32])) {
        match &self.units {
            Some(units) => {
                self.order.chunk_by(|&a, &b| units[a as usize] == units[b as usize]).for_each(visit)
            }
            None => (0..self.rows() as u32).for_each(|row| visit(&[row])),
        }
    }

    /// The factor by which unequal weights raise the variance of a difference in means, if they do not depend on
    /// the values (Kish).
    pub fn weighting(&self) -> f64 {
        let Some(weights) = &self.weights else { return 1.0 };
        let share = |(row, weight): (usize, &f64)| weight / self.sizes[self.side(row)] as f64;
        let plain: f64 = self.sizes.iter().map(|&rows| 1.0 / rows as f64).sum();
        weights.iter().enumerate().map(|row| share(row).powi(2)).sum::<f64>() / plain
    }

    /// The variance of a difference between the samples' shares of these `values`, as a multiple of what it would be
    /// on independent rows of equal weight. It is the largest over several cuts, each measured by the units' own sums.
    pub fn inflation(&self, values: &[f64]) -> f64 {
        const SETS: usize = CUTS.len() + 1;
        if self.is_plain() {
            return 1.0;
        }
        let mut some =
            Vec::from_iter(values.iter().copied().step_by(values.len().div_ceil(2000) | 1));
        let some = sort_present(&mut some);
        let bound = |share: f64| {
            some.get((share * some.len() as f64) as usize).map_or(0.0, |value| value.next_up())
        };
        let bins = places(values, &CUTS.map(bound), SETS as u32);
        let marks = |row: usize| -> [f64; SETS] {
            let bin = bins[row] as usize;
            std::array::from_fn(|set| {
                f64::from(if set < CUTS.len() { bin <= set } else { bin == SETS })
            })
        };
        let (sizes, mut shares) = (self.sizes.map(|rows| rows as f64), [[0.0; SETS]; 2]);
        for row in 0..values.len() {
            let (side, weight) = (self.side(row), self.weight(row) / sizes[self.side(row)]);
            shares[side]
                .iter_mut()
                .zip(marks(row))
                .for_each(|(share, mark)| *share += weight * mark);
        }
        let (mut variances, mut masses) = ([0.0; SETS], [0.0_f64; 2]);
        self.for_each_unit(|rows| {
            let (mut sums, mut mass) = ([0.0; SETS], [0.0; 2]);
            for row in rows.iter().map(|&row| row as usize) {
                let (side, weight) = (self.side(row), self.weight(row) / sizes[self.side(row)]);
                let signed = if side == 0 { -weight } else { weight };
                for ((sum, mark), share) in sums.iter_mut().zip(marks(row)).zip(&shares[side]) {
                    *sum += signed * (mark - share);
                }
                mass[side] += weight;
            }
            variances.iter_mut().zip(sums).for_each(|(variance, sum)| *variance += sum * sum);
            masses = [0, 1].map(|side| masses[side] + mass[side] * mass[side]);
        });
        let ratio = |set: usize| {
            let spreads = shares.map(|shares| shares[set] * (1.0 - shares[set]));
            let plain = spreads[0] / sizes[0] + spreads[1] / sizes[1];
            (spreads[0] * sizes[0] + spreads[1] * sizes[1]
                >= FEWEST_ROWS.min(0.1 * values.len() as f64))
            .then(|| variances[set] / plain)
        };
        // Values that are constant in each sample tell nothing, so each unit then counts as one row.
        let whole = (masses[0] + masses[1]) / (1.0 / sizes[0] + 1.0 / sizes[1]);
        let measured = (0..SETS).filter_map(ratio).reduce(f64::max).unwrap_or(whole);
        measured.max(self.weighting()) * (1.0 + FEW_UNITS * masses[0].max(masses[1]) / 2.0)
    }
}
