//! The pairs i < j of a design, cut into tiles.

use std::ops::Range;

use mmd_kernels::engine::Tile;
use rayon::prelude::*;

use crate::Result;
use crate::pairs::Design;

/// The design's pairs with i among `rows` and j among `columns`. The two are equal or do not overlap.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    design: Design,
}

impl Patch {
    /// How many of the first columns are not paired with row `i`.
    #[inline]
    pub fn skipped(&self, i: usize) -> usize {
        (i + 1).saturating_sub(self.columns.start)
    }

    /// The columns that are paired with row `i`, counted from the patch's first.
    #[inline]
    pub fn paired(&self, i: usize) -> Range<usize> {
        self.skipped(i)..self.design.end(i).min(self.columns.end) - self.columns.start
    }

    /// Calls `visit` with each row and the numbers on its pairs, which `fill` computes a few rows
    /// at a time so that they stay in cache.
    #[inline(always)]
    pub fn for_each_row<T: Copy + Default>(
        &self,
        tile: &mut Tile<T>,
        fill: impl Fn(&mut Tile<T>),
        mut visit: impl FnMut(usize, &[T]),
    ) {
        const HEIGHT: usize = 32;
        for top in self.rows.clone().step_by(HEIGHT) {
            let bottom = self.rows.end.min(top + HEIGHT);
            let left = self.columns.start.max(top);
            tile.place(top..bottom, left..self.columns.start + self.paired(bottom - 1).end);
            fill(tile);
            for i in top..bottom {
                let paired = self.paired(i);
                visit(i, &tile.row(i)[self.columns.start + paired.start - left..][..paired.len()]);
            }
        }
    }

    pub fn pairs(&self) -> u64 {
        self.rows.clone().map(|i| self.paired(i).len() as u64).sum()
    }
}

/// A design in patches of nearly equal size.
#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    pub design: Design,
    pub side: usize,
}

impl Triangle {
    /// The side is at most `largest`, rounded up to the blocks that tiles are filled in.
    pub fn new(design: Design, largest: usize) -> Self {
        let side = design.rows.div_ceil(design.rows.div_ceil(largest)).next_multiple_of(16);
        Self { design, side }
    }

    /// Lists the patches by diagonals, so that threads seldom share rows, and with the half-empty patches last.
    pub fn patches(self) -> impl Iterator<Item = Patch> + Send {
        let count = self.design.rows.div_ceil(self.side);
        let reach = |k| (self.design.end(self.band(k).end - 1) - 1) / self.side - k;
        let farthest = (0..count).map(reach).max().unwrap_or(0);
        (0..=farthest).rev().flat_map(move |offset| {
            (0..count - offset).filter_map(move |k| self.patch(k, k + offset))
        })
    }

    fn band(self, k: usize) -> Range<usize> {
        k * self.side..self.design.rows.min((k + 1) * self.side)
    }

    /// Where two bands cross, without the rows and columns that have no pair there.
    fn patch(self, down: usize, across: usize) -> Option<Patch> {
        let (mut rows, mut columns, design) = (self.band(down), self.band(across), self.design);
        rows.start = rows.clone().find(|&i| design.end(i) > columns.start)?;
        columns.end = columns.end.min(design.end(rows.end - 1));
        Some(Patch { rows, columns, design })
    }

    /// Runs `compute` in parallel and hands the results to `absorb` in one fixed order, so that
    /// floating-point sums do not depend on the threads.
    pub fn fold_in_order<T: Send>(
        self,
        compute: impl Fn(&Patch) -> Result<T> + Sync,
        mut absorb: impl FnMut(&Patch, T),
    ) -> Result<()> {
        let mut patches = self.patches();
        loop {
            let wave: Vec<Patch> =
                patches.by_ref().take(8 * rayon::current_num_threads()).collect();
            if wave.is_empty() {
                return Ok(());
            }
            let results =
                wave.par_iter().with_max_len(1).map(&compute).collect::<Result<Vec<T>>>()?;
            wave.iter().zip(results).for_each(|(patch, result)| absorb(patch, result));
        }
    }
}
