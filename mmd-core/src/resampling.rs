//! Which rows change sides together, where rows depend on each other.

use std::sync::Arc;

/// What moves between the samples when they are relabelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheme {
    /// Single rows. The level is exact if they are independent.
    #[default]
    Rows,
    /// Whole groups, such as the rows of one user. A group that is in both samples swaps its two parts.
    /// The level is exact if groups are independent of each other, and come about alike in both samples.
    Groups,
    /// Runs of consecutive rows of a series. The level is approximate, and needs blocks that are longer
    /// than the series' memory.
    Blocks,
}

impl Scheme {
    /// Its name in a report: `rows`, `groups` or `blocks`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rows => "rows",
            Self::Groups => "groups",
            Self::Blocks => "blocks",
        }
    }
}

/// How a [permutation test](crate::PermutationTest::resampling) relabels rows that depend on each other.
///
/// Each list has a number for every pooled row, with the rows of X first. Under any scheme but plain rows,
/// a sample's size may vary from one labeling to the next. Each MMD² is then scaled to the observed
/// sizes, and centred on its mean over the labelings, which removes what the pairs within a unit add.
///
/// ```
/// use mmd_core::{Mmd, Resampling, prelude::*};
///
/// // Two users in each sample have five rows each, and the users differ.
/// let rows = |users: [f64; 2]| Vec::from_iter((0..10).map(|k| users[k / 5] + 0.01 * k as f64));
/// let (x, y, users) = (rows([0.0, 1.0]), rows([2.0, 3.0]), Vec::from_iter((0..20).map(|k| k / 5)));
/// assert!(Mmd::default().test(&x, &y)?.p_value < 0.001);
/// assert_eq!(Mmd::default().resampling(Resampling::groups(users)).test(&x, &y)?.p_value, 1.0 / 3.0);
/// # Ok::<(), mmd_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resampling {
    pub(crate) scheme: Scheme,
    /// Each row's group or block. Blocks that have none are cut to `length`.
    pub(crate) units: Option<Arc<[u32]>>,
    pub(crate) length: usize,
    pub(crate) strata: Option<Arc<[u32]>>,
    pub(crate) correlation: f64,
    pub(crate) excess: Option<f64>,
    pub(crate) weights: Option<Arc<[f64]>>,
}

impl Resampling {
    /// Single rows change sides, as in every published test.
    pub fn rows() -> Self {
        Self::default()
    }

    /// Rows with the same number are a [group](Scheme::Groups).
    pub fn groups(of_rows: impl Into<Arc<[u32]>>) -> Self {
        Self { scheme: Scheme::Groups, units: Some(of_rows.into()), ..Self::default() }
    }

    /// Each sample is in time order, and is cut into equal [blocks](Scheme::Blocks) of about this `length`.
    pub fn blocks(length: usize) -> Self {
        Self { scheme: Scheme::Blocks, length, ..Self::default() }
    }

    /// Rows with the same number are a [block](Scheme::Blocks), and block k + 1 follows block k in time.
    pub fn numbered_blocks(of_rows: impl Into<Arc<[u32]>>) -> Self {
        Self { scheme: Scheme::Blocks, ..Self::groups(of_rows) }
    }

    /// Keeps the number of each sample's units in every stratum, so that a change in the mix of strata is
    /// no drift. A group or block belongs to the stratum of its first row.
    pub fn within(self, strata: impl Into<Arc<[u32]>>) -> Self {
        Self { strata: Some(strata.into()), ..self }
    }

    /// Says that two rows of one group have about this correlation ρ, from 0 to 1. In the sums of
    /// [`Divisions`](crate::Divisions), a row of a group of s then has the weight 1/(1 + (s − 1)ρ), so that
    /// a few large groups do not decide alone. It affects the power, and not the level.
    pub fn correlation(self, correlation: f64) -> Self {
        Self { correlation, ..self }
    }

    /// Says that a second dependence, which these units do not keep together, raises the observed labeling's
    /// variance by this factor, of at least 1. The observed MMD² is divided by it before it is centred.
    pub fn excess(self, factor: f64) -> Self {
        Self { excess: Some(factor), ..self }
    }

    /// Gives each pooled row a sampling weight, so that the weighted samples are compared. Weighted rows are not
    /// exchangeable, so each labeling is then a draw of a multiplier bootstrap, which gives every unit's centred sum a
    /// random sign. The level is approximate, and any strata and correlation are not used.
    ///
    /// Only [sums](crate::Divisions::of_groups) take weights. A test on all pairs of rows refuses them.
    pub fn weights(self, weights: impl Into<Arc<[f64]>>) -> Self {
        Self { weights: Some(weights.into()), strata: None, ..self }
    }

    /// What moves between the samples.
    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    /// Whether any row may take the place of any other.
    pub fn is_plain(&self) -> bool {
        self.scheme == Scheme::Rows && self.strata.is_none() && self.weights.is_none()
    }

    /// The number of each pooled row's unit, for samples of m and n rows. It is not checked against a list
    /// that was given.
    pub fn units(&self, (m, n): (usize, usize)) -> Arc<[u32]> {
        if let Some(units) = &self.units {
            return Arc::clone(units);
        }
        let length = self.length.max(1);
        let cut = |rows: usize, first: usize| {
            let count = ((rows + length / 2) / length).max(1) as u64;
            (0..rows as u64).map(move |row| (first as u64 + row * count / rows as u64) as u32)
        };
        // The gap says that the last block of X and the first of Y are no neighbours.
        cut(m, 0).chain(cut(n, m + 1)).collect()
    }
}
