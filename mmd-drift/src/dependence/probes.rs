//! Two bounded numbers for each cell, in which dependence between rows is looked for.

use mmd_core::kernels::engine::vectorised;
use mmd_table::Column;

/// The centre and the scale are learned from this many evenly spaced cells.
const LEARNING: usize = 47;

/// A number is held to this many of its scale, so that no outlier outweighs the other rows.
const FARTHEST: f64 = 2.0;

/// Gives a number its signed distance from the middle of its column, and the size of that distance, which
/// sees clusters of volatility. A missing cell is in the middle, and the farthest of all. A category gets
/// two pseudo-random numbers that depend on its level.
pub struct Probe {
    centre: f64,
    /// The reciprocal of the distance within which three quarters of the cells lie.
    scale: f64,
    is_category: bool,
}

impl Probe {
    pub fn new(cells: &Column) -> Self {
        let (rows, is_category) = (cells.rows(), cells.levels().is_some());
        let count = if is_category { 0 } else { LEARNING.min(rows) };
        let mut values = Vec::with_capacity(count);
        values.extend(
            (0..count).map(|k| cells.number(k * rows / count)).filter(|value| value.is_finite()),
        );
        let quantile = |values: &mut [f64], quarters: usize| match values.len() {
            0 => 0.0,
            count => *values.select_nth_unstable_by(count * quarters / 4, f64::total_cmp).1,
        };
        let centre = quantile(&mut values, 2);
        values.iter_mut().for_each(|value| *value = (*value - centre).abs());
        // Where most cells are equal, any other is as far as can be.
        Self { centre, scale: 1.0 / quantile(&mut values, 3).max(1e-200), is_category }
    }

    /// The two numbers of each of these `rows` of `cells`.
    pub fn read(&self, cells: &Column, rows: impl Iterator<Item = usize>) -> [Vec<f32>; 2] {
        self.apply(&Vec::from_iter(rows.map(|row| cells.number(row))))
    }

    /// The two numbers of each of these `values` of its column.
    pub fn apply(&self, values: &[f64]) -> [Vec<f32>; 2] {
        vectorised(
            #[inline(always)]
            || {
                if self.is_category {
                    let code = |value: &f64| if value.is_nan() { 0 } else { *value as u32 + 1 };
                    let mixed = Vec::from_iter(values.iter().map(|value| scramble(code(value))));
                    return [0, 16].map(|shift| {
                        mixed
                            .iter()
                            .map(|bits| (bits >> shift & 0xffff) as f32 / 16_384.0)
                            .collect()
                    });
                }
                let held = |value: &f64| {
                    ((value - self.centre) * self.scale).clamp(-FARTHEST, FARTHEST) as f32
                };
                let mut signed = Vec::from_iter(values.iter().map(held));
                let sizes = signed
                    .iter()
                    .map(|value| if value.is_nan() { 3.0 } else { value.abs() })
                    .collect();
                signed
                    .iter_mut()
                    .for_each(|value| *value = if value.is_nan() { 0.0 } else { *value });
                [signed, sizes]
            },
        )
    }
}

/// Mixes the bits of a number, with the multipliers of MurmurHash3's last step.
#[inline(always)]
pub fn scramble(mut bits: u32) -> u32 {
    for multiplier in [0x85eb_ca6b_u32, 0xc2b2_ae35] {
        bits = (bits ^ bits >> 15).wrapping_mul(multiplier);
    }
    bits ^ bits >> 16
}

/// The sum of a `term` of each value, in a fixed order that vectorises.
#[inline(always)]
pub fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (mut strands, (chunks, rest)) = ([0.0; 8], values.as_chunks::<8>());
    for chunk in chunks {
        strands = std::array::from_fn(|k| strands[k] + term(chunk[k]));
    }
    strands.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}

/// Takes their mean from the values.
#[inline(always)]
pub fn centre(values: &mut [f32]) {
    let mean = sum_of(values, |value| value) / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
}

/// The z-score that one of so many normal variables exceeds with this `chance`.
pub fn threshold(chance: f64, count: usize) -> f64 {
    // The tail is nearly exp(−z²/2)/(z√(2π)), and two steps solve that for z to within 0.05.
    let target = 2.0 * (count.max(1) as f64 / chance).ln();
    (0..2).fold(target.sqrt(), |z, _| (target - (std::f64::consts::TAU * z * z).ln()).sqrt())
}
