//! Which pairs of rows a statistic sums over.

use mmd_kernels::Error::Setting;

use crate::Result;

/// The pairs of pooled rows that MMD² is computed from.
///
/// With any but [`Pairs::All`] it is an incomplete U-statistic: the pooled rows are shuffled, the
/// kernel is centred over the chosen pairs, and the sum over those stands in for the sum over all.
/// The level stays exact and the time is linear in the rows, at some cost in power.
///
/// Under [`Labelings::SignFlips`](crate::Labelings::SignFlips), a row of X and its partner count as
/// one row here, so `Band` is the design of MMDAggInc.
///
/// ```
/// use mmd_core::{Mmd, prelude::*};
///
/// let x: Vec<f64> = (0..3000).map(|i| f64::from(i).sin()).collect();
/// let y: Vec<f64> = x[..2000].iter().map(|value| value + 0.5).collect();
/// assert!(Mmd::default().pairs(Pairs::Band(20)).test(&x, &y)?.rejects(0.01)?);
/// # Ok::<(), mmd_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairs {
    /// All N(N − 1)/2.
    #[default]
    All,
    /// Each row with this many of the rows that follow it, at least 1: about N × width pairs.
    Band(usize),
    /// All pairs within blocks of this many rows, at least 2: about N × size/2 pairs.
    /// Rows that are left over are spread among the blocks.
    Blocks(usize),
}

/// The chosen pairs, on rows that are already in order: i with every j such that i < j < end(i).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Design {
    pub rows: usize,
    /// The number of pairs.
    pub count: u64,
    pairs: Pairs,
    /// The consecutive rows that count as one.
    unit: usize,
}

impl Design {
    pub fn complete(rows: usize) -> Self {
        Self { rows, count: pairs_among(rows), pairs: Pairs::All, unit: 1 }
    }

    pub fn new(pairs: Pairs, rows: usize, unit: usize) -> Result<Self> {
        match pairs {
            Pairs::All => Ok(Self::complete(rows)),
            Pairs::Band(0) => {
                Err(Setting { name: "the width of the band", value: 0.0, range: "at least 1" }
                    .into())
            }
            Pairs::Blocks(size @ 0..2) => {
                let (name, value) = ("the size of the blocks", size as f64);
                Err(Setting { name, value, range: "at least 2" }.into())
            }
            _ => {
                let design = Self { rows, count: 0, pairs, unit };
                let count = (0..rows).map(|i| (design.end(i) - i - 1) as u64).sum();
                Ok(Self { count, ..design })
            }
        }
    }

    /// The row after the last that row `i` is paired with. It never falls as `i` rises.
    #[inline]
    pub fn end(&self, i: usize) -> usize {
        match self.pairs {
            Pairs::All => self.rows,
            Pairs::Band(width) => {
                self.rows.min((i / self.unit + 1 + width.min(self.rows)) * self.unit)
            }
            Pairs::Blocks(size) => {
                let units = (self.rows / self.unit) as u64;
                let blocks = (units / size as u64).max(1);
                let block = ((i / self.unit + 1) as u64 * blocks - 1) / units;
                ((block + 1) * units / blocks) as usize * self.unit
            }
        }
    }

    pub fn is_complete(&self) -> bool {
        self.count == pairs_among(self.rows)
    }
}

pub(crate) fn pairs_among(rows: usize) -> u64 {
    rows as u64 * (rows as u64 - 1) / 2
}
