//! The pairs i < j of the pooled rows, cut into tiles.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;

/// The pairs i < j with i among `rows` and j among `columns`. The two are equal or do not overlap.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// A few rows of a patch, and the columns that they are paired with.
pub(crate) struct Strip {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Patch {
    /// How many of the first columns are not paired with row `i`.
    #[inline]
    pub fn skipped(&self, i: usize) -> usize {
        (i + 1).saturating_sub(self.columns.start)
    }

    /// The columns that are paired with row `i`.
    #[inline]
    pub fn paired(&self, i: usize) -> Range<usize> {
        self.columns.start + self.skipped(i)..self.columns.end
    }

    /// Rectangles that cover the pairs, each small enough for its numbers to stay in cache.
    pub fn strips(&self) -> impl Iterator<Item = Strip> {
        const HEIGHT: usize = 32;
        self.rows.clone().step_by(HEIGHT).map(|top| Strip {
            rows: top..self.rows.end.min(top + HEIGHT),
            columns: self.columns.start.max(top)..self.columns.end,
        })
    }

    pub fn pairs(&self) -> u64 {
        match self.rows == self.columns {
            true => pairs_among(self.rows.len()),
            false => (self.rows.len() * self.columns.len()) as u64,
        }
    }
}

pub(crate) fn pairs_among(rows: usize) -> u64 {
    rows as u64 * (rows as u64 - 1) / 2
}

/// All pairs of `rows` rows, in square patches of nearly equal size.
#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    pub rows: usize,
    pub side: usize,
}

impl Triangle {
    /// The side is at most `largest`, rounded up to the blocks that tiles are filled in.
    pub fn new(rows: usize, largest: usize) -> Self {
        Self { rows, side: rows.div_ceil(rows.div_ceil(largest)).next_multiple_of(16) }
    }

    /// By diagonals, so that threads seldom share rows, and with the half-empty patches last.
    pub fn patches(self) -> impl Iterator<Item = Patch> + Send {
        let count = self.rows.div_ceil(self.side);
        let range = move |k: usize| k * self.side..self.rows.min((k + 1) * self.side);
        (0..count).rev().flat_map(move |offset| {
            (0..count - offset).map(move |k| Patch { rows: range(k), columns: range(k + offset) })
        })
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
