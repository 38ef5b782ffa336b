//! What the tests report beside the common outcome.

use mmd_core::kernels::Kernel;

/// What [`XMmd`](crate::XMmd) reports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct XMmdDetails {
    /// The kernel, with the bandwidth that was used.
    pub kernel: Kernel,
    /// The witness's mean over the evaluation half of X, less that of Y: an unbiased estimate of MMD².
    pub mmd2: f64,
}

/// How much the unlabelled rows helped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct XssDetails {
    /// The kernel, with the bandwidth that was used.
    pub kernel: Kernel,
    /// μ_X − μ_Y, an estimate of MMD².
    pub mmd2: f64,
    /// The variance of `mmd2`, as a share of xMMD's on the same split. At 0.25, the unlabelled rows
    /// were worth four times the evaluation rows.
    pub variance_ratio: f64,
    /// What the unlabelled rows did for X and for Y.
    pub samples: [Assistance; 2],
}

/// What one sample's unlabelled rows did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assistance {
    /// The number of them that were given.
    pub unlabelled: usize,
    /// The regression's R² on rows that it was not fitted on, or why none was fitted.
    /// It is negative if the mean would have predicted better.
    pub r_squared: Result<f64, LeftOut>,
    /// λ, the weight of the correction. At 0 this sample is treated as in xMMD.
    pub weight: f64,
}

/// Why a sample's unlabelled rows were not used.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LeftOut {
    /// There are none, or they have no columns.
    NothingGiven,
    /// With fewer than 16 labelled rows, a regression can be neither fitted nor judged.
    TooFewLabelled,
    /// Their covariates differ from those of the labelled rows, which are thus not a random subset.
    /// Up to one check in 30 says so by chance.
    CovariatesDiffer {
        /// The covariate that differs most, counting from 0.
        column: usize,
        /// The p-value of the comparison.
        p_value: f64,
    },
}

impl LeftOut {
    /// The labelled rows that a regression needs.
    pub const FEWEST_LABELLED: usize = 16;
}
