//! The row sums of a symmetric matrix that is seen one patch at a time.

use std::ops::Range;

use mmd_kernels::Pooled;
use mmd_kernels::engine::{Gram, Tile};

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
            let mut tile = Tile::default();
            tile.place(patch.rows.clone(), patch.columns.clone());
            gram.fill(&mut tile);
            let part = Self::of_patch(patch, pooled.sizes().0, |i| tile.row(i));
            tracker.advance(patch.pairs()).map(|()| part)
        };
        Triangle::new(pooled.rows(), SIDE)
            .fold_in_order(compute, |patch, part| sums.add(patch, &part))?;
        Ok(sums)
    }

    /// The sums within a patch, for its rows and then for its columns. X is the first `m` rows.
    pub fn of_patch<'v>(patch: &Patch, m: usize, row: impl Fn(usize) -> &'v [f64]) -> Self {
        let height = patch.rows.len();
        let mut sums = Self::zeros(height + patch.columns.len());
        for (k, i) in patch.rows.clone().enumerate() {
            let skipped = patch.skipped(i);
            let values = &row(i)[skipped..];
            let in_x = m.saturating_sub(patch.columns.start + skipped).min(values.len());
            sums.to_x[k] = sum(&values[..in_x], |value| value);
            sums.to_y[k] = sum(&values[in_x..], |value| value);
            sums.squares += sum(values, |value| value * value);
            let mirror = if i < m { &mut sums.to_x } else { &mut sums.to_y };
            add(&mut mirror[height + skipped..], values);
        }
        sums
    }

    /// Adds the result of [`RowSums::of_patch`].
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
