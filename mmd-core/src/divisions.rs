//! One set of labelings, for a test that combines several kinds of statistic.

use faer::MatRef;
use mmd_kernels::Error;
use mmd_kernels::engine::positive;

use crate::engine::{check_limits, null_tables, project};
use crate::labelings::Labels;
use crate::{NullTable, Request, Result, Settings};

/// The labelings that [`Settings`] ask for, as divisions of the pooled rows. The first is the observed one.
///
/// Counts and sums are over the smaller sample, or over X if m = n. They take linear time.
///
/// ```
/// use mmd_core::{Divisions, Settings};
///
/// // There are 6 ways to choose 2 rows of 4.
/// let divisions = Divisions::new((2, 2), &Settings::default())?;
/// assert_eq!(divisions.sums(&[1.0, 2.0, 4.0, 8.0]), [[3.0, 5.0, 9.0, 6.0, 10.0, 12.0]]);
/// let mut counts = Vec::new();
/// divisions.count(&[0, 1], &mut counts);
/// assert_eq!(counts, [2.0, 1.0, 1.0, 1.0, 1.0, 0.0]);
/// # Ok::<(), mmd_core::Error>(())
/// ```
pub struct Divisions<'s> {
    labels: Labels,
    settings: &'s Settings,
}

impl<'s> Divisions<'s> {
    /// Draws the labelings for samples of m and n rows, within the limits of [`NullTable::new`].
    pub fn new((m, n): (usize, usize), settings: &'s Settings) -> Result<Self> {
        check_limits(m as u128 + n as u128, settings.requested() as u128, 1)?;
        positive("the size of each sample", m.min(n) as f64)?;
        Ok(Self { labels: Labels::new((m, n), settings)?, settings })
    }

    /// The number of labelings, with the observed one.
    pub fn labelings(&self) -> usize {
        self.labels.count
    }

    /// m and n.
    pub fn sizes(&self) -> (usize, usize) {
        self.labels.sizes
    }

    /// Appends to `counts`, for each labeling, how many of these pooled rows it puts in the smaller sample.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn count(&self, rows: &[u32], counts: &mut Vec<f32>) {
        self.labels.tally(rows, counts);
    }

    /// `columns` holds one column of N values after another. The result holds each column's sum over the
    /// smaller sample, for each labeling.
    ///
    /// # Panics
    /// If the last column is not whole.
    pub fn sums(&self, columns: &[f64]) -> Vec<Vec<f64>> {
        let rows = self.labels.rows();
        let weights = MatRef::from_column_major_slice(columns, rows, columns.len() / rows);
        project(self.settings.tuning.instructions, &self.labels, 0..self.labels.count, weights)
    }

    /// A table for each request. They share these labelings, and any incomplete design.
    pub fn into_null_tables(self, requests: &[Request]) -> Result<Vec<NullTable>> {
        let (expected, permutations) = (self.labels.rows(), self.settings.requested() as u128);
        for Request { pooled, kernels, .. } in requests {
            check_limits(expected as u128, permutations, kernels.len() as u128)?;
            if pooled.rows() != expected {
                let (name, found, of) = ("pooled rows", pooled.rows(), "labels");
                return Err(Error::Count { name, found, expected, of }.into());
            }
        }
        null_tables(self.labels, requests, self.settings)
    }

    /// A table of no kernels, which tells an [`Outcome`](crate::Outcome) what the labelings were.
    pub(crate) fn empty_table(&self) -> NullTable {
        let (exhaustive, requested) = (self.labels.exhaustive, self.settings.requested());
        NullTable { kernels: Vec::new(), exhaustive, requested }
    }
}
