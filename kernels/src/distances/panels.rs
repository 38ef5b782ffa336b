//! The floating-point hot loop: sums over coordinates for a tile of pairs.
//!
//! L2 is summed from differences, not from dot products. That loses no near pair to cancellation,
//! and gives each pair the same bits in every tile.

use fearless_simd::{Simd, SimdFloat, SimdFloatElement, dispatch, f32x16, f64x8, prelude::*};
use rayon::prelude::*;

use crate::Metric;
use crate::instructions::Instructions;
use crate::rows::Rows;
use crate::tile::{BLOCK, Tile};

/// Coordinates are summed in runs of this many, so that a panel's run stays in the nearest cache
/// and rounding errors grow slowly with the dimension.
const DEPTH: usize = 128;

/// A precision and its 512-bit vector.
pub(crate) trait Float: SimdFloatElement + Default + Send + Sync {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
}

impl Float for f32 {
    type Vector<S: Simd> = f32x16<S>;
}

impl Float for f64 {
    type Vector<S: Simd> = f64x8<S>;
}

/// What to compute for each pair.
#[derive(Clone, Copy)]
pub(crate) enum Sum {
    L1,
    L2,
    Dot,
}

impl From<Metric> for Sum {
    fn from(metric: Metric) -> Self {
        match metric {
            Metric::L1 => Self::L1,
            Metric::L2 => Self::L2,
        }
    }
}

/// One coordinate of a block of rows.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Line<T>(pub [T; BLOCK]);

/// Rows stored in panels of one block each, coordinate by coordinate, padded with rows of zeros.
#[derive(Debug)]
pub(crate) struct Panels<T> {
    lines: Vec<Line<T>>,
    dimensions: usize,
}

impl<T: Float> Panels<T> {
    /// Packs `convert(column, value)` of every value.
    pub fn new(rows: &Rows, convert: impl Fn(usize, f64) -> T + Sync) -> Self {
        let dimensions = rows.columns();
        let mut lines = vec![Line::default(); rows.len().div_ceil(BLOCK) * dimensions];
        let panels =
            lines.par_chunks_mut(dimensions).enumerate().with_min_len(1 + 2048 / dimensions);
        panels.for_each_init(Vec::new, |buffer, (index, panel)| {
            for (lane, i) in (index * BLOCK..rows.len()).take(BLOCK).enumerate() {
                let values = rows.row(i, buffer).iter().enumerate();
                for (line, (column, &value)) in panel.iter_mut().zip(values) {
                    line.0[lane] = convert(column, value);
                }
            }
        });
        Self { lines, dimensions }
    }

    /// The panel that holds row `i`.
    #[inline(always)]
    pub fn panel(&self, i: usize) -> &[Line<T>] {
        &self.lines[i / BLOCK * self.dimensions..][..self.dimensions]
    }

    pub fn fill(&self, sum: Sum, instructions: Instructions, tile: &mut Tile<T>) {
        dispatch!(instructions.level(), simd => self.fill_in_registers(simd, sum, tile));
    }

    /// Holds the sums of enough rows at once to fill eight registers, so that no addition waits.
    #[inline(always)]
    fn fill_in_registers<S: Simd>(&self, simd: S, sum: Sum, tile: &mut Tile<T>) {
        if S::f32s::LEN == BLOCK {
            self.fill_with::<S, T::Vector<S>, 8>(simd, sum, tile);
        } else {
            self.fill_with::<S, T::Vector<S>, 4>(simd, sum, tile);
        }
    }

    #[inline(always)]
    fn fill_with<S: Simd, V: SimdFloat<S, Element = T>, const HEIGHT: usize>(
        &self,
        simd: S,
        sum: Sum,
        tile: &mut Tile<T>,
    ) {
        match sum {
            Sum::L1 => self.sweep::<S, V, HEIGHT>(
                simd,
                tile,
                #[inline(always)]
                |total: V, a: V, b: V| total + (a - b).abs(),
                #[inline(always)]
                |total| total,
            ),
            Sum::L2 => self.sweep::<S, V, HEIGHT>(
                simd,
                tile,
                #[inline(always)]
                |total: V, a: V, b: V| (a - b).mul_add(a - b, total),
                V::sqrt,
            ),
            Sum::Dot => self.sweep::<S, V, HEIGHT>(
                simd,
                tile,
                #[inline(always)]
                |total: V, a: V, b: V| a.mul_add(b, total),
                #[inline(always)]
                |total| total,
            ),
        }
    }

    #[inline(always)]
    fn sweep<S: Simd, V: SimdFloat<S, Element = T>, const HEIGHT: usize>(
        &self,
        simd: S,
        tile: &mut Tile<T>,
        step: impl Fn(V, V, V) -> V,
        finish: impl Fn(V) -> V,
    ) {
        let (rows, columns, out) = tile.blocks();
        for start in (0..self.dimensions).step_by(DEPTH) {
            let end = self.dimensions.min(start + DEPTH);
            for j in columns.clone().step_by(V::LEN) {
                let across = &self.panel(j)[start..end];
                let lane = j % BLOCK / V::LEN * V::LEN;
                for i in rows.clone().step_by(HEIGHT) {
                    let down = &self.panel(i)[start..end];
                    let first = i % BLOCK / HEIGHT * HEIGHT;
                    let mut totals = [V::splat(simd, T::default()); HEIGHT];
                    for (down, across) in down.iter().zip(across) {
                        let b = V::from_slice(simd, &across.0[lane..][..V::LEN]);
                        for (k, total) in totals.iter_mut().enumerate() {
                            *total = step(*total, V::splat(simd, down.0[first + k]), b);
                        }
                    }
                    for (k, mut total) in totals.into_iter().enumerate() {
                        let at = (i + k - rows.start) * columns.len() + j - columns.start;
                        let out = &mut out[at..][..V::LEN];
                        if start > 0 {
                            total += V::from_slice(simd, out);
                        }
                        if end == self.dimensions {
                            total = finish(total);
                        }
                        total.store_slice(out);
                    }
                }
            }
        }
    }
}
