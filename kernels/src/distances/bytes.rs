//! The integer hot loop, for images: exact distances between long rows of values from 0 to 255.
//!
//! It is chosen by the values, not their type, so that `u8` and float input give the same bits.

use fearless_simd::{Bytes as _, Simd, dispatch, prelude::*};
use rayon::prelude::*;

use super::space::Space;
use super::zeros::Zeros;
use crate::Metric;
use crate::cached::cached;
use crate::instructions::{Instructions, vectorised};
use crate::rows::Rows;
use crate::tile::{BLOCK, Tile};

/// Shorter rows are quicker in floating point, and longer ones could overflow a 32-bit sum of squares.
const DIMENSIONS: std::ops::RangeInclusive<usize> = 256..=65_536;

/// Rows are padded with zeros to whole vectors.
const VECTOR: usize = 64;

/// The pairs whose sums are held in registers together are `HEIGHT` × `WIDTH`.
const HEIGHT: usize = 2;
const WIDTH: usize = 4;

#[derive(Debug)]
pub(super) struct Bytes {
    /// Row-major, padded with rows of zeros to whole blocks.
    values: Zeros<u8>,
    /// The same values, as the multiplier takes them.
    words: Zeros<i16>,
    squared_norms: Vec<u32>,
    stride: usize,
}

impl Bytes {
    /// The packed rows of a space, if they suit this loop.
    pub fn of<'s>(space: &'s Space, rows: &Rows) -> Option<&'s Self> {
        cached(&space.bytes, || space.scales.is_none().then(|| Self::new(rows)).flatten()).as_ref()
    }

    fn new(rows: &Rows) -> Option<Self> {
        if !DIMENSIONS.contains(&rows.columns()) || rows.ranges.iter().any(|r| r.fract() != 0.0) {
            return None;
        }
        let stride = rows.columns().next_multiple_of(VECTOR);
        let mut values = Zeros::new(rows.len().next_multiple_of(BLOCK) * stride);
        let mut words = Zeros::<i16>::new(values.len());
        let mut squared_norms = vec![0; values.len() / stride];
        let each_row =
            values.par_chunks_mut(stride).zip(words.par_chunks_mut(stride)).zip(&mut squared_norms);
        each_row.take(rows.len()).enumerate().with_min_len(1 + 32_768 / stride).try_for_each_init(
            Vec::new,
            |buffer, (i, ((packed, words), squared_norm))| {
                vectorised(
                    #[inline(always)]
                    || {
                        pack(rows.row(i, buffer), packed)?;
                        words
                            .iter_mut()
                            .zip(&*packed)
                            .for_each(|(word, &byte)| *word = byte.into());
                        *squared_norm = packed.iter().map(|&byte| u32::from(byte).pow(2)).sum();
                        Some(())
                    },
                )
            },
        )?;
        Some(Self { values, words, squared_norms, stride })
    }

    pub fn between(&self, metric: Metric, i: usize, j: usize) -> f64 {
        let [a, b] = [i, j].map(|row| &self.values[row * self.stride..][..self.stride]);
        let gaps = a.iter().zip(b).map(|(a, &b)| u32::from(a.abs_diff(b)));
        vectorised(
            #[inline(always)]
            || match metric {
                Metric::L1 => f64::from(gaps.sum::<u32>()),
                Metric::L2 => f64::from(gaps.map(|gap| gap * gap).sum::<u32>()).sqrt(),
            },
        )
    }

    /// `convert` and `root` turn an exact sum into an L1 and an L2 distance.
    pub fn fill<T: Copy + Default>(
        &self,
        metric: Metric,
        instructions: Instructions,
        tile: &mut Tile<T>,
        (convert, root): (impl Fn(u32) -> T, impl Fn(T) -> T),
    ) {
        dispatch!(instructions.level(), simd => match metric {
            Metric::L1 => self.sweep(
                simd,
                &self.values,
                tile,
                absolute_differences,
                #[inline(always)]
                |sum, _, _| convert(sum),
            ),
            // Integers do not cancel, so the dot-product form is safe here.
            Metric::L2 => self.sweep(
                simd,
                &self.words,
                tile,
                products,
                #[inline(always)]
                |dot, i, j| {
                    let norms = self.squared_norms[i].wrapping_add(self.squared_norms[j]);
                    root(convert(norms.wrapping_sub(dot.wrapping_mul(2))))
                },
            ),
        });
    }

    #[inline(always)]
    fn sweep<S: Simd, V: SimdInt<S>, T: Copy + Default>(
        &self,
        simd: S,
        values: &[V::Element],
        tile: &mut Tile<T>,
        step: impl Fn(S, V, V) -> S::u32s,
        finish: impl Fn(u32, usize, usize) -> T,
    ) {
        let (rows, columns, out) = tile.blocks();
        let vectors = |i: usize| values[i * self.stride..][..self.stride].chunks_exact(V::LEN);
        for j in columns.clone().step_by(WIDTH) {
            for i in rows.clone().step_by(HEIGHT) {
                let mut sums = [[S::u32s::splat(simd, 0); WIDTH]; HEIGHT];
                let down = vectors(i).zip(vectors(i + 1));
                let across = vectors(j).zip(vectors(j + 1)).zip(vectors(j + 2).zip(vectors(j + 3)));
                for ((a0, a1), ((b0, b1), (b2, b3))) in down.zip(across) {
                    let down = [V::from_slice(simd, a0), V::from_slice(simd, a1)];
                    for (k, b) in [b0, b1, b2, b3].into_iter().enumerate() {
                        let b = V::from_slice(simd, b);
                        sums[0][k] += step(simd, down[0], b);
                        sums[1][k] += step(simd, down[1], b);
                    }
                }
                for (i, sums) in (i..).zip(sums) {
                    let at = (i - rows.start) * columns.len() + j - columns.start;
                    for (k, out) in out[at..][..WIDTH].iter_mut().enumerate() {
                        *out = finish(sums[k].reduce_sum(), i, j + k);
                    }
                }
            }
        }
    }
}

