//! A statistic's values under a pool of labelings, in order.

use rayon::prelude::*;

use crate::arithmetic::standard_deviation;
use crate::{KernelNull, TIE};

/// The p-value that each labeling would have if it were the observed one. Tests that combine several
/// statistics compare them on this scale.
///
/// ```
/// let ranks = mmd_core::Ranks::new(&[3.0, 9.0, 3.0, 1.0], 0.0);
/// assert_eq!((ranks.p_value(9.0), ranks.p_value(3.0), ranks.largest(3)), (0.25, 0.75, 1.0));
/// ```
#[derive(Clone, Debug)]
pub struct Ranks {
    /// Each value and its labeling, the largest first.
    descending: Vec<(f64, usize)>,
    /// Values this close count as tied.
    tolerance: f64,
}

impl Ranks {
    /// `values` holds one for each labeling, and `rounding` bounds their arithmetic error.
    pub fn new(values: &[f64], rounding: f64) -> Self {
        let tolerance = rounding.max(TIE * standard_deviation(values));
        Self { descending: descending(values), tolerance }
    }

    /// Each kernel's ranks among the first `size` labelings.
    pub fn of_each(kernels: &[KernelNull], size: usize) -> Vec<Self> {
        let one = |null: &KernelNull| Self {
            descending: descending(&null.mmd2[..size]),
            tolerance: null.rounding.max(TIE * null.moments().1),
        };
        kernels.par_iter().map(one).collect()
    }

    /// The value that has `above` others before it.
    ///
    /// # Panics
    /// If there are not that many.
    pub fn largest(&self, above: usize) -> f64 {
        self.descending[above].0
    }

    fn share(&self, count: usize) -> f64 {
        count as f64 / self.descending.len() as f64
    }

    /// The share of the pool that reaches `value`.
    pub fn p_value(&self, value: f64) -> f64 {
        self.share(self.descending.partition_point(|other| other.0 >= value - self.tolerance))
    }

    /// Each labeling of the pool with its [`Ranks::p_value`], in one sweep.
    pub fn p_values(&self) -> impl Iterator<Item = (usize, f64)> {
        let mut count = 0;
        self.descending.iter().map(move |&(value, labeling)| {
            let reaches = |other: &&(f64, usize)| other.0 >= value - self.tolerance;
            count += self.descending[count..].iter().take_while(reaches).count();
            (labeling, self.share(count))
        })
    }

    /// The value that the statistic must exceed for its p-value to be one that `rejects`.
    pub fn quantile(&self, rejects: impl Fn(f64) -> bool) -> f64 {
        let rejected = (1..self.descending.len()).take_while(|&count| rejects(self.share(count)));
        self.descending[rejected.count()].0
    }
}

/// Each value with its position, the largest first.
fn descending(values: &[f64]) -> Vec<(f64, usize)> {
    // Plain integers sort several times faster than pairs, so the position takes the lowest bits.
    let mask = values.len().next_power_of_two() as i64 - 1;
    let key = |(value, position): (&f64, i64)| {
        let bits = (-value).to_bits() as i64;
        (bits ^ (bits >> 63 & i64::MAX)) & !mask | position
    };
    let mut keys: Vec<i64> = values.iter().zip(0..).map(key).collect();
    keys.sort_unstable();
    let positions = keys.into_iter().map(|key| (key & mask) as usize);
    let mut sorted: Vec<_> = positions.map(|position| (values[position], position)).collect();
    // This settles values that differ only in those bits, and is one sweep if none do.
    sorted.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    sorted
}
