//! Joins the kernels in one statistic: the log of the mean of exp(z), for each one's standardised value z.

use crate::algebra::{bounds, mean, scatter};

pub struct Fusion {
    /// The observed statistic, and then the null values.
    pub statistics: Vec<f64>,
    /// Each kernel's part of the observed mean.
    pub shares: Vec<f64>,
    /// Statistics that are closer than this may differ by rounding alone.
    pub rounding: f64,
}

impl Fusion {
    /// Each kernel has its observed and null values, and their rounding error. All its values set its mean and
    /// deviation, so that a permutation test stays exact.
    pub fn new<'v>(kernels: impl Iterator<Item = (&'v [f64], f64)>) -> Self {
        let (mut scores, mut rounding) = (Vec::new(), 0.0_f64);
        for (values, error) in kernels {
            let (centre, deviation) =
                (mean(values), (scatter(values) / values.len() as f64).sqrt());
            let scale = if deviation > error.max(1e-150) { 1.0 / deviation } else { 0.0 };
            scores.push(Vec::from_iter(values.iter().map(|value| (value - centre) * scale)));
            rounding = rounding.max(error * scale);
        }
        let fused = |draw: usize| {
            let largest = bounds(scores.iter().map(|own| &own[draw])).1;
            let sum: f64 = scores.iter().map(|own| (own[draw] - largest).exp()).sum();
            largest + (sum / scores.len() as f64).ln()
        };
        let statistics = Vec::from_iter((0..scores[0].len()).map(fused));
        let share = |own: &Vec<f64>| (own[0] - statistics[0]).exp() / scores.len() as f64;
        Self { shares: scores.iter().map(share).collect(), statistics, rounding }
    }
}