/// Copies the values, if each is a whole number from 0 to 255.
#[inline(always)]
fn pack(values: &[f64], packed: &mut [u8]) -> Option<()> {
    // Adding 2⁵² leaves a small whole number in the low bits; a plain cast does not vectorise.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let mut exact = true;
    for (byte, &value) in packed.iter_mut().zip(values) {
        *byte = (value + SHIFT).to_bits() as u8;
        exact &= f64::from(*byte) == value;
    }
    exact.then_some(())
}

/// A vector whose lanes add up to Σ a·b.
#[inline(always)]
fn products<S: Simd>(_: S, a: S::i16s, b: S::i16s) -> S::u32s {
    a.pairwise_dot_product(b).bitcast()
}

/// A vector whose lanes add up to Σ |a − b|.
#[inline(always)]
fn absolute_differences<S: Simd>(simd: S, a: S::u8s, b: S::u8s) -> S::u32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return S::u32s::from_slice(simd, &x86::sad_512(avx512, a.as_slice(), b.as_slice()));
    } else if let Some(avx2) = simd.level().as_avx2() {
        return S::u32s::from_slice(simd, &x86::sad_256(avx2, a.as_slice(), b.as_slice()));
    }
    let _ = simd;
    (a.max(b) - a.min(b)).pairwise_widening_add().pairwise_widening_add()
}

/// x86 has one instruction for the sum of absolute differences.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_mm256_sad_epu8, _mm512_sad_epu8};

    use fearless_simd::{kernel, prelude::*, u8x32, u8x64, u32x8, u32x16};

    kernel!(
        #[inline(always)]
        pub fn sad_256(avx2: Avx2, a: &[u8], b: &[u8]) -> [u32; 8] {
            let (a, b) = (u8x32::from_slice(avx2, a), u8x32::from_slice(avx2, b));
            *u32x8::simd_from(avx2, _mm256_sad_epu8(a.into(), b.into()))
        }
    );

    kernel!(
        #[inline(always)]
        pub fn sad_512(avx512: Avx512, a: &[u8], b: &[u8]) -> [u32; 16] {
            let (a, b) = (u8x64::from_slice(avx512, a), u8x64::from_slice(avx512, b));
            *u32x16::simd_from(avx512, _mm512_sad_epu8(a.into(), b.into()))
        }
    );
}
