//! Views of all columns at once, through Gaussian kernels.

use mmd_core::kernels::engine::Distances;
use mmd_core::kernels::{Family, Kernel, Pooled};
use mmd_core::{KernelNull, Result};

use super::{SLOPE, soft_maximum};

const BANDWIDTHS: usize = 6;

/// In geometric progression, from half of a low quantile of the distances to twice the 95% quantile.
/// The low one is 1%, or less when there are enough rows for each to have a few neighbours that near.
pub(crate) fn kernels(pooled: &Pooled) -> Result<Vec<Kernel>> {
    let distances = Distances::new(pooled, &Family::GAUSSIAN)?;
    let near = (4.0 / pooled.rows() as f64).clamp(0.002, 0.01);
    let (low, high) =
        (distances.pilot().quantile(near) / 2.0, distances.pilot().quantile(0.95) * 2.0);
    let bandwidth = |k: usize| low * (high / low).powf(k as f64 / (BANDWIDTHS - 1) as f64);
    Ok((0..BANDWIDTHS).map(|k| Kernel::gaussian(bandwidth(k))).collect())
}

/// Less their mean and over their standard deviation, or 0 if they differ only by rounding.
fn standardised(values: &[f64], rounding: f64) -> Vec<f64> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation =
        (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt();
    let scale = if deviation > rounding { 1.0 / deviation } else { 0.0 };
    values.iter().map(|value| (value - mean) * scale).collect()
}

/// A kernel's statistics under each labeling, in standard deviations.
pub(crate) struct Standard {
    pub mmd2: Vec<f64>,
    /// Zeros if it was not asked for.
    pub spread: Vec<f64>,
}

impl Standard {
    pub fn new(null: &KernelNull, rows: usize) -> Self {
        // The points are rounded to single precision, far more coarsely than the engine's arithmetic.
        let rounding = null.rounding * 1e8 / rows as f64;
        let spread = null
            .spread
            .as_ref()
            .map(|spread| standardised(spread, rounding * (rows * rows) as f64));
        Self { mmd2: standardised(&null.mmd2, rounding), spread: spread.unwrap_or_default() }
    }
}

pub(crate) fn by_mmd(kernels: &[Standard]) -> Vec<f64> {
    soft_maximum(&Vec::from_iter(kernels.iter().map(|kernel| &kernel.mmd2)))
}

pub(crate) fn by_spread(kernels: &[Standard]) -> Vec<f64> {
    let score = |kernel: &Standard| Vec::from_iter(kernel.spread.iter().map(|z| SLOPE * z * z));
    soft_maximum(&Vec::from_iter(kernels.iter().map(score)))
}

/// The evidence of both statistics together.
pub(crate) fn by_both(kernel: &Standard) -> Vec<f64> {
    kernel
        .mmd2
        .iter()
        .zip(&kernel.spread)
        .map(|(mmd2, spread)| SLOPE * (mmd2.max(0.0).powi(2) + spread * spread))
        .collect()
}
