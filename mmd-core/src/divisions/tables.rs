//! The kernel statistics of all pairs of rows, under one set of labelings.

use mmd_kernels::{Error, Kernel, Pooled};

use super::Divisions;
use crate::engine::null_tables;
use crate::error::Result;
use crate::settings::{Settings, check_limits};
use crate::table::{NullTable, Request};

impl Divisions<'_> {
    /// Computes a table for each request. They share these labelings, and any incomplete design.
    /// The labelings must not be [of groups](Self::of_groups).
    pub fn into_null_tables(self, requests: &[Request]) -> Result<Vec<NullTable>> {
        let (expected, permutations) = (self.labels.rows(), self.settings.requested() as u128);
        for Request { pooled, kernels, .. } in requests {
            check_limits(expected as u128, permutations, kernels.len() as u128)?;
            if pooled.rows() != expected {
                let (name, found, of) = ("pooled rows", pooled.rows(), "labels");
                return Err(Error::Count { name, found, expected, of }.into());
            }
        }
        let mut tables = null_tables(self.labels, requests, self.settings, &self.tracker)?;
        if let Some(resampled) = &self.resampled {
            for null in tables.iter_mut().flat_map(|table| &mut table.kernels) {
                resampled.centre_quadratic(&mut null.mmd2);
                null.spread
                    .iter_mut()
                    .for_each(|spread| resampled.balance.centre_wide(spread, 0.0));
            }
        }
        Ok(tables)
    }

    /// A table of no kernels, which tells an [`Outcome`](crate::Outcome) what the labelings were.
    pub fn empty_table(&self) -> NullTable {
        NullTable::empty(&self.labels, self.settings)
    }
}

impl NullTable {
    /// Draws the labelings and runs the engine.
    ///
    /// # Limits
    /// 1,000,000 pooled rows and 10,000,000 permutations; 2³⁵ for rows × permutations, and 2²⁸ for
    /// kernels × (rows + permutations). A larger request is refused before any work is done.
    pub fn new(pooled: &Pooled, kernels: &[Kernel], settings: &Settings) -> Result<Self> {
        check_limits(pooled.rows() as u128, settings.requested() as u128, kernels.len() as u128)?;
        let request = Request { pooled, kernels, spread: false };
        Ok(Divisions::new(pooled.sizes(), settings)?.into_null_tables(&[request])?.remove(0))
    }
}
