//! The row sums of a symmetric matrix that is seen one patch at a time.

use std::ops::Range;

use mmd_kernels::Pooled;
use mmd_kernels::engine::{Gram, Tile, vectorised};

use crate::Result;
use crate::arithmetic::{add, sum};
use crate::progress::Tracker;
use crate::triangle::{Patch, Triangle};

/// The side of a patch wherever floating-point values are summed. Changing it changes last bits.
pub(super) const SIDE: usize = 256;

/// Sums over the entries off the diagonal.
#[derive(Clone)]
pub(crate) struct RowSums {
    /// For each row, the sum over the columns of X.
    pub to_x: Vec<f64>,
    /// For each row, the sum over the columns of Y.
    pub to_y: Vec<f64>,
    /// The sum of squares over the pairs i < j.
    pub squares: f64,
}

impl RowSums {
    pub fn zeros(rows: usize) -> Self {
        Self { to_x: vec![0.0; rows], to_y: vec![0.0; rows], squares: 0.0 }
    }

    pub fn of_gram(pooled: &Pooled, gram: &Gram, tracker: &Tracker) -> Result<Self> {
        let mut sums = Self::zeros(pooled.rows());
        let compute = |patch: &Patch| {
            let mut part = Self::for_patch(patch);
            let mut tile = Tile::default();
            for strip in patch.strips() {
                tile.place(strip.rows.clone(), strip.columns);
                gram.fill(&mut tile);
                for i in strip.rows {
                    let values = &tile.row(i)[patch.paired(i).start - tile.columns().start..];
                    part.add_row(patch, pooled.sizes().0, i, &values[..patch.paired(i).len()]);
                }
            }
            tracker.advance(patch.pairs()).map(|()| part)
        };
        Triangle::new(pooled.rows(), SIDE)
            .fold_in_order(compute, |patch, part| sums.add(patch, &part))?;
        Ok(sums)
    }

    /// Room for the sums within a patch: for its rows and then for its columns.
    pub fn for_patch(patch: &Patch) -> Self {
        Self::zeros(patch.rows.len() + patch.columns.len())
    }

    /// Adds row `i`'s `values` on its pairs in the patch. X is the first `m` rows.
    pub fn add_row(&mut self, patch: &Patch, m: usize, i: usize, values: &[f64]) {
        let first = patch.paired(i).start;
        let (with_x, with_y) = values.split_at(m.saturating_sub(first).min(values.len()));
        vectorised(
            #[inline(always)]
            || {
                self.to_x[i - patch.rows.start] = sum(with_x, |value| value);
                self.to_y[i - patch.rows.start] = sum(with_y, |value| value);
                self.squares += sum(values, |value| value * value);
                let mirror = if i < m { &mut self.to_x } else { &mut self.to_y };
                add(&mut mirror[patch.rows.len() + first - patch.columns.start..], values);
            },
        );
    }

    /// Adds the sums within a patch.
    pub fn add(&mut self, patch: &Patch, part: &Self) {
        let mut add_rows = |rows: Range<usize>, from: usize| {
            add(&mut self.to_x[rows.clone()], &part.to_x[from..]);
            add(&mut self.to_y[rows], &part.to_y[from..]);
        };
        add_rows(patch.rows.clone(), 0);
        add_rows(patch.columns.clone(), patch.rows.len());
        self.squares += part.squares;
    }

    /// Each row's sum over all other rows.
    pub fn totals(&self) -> impl Iterator<Item = f64> {
        self.to_x.iter().zip(&self.to_y).map(|(x, y)| x + y)
    }

    /// The sum over the pairs i < j.
    pub fn total(&self) -> f64 {
        self.totals().sum::<f64>() / 2.0
    }
}
