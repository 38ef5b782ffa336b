//! Kernel statistics of all columns at once, on every pair of rows.

use mmd_core::extension::Request;
use mmd_core::kernels::engine::Distances;
use mmd_core::kernels::{Family, Kernel, Pooled};
use mmd_core::{Divisions, KernelNull, Result};
use rayon::prelude::*;

use super::standardiser::Calibration;
use crate::dependence::Likeness;
use crate::spaces::Points;

/// The number of kernels in each space. It is a choice, as are the quantiles in [`bandwidths`].
const BANDWIDTHS: usize = 6;

/// The engine's bound on rounding is for double precision, but the points are rounded to single. This factor
/// turns its 64 steps of an `f64` into about 12 steps of an `f32`. Only its order of magnitude matters.
const SINGLE_PRECISION: f64 = 1e8;

/// The bandwidths rise geometrically, from half of a low quantile of the distances to twice the 95% quantile.
/// The low one is 1%, or less when there are enough rows for each to have a few neighbours that near.
pub(super) fn bandwidths(pooled: &Pooled) -> Result<[f64; BANDWIDTHS]> {
    let distances = Distances::new(pooled, &Family::GAUSSIAN)?;
    let near = (4.0 / pooled.rows() as f64).clamp(0.002, 0.01);
    let (low, high) =
        (distances.pilot().quantile(near) / 2.0, distances.pilot().quantile(0.95) * 2.0);
    Ok(std::array::from_fn(|k| low * (high / low).powf(k as f64 / (BANDWIDTHS - 1) as f64)))
}

/// Returns the z-scores of `values`, or zeros if their standard deviation is within `rounding`.
pub(super) fn standardised(values: &[f64], rounding: f64) -> Vec<f64> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation =
        (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt();
    let scale = if deviation > rounding { 1.0 / deviation } else { 0.0 };
    values.iter().map(|value| (value - mean) * scale).collect()
}

/// A kernel's statistics under each labeling, in standard deviations.
pub(crate) struct Standard {
    pub kernel: Kernel,
    /// The observed MMD², not standardised.
    pub estimate: f64,
    pub mmd2: Vec<f64>,
    /// The spread is empty if it was not asked for.
    pub spread: Vec<f64>,
}

/// Runs Gaussian kernels on all pairs of the scaled and of the whitened points, each from the narrowest.
pub(crate) fn on_pairs(
    spaces: [&Points; 2],
    divisions: Divisions,
    likeness: Likeness,
) -> Result<[Vec<Standard>; 2]> {
    let (m, n) = divisions.sizes();
    let prepare = |k: usize| {
        spaces[k]
            .pooled(m)
            .and_then(|pooled| Ok((bandwidths(&pooled)?.map(Kernel::gaussian), pooled)))
    };
    let (scaled, whitened) = rayon::join(|| prepare(0), || prepare(1));
    let spaces = [scaled?, whitened?];
    let requests =
        [0, 1].map(|k| Request { pooled: &spaces[k].1, kernels: &spaces[k].0, spread: k == 0 });
    let calibration = Calibration::new(&divisions, likeness);
    let mut tables = divisions.into_null_tables(&requests)?;
    for spread in tables[0].kernels.iter_mut().flat_map(|null| &mut null.spread) {
        calibration.iter().for_each(|calibration| calibration.even_out(spread));
    }

    let standard = |(null, kernel): (&KernelNull, &Kernel)| {
        let (rounding, rows) = (null.rounding * SINGLE_PRECISION, (m + n) as f64);
        let spread = null.spread.as_ref().map(|spread| standardised(spread, rounding * rows));
        Standard {
            kernel: kernel.clone(),
            estimate: null.mmd2[0],
            mmd2: standardised(&null.mmd2, rounding / rows),
            spread: spread.unwrap_or_default(),
        }
    };
    Ok([0, 1].map(|k| tables[k].kernels.par_iter().zip(&spaces[k].0).map(standard).collect()))
}
