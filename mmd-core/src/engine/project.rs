//! Weighted sums of integers that are stored as bit planes, one bit per labeling.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use fearless_simd::{Simd, dispatch, prelude::*};
use mmd_kernels::engine::Instructions;
use rayon::prelude::*;

use crate::arithmetic::add;
use crate::labelings::LabelingBits;
use crate::vectors::vector_words;

/// The terms expanded for one product, few enough to stay in cache.
const TERMS: usize = 32;

/// A list of terms, each of which is an integer for every labeling.
pub(crate) trait BitSliced: Sync {
    /// The number of binary digits of a term.
    fn depth(&self, term: usize) -> usize;

    /// One digit of a term, for one vector of labelings from `first` on.
    fn digit(&self, term: usize, digit: usize, first: usize) -> &[u64];
}

/// Each row is a term: 1 in the smaller sample and 0 in the other.
impl BitSliced for LabelingBits {
    #[inline(always)]
    fn depth(&self, _: usize) -> usize {
        1
    }

    #[inline(always)]
    fn digit(&self, row: usize, _: usize, first: usize) -> &[u64] {
        self.words(row, first)
    }
}

/// The labelings of the rows from a given one on.
struct Later<'l>(&'l LabelingBits, usize);

impl BitSliced for Later<'_> {
    #[inline(always)]
    fn depth(&self, _: usize) -> usize {
        1
    }

    #[inline(always)]
    fn digit(&self, row: usize, _: usize, first: usize) -> &[u64] {
        self.0.words(self.1 + row, first)
    }
}

/// For each column of `values` and every labeling, the sum over the rows whose bit is set. The rows are
/// those from `first` on. If few bits are set, visiting only those is quicker than a product.
pub(crate) fn project_rows(
    instructions: Instructions,
    labels: &LabelingBits,
    first: usize,
    values: MatRef<f64>,
    is_sparse: bool,
) -> Vec<Vec<f64>> {
    if !is_sparse {
        return project(instructions, &Later(labels, first), 0..labels.count, values);
    }
    let width = values.ncols();
    let copy = values.try_as_row_major().is_none().then(|| values.transpose().to_owned());
    let values = copy
        .as_ref()
        .map_or(values, |copy| copy.transpose())
        .try_as_row_major()
        .expect("it is or was made so");
    let mut sums = vec![0.0; labels.count.next_multiple_of(64) * width];
    sums.par_chunks_mut(64 * width).enumerate().for_each(|(word, sums)| {
        dispatch!(instructions.level(), _ => {
            for row in 0..values.nrows() {
                let mut bits = labels.words(first + row, 64 * word)[0];
                // Bits beyond the last labeling are arbitrary.
                bits &= u64::MAX >> (64 * word + 64).saturating_sub(labels.count);
                while bits != 0 {
                    add(&mut sums[bits.trailing_zeros() as usize * width..][..width], values.row(row).as_slice());
                    bits &= bits - 1;
                }
            }
        });
    });
    (0..width)
        .map(|k| sums[k..].iter().step_by(width).take(labels.count).copied().collect())
        .collect()
}

/// For each column k of `weights` and each of `labelings`, the sum over t of weights[t, k] × term t.
pub(crate) fn project(
    instructions: Instructions,
    terms: &impl BitSliced,
    labelings: Range<usize>,
    weights: MatRef<f64>,
) -> Vec<Vec<f64>> {
    let width = 64 * vector_words(instructions);
    let one_vector = |values: &mut Mat<f64>, first: usize| {
        let mut sums = Mat::zeros(width, weights.ncols());
        for start in (0..weights.nrows()).step_by(TERMS) {
            let count = TERMS.min(weights.nrows() - start);
            dispatch!(instructions.level(), simd => {
                for k in 0..count {
                    expand(simd, terms, start + k, first, values.col_as_slice_mut(k));
                }
            });
            matmul(
                &mut sums,
                Accum::Add,
                values.subcols(0, count),
                weights.subrows(start, count),
                1.0,
                Par::Seq,
            );
        }
        sums
    };
    let firsts = labelings.clone().into_par_iter().step_by(width);
    let vectors: Vec<Mat<f64>> = firsts.map_init(|| Mat::zeros(width, TERMS), one_vector).collect();

    let place: Vec<usize> = (0..width).map(|b| b % 32 * (width / 32) + b / 32).collect();
    let column = |k| {
        let mut column = Vec::with_capacity(vectors.len() * width);
        for sums in &vectors {
            let sums = sums.col_as_slice(k);
            column.extend(place.iter().map(|&place| sums[place]));
        }
        column.truncate(labelings.len());
        column
    };
    (0..weights.ncols()).map(column).collect()
}

/// Writes a term's value for each labeling of a vector: bit 0 of every 32-bit lane, then bit 1, and so on.
#[inline(always)]
fn expand<S: Simd>(simd: S, terms: &impl BitSliced, term: usize, first: usize, out: &mut [f64]) {
    let (depth, lanes) = (terms.depth(term), S::u32s::LEN);
    let out = &mut out[..32 * lanes];
    let zero = S::u32s::splat(simd, 0);
    // Sixteen digits at a time, the highest first. Small samples have no more.
    let mut highest = true;
    for lowest in (0..depth.div_ceil(16)).rev().map(|round| 16 * round) {
        let mut digits = [zero; 16];
        for (k, digit) in digits.iter_mut().enumerate() {
            if lowest + k < depth {
                let words = &terms.digit(term, lowest + k, first)[..S::u64s::LEN];
                *digit = S::u64s::from_slice(simd, words).bitcast();
            }
        }
        transpose(simd, &mut digits);
        let (low_bits, high_bits) = out.split_at_mut(16 * lanes);
        let outs = low_bits.chunks_exact_mut(lanes).zip(high_bits.chunks_exact_mut(lanes));
        for (&halves, (low, high)) in digits.iter().zip(outs) {
            append::<S>(low, halves & 0xffff, highest);
            append::<S>(high, halves >> 16, highest);
        }
        highest = false;
    }
}

/// Writes sixteen more digits of each value, or the first sixteen.
#[inline(always)]
fn append<S: Simd>(values: &mut [f64], digits: S::u32s, first: bool) {
    let digits = digits.as_slice().iter().map(|&digits| f64::from(digits as i32));
    if first {
        values.iter_mut().zip(digits).for_each(|(value, digits)| *value = digits);
    } else {
        values
            .iter_mut()
            .zip(digits)
            .for_each(|(value, digits)| *value = *value * 65_536.0 + digits);
    }
}

/// Transposes the 16 × 16 matrix of bits that the vectors hold in each of their 16-bit lanes.
#[inline(always)]
fn transpose<S: Simd>(simd: S, rows: &mut [S::u32s; 16]) {
    swap_blocks::<S, 8>(rows, S::u32s::splat(simd, 0x00ff_00ff));
    swap_blocks::<S, 4>(rows, S::u32s::splat(simd, 0x0f0f_0f0f));
    swap_blocks::<S, 2>(rows, S::u32s::splat(simd, 0x3333_3333));
    swap_blocks::<S, 1>(rows, S::u32s::splat(simd, 0x5555_5555));
}

#[inline(always)]
fn swap_blocks<S: Simd, const SIZE: usize>(rows: &mut [S::u32s; 16], low_bits: S::u32s) {
    for pair in 0..8 {
        let k = pair / SIZE * 2 * SIZE + pair % SIZE;
        let differing = ((rows[k] >> SIZE as u32) ^ rows[k + SIZE]) & low_bits;
        rows[k + SIZE] ^= differing;
        rows[k] ^= differing << SIZE as u32;
    }
}
