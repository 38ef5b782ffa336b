//! The row sums of a symmetric matrix that is seen one patch at a time.

use std::ops::Range;

use mmd_kernels::engine::{Gram, Tile, vectorised};

use crate::Result;
use crate::arithmetic::{add, sum};
use crate::pairs::Design;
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
    /// The sums of squares over the pairs i < j within X, across, and within Y.
    pub squares: [f64; 3],
}

impl RowSums {
    pub fn zeros(rows: usize) -> Self {
        Self { to_x: vec![0.0; rows], to_y: vec![0.0; rows], squares: [0.0; 3] }
    }

    /// X is the first `m` rows.
    pub fn of_gram(gram: &Gram, design: Design, m: usize, tracker: &Tracker) -> Result<Self> {
        let mut sums = Self::zeros(design.rows);
        let compute = |patch: &Patch| {
            let mut part = Self::for_patch(patch);
            let add_row = |i, values: &[f64]| part.add_row(patch, m, i, values);
            patch.for_each_row(&mut Tile::default(), |tile| gram.fill(tile), add_row);
            tracker.advance(patch.pairs()).map(|()| part)
        };
        Triangle::new(design, SIDE).fold_in_order(compute, |patch, part| sums.add(patch, &part))?;
        Ok(sums)
    }

    /// Room for the sums within a patch: for its rows and then for its columns.
    pub fn for_patch(patch: &Patch) -> Self {
        Self::zeros(patch.rows.len() + patch.columns.len())
    }

    /// Adds row `i`'s `values` on its pairs in the patch. X is the first `m` rows.
    pub fn add_row(&mut self, patch: &Patch, m: usize, i: usize, values: &[f64]) {
        let first = patch.columns.start + patch.skipped(i);
        let (with_x, with_y) = values.split_at(m.saturating_sub(first).min(values.len()));
        vectorised(
            #[inline(always)]
            || {
                self.to_x[i - patch.rows.start] = sum(with_x, |value| value);
                self.to_y[i - patch.rows.start] = sum(with_y, |value| value);
                self.squares[0] += sum(with_x, |value| value * value);
                self.squares[1 + usize::from(i >= m)] += sum(with_y, |value| value * value);
                let mirror = if i < m { &mut self.to_x } else { &mut self.to_y };
                add(&mut mirror[patch.rows.len() + patch.skipped(i)..], values);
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
        add(&mut self.squares, &part.squares);
    }

    /// Each row's sum over all other rows.
    pub fn totals(&self) -> impl Iterator<Item = f64> {
        self.to_x.iter().zip(&self.to_y).map(|(x, y)| x + y)
    }

    /// The sum of squares over the pairs i < j.
    pub fn total_squares(&self) -> f64 {
        self.squares.iter().sum()
    }

    /// The sum over the pairs i < j.
    pub fn total(&self) -> f64 {
        self.totals().sum::<f64>() / 2.0
    }
}
