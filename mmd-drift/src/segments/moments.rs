//! The sums of every target and its square, in every cell of every column, from one pass over the rows.

use mmd_core::kernels::engine::vectorised;
use rayon::prelude::*;

use super::Grid;
use crate::coordinates::BAND;

/// The rows are shared among at most so many tasks, whose sums are added in order.
const TASKS: usize = 8;
const ROWS_A_TASK: usize = 2048;

/// Sums over the rows of one sample in one cell, each with its weight w.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sums {
    /// Σw and Σw².
    pub weights: [f64; 2],
    /// Σws and Σws², for the target s.
    pub scores: [f64; 2],
}

pub(crate) struct Moments {
    /// For each cell of each cut and each sample: the first of each pair of sums for every target, then the second.
    sums: Vec<f32>,
    /// The first cell of each cut.
    starts: Vec<usize>,
    /// The number of targets and one, for the weights, rounded up to whole vectors.
    width: usize,
}

impl Moments {
    /// Of these `targets` in these `cuts`, among the pooled `rows`. Those from `m` on are the current sample.
    pub fn new(
        grid: &Grid,
        (cuts, targets): (&[usize], &[usize]),
        rows: &[u32],
        m: usize,
        weights: Option<&[f64]>,
    ) -> Self {
        let (width, mut starts) = ((targets.len() + 1).next_multiple_of(4), vec![0]);
        cuts.iter()
            .for_each(|&cut| starts.push(starts[starts.len() - 1] + grid.cuts[cut].sizes.len()));
        let of_rows = |rows: &[u32]| {
            let mut sums = vec![0.0_f32; starts[cuts.len()] * 4 * width];
            let mut terms = vec![0.0_f32; BAND * 2 * width];
            vectorised(
                #[inline(always)]
                || {
                    for rows in rows.chunks(BAND) {
                        for (k, &target) in targets.iter().enumerate() {
                            grid.read(
                                target,
                                rows,
                                terms.chunks_exact_mut(2 * width).map(|terms| &mut terms[k + 1]),
                            );
                        }
                        for (terms, &row) in terms.chunks_exact_mut(2 * width).zip(rows) {
                            let weight =
                                weights.map_or(1.0, |weights| weights[row as usize] as f32);
                            let (firsts, seconds) = terms.split_at_mut(width);
                            for (first, second) in firsts.iter_mut().zip(&mut *seconds) {
                                (*first, *second) = (weight * *first, weight * *first * *first);
                            }
                            (firsts[0], seconds[0]) = (weight, weight * weight);
                        }
                        for (&cut, start) in cuts.iter().zip(&starts) {
                            let cut = &grid.cuts[cut];
                            for (terms, &row) in terms.chunks_exact(2 * width).zip(rows) {
                                let place = 2 * (start + cut.cell(row as usize))
                                    + usize::from(row as usize >= m);
                                let sums =
                                    sums[place * 2 * width..][..2 * width].as_chunks_mut::<8>().0;
                                for (sums, terms) in sums.iter_mut().zip(terms.as_chunks::<8>().0) {
                                    *sums = std::array::from_fn(|k| sums[k] + terms[k]);
                                }
                            }
                        }
                    }
                },
            );
            sums
        };
        let parts: Vec<_> =
            rows.par_chunks(rows.len().div_ceil(TASKS).max(ROWS_A_TASK)).map(of_rows).collect();
        let add = |mut sums: Vec<f32>, part: Vec<f32>| {
            sums.iter_mut().zip(part).for_each(|(sum, term)| *sum += term);
            sums
        };
        let sums = parts.into_iter().reduce(add).unwrap_or_else(|| of_rows(&[]));
        Self { sums, starts, width }
    }

    /// The sums of both samples in one `cell`. The `cut` and the `target` are positions in the lists that were given.
    #[inline]
    pub fn get(&self, cut: usize, cell: usize, target: usize) -> [Sums; 2] {
        [0, 1].map(|side| {
            let sums = &self.sums[(2 * (self.starts[cut] + cell) + side) * 2 * self.width..];
            let pair = |k: usize| [sums[k].into(), sums[self.width + k].into()];
            Sums { weights: pair(0), scores: pair(target + 1) }
        })
    }
}
