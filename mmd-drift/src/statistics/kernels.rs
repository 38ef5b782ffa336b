//! Kernel statistics of all columns at once, on every pair of rows.

use mmd_core::extension::Request;
use mmd_core::kernels::engine::Distances;
use mmd_core::kernels::{Family, Kernel, Pooled};
use mmd_core::{Divisions, KernelNull, Result};
use rayon::prelude::*;

use super::standardiser::Calibration;
use crate::dependence::Likeness;
use crate::soft_maximum::soft_maximum;
use crate::spaces::Points;

/// The number of kernels in each space. It is a choice, as are the quantiles in [`bandwidths`].
const BANDWIDTHS: usize = 6;

/// The engine's bound on rounding is for double precision, but the points are rounded to single. This factor
/// turns its 64 steps of an `f64` into about 12 steps of an `f32`. Only its order of magnitude matters.
const SINGLE_PRECISION: f64 = 1e8;

/// The bandwidths rise geometrically, from half of a low quantile of the distances to twice the 95% quantile.
/// The low one is 1%, or less when there are enough rows for each to have a few neighbours that near.
/// With them comes whether the points [lie in clumps](is_clumpy).
pub(super) fn bandwidths(pooled: &Pooled) -> Result<([f64; BANDWIDTHS], bool)> {
    let distances = Distances::new(pooled, &Family::GAUSSIAN)?;
    let near = (4.0 / pooled.rows() as f64).clamp(0.002, 0.01);
    let (low, high) =
        (distances.pilot().quantile(near) / 2.0, distances.pilot().quantile(0.95) * 2.0);
    let grid = std::array::from_fn(|k| low * (high / low).powf(k as f64 / (BANDWIDTHS - 1) as f64));
    Ok((grid, is_clumpy(distances.pilot().positive())))
}

/// Whether points lie in clumps, from some of their `distances`.
///
/// The squared distances in a normal cloud have a skewness of at least twice their coefficient of variation. Between
/// a few clumps, they have far less. The bounds are choices, which leave out uniform clouds and flags.
fn is_clumpy(distances: &[f64]) -> bool {
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        distances.iter().map(|distance| term(distance * distance)).sum::<f64>()
            / distances.len() as f64
    };
    let mean = mean_of(&|square| square);
    let [variance, cubes] =
        [2, 3].map(|power| mean_of(&|square| (square / mean - 1.0).powi(power)));
    let skewness = cubes / variance.powf(1.5);
    variance > 1e-6 && skewness < 0.7 && skewness < 2.0 * variance.sqrt() - 0.75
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

/// What the kernels saw in one space.
pub(crate) struct Seen {
    /// The kernels, from the narrowest.
    pub kernels: Vec<Standard>,
    pub is_clumpy: bool,
}

impl Seen {
    /// The log mean exp of the standardised MMD² over the kernels.
    pub fn mmd2(&self) -> Vec<f64> {
        soft_maximum(&Vec::from_iter(self.kernels.iter().map(|kernel| &kernel.mmd2)))
    }
}

/// Runs Gaussian kernels on all pairs of the scaled and of the whitened points.
pub(crate) fn on_pairs(
    spaces: [&Points; 2],
    divisions: Divisions,
    likeness: Likeness,
) -> Result<[Seen; 2]> {
    let (m, n) = divisions.sizes();
    let prepare = |k: usize| {
        let pooled = spaces[k].pooled(m)?;
        bandwidths(&pooled).map(|(grid, is_clumpy)| (grid.map(Kernel::gaussian), pooled, is_clumpy))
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
    Ok([0, 1].map(|k| Seen {
        kernels: tables[k].kernels.par_iter().zip(&spaces[k].0).map(standard).collect(),
        is_clumpy: spaces[k].2,
    }))
}
