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

/// What [`XssMmd`](crate::XssMmd) reports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct XssDetails {
    /// The kernel that saw the most.
    pub kernel: Kernel,
    /// Its estimate of the MMD² between the responses of the two whole samples.
    pub mmd2: f64,
    /// What each kernel saw.
    pub kernels: Vec<FusedKernel>,
    /// True if the covariates were of no use and the labels looked random, so that the labelled rows were permuted.
    pub is_exact: bool,
    /// The estimate's variance, as a share of that from the labelled rows alone. At 0.25, the unlabelled rows made
    /// those worth four times their number. Weights for a selective labelling can raise it above 1.
    pub variance_ratio: f64,
    /// What the unlabelled rows did for X and for Y.
    pub samples: [Assistance; 2],
}

/// One kernel's part in xssMMD's statistic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FusedKernel {
    /// The kernel, with the bandwidth that was used.
    pub kernel: Kernel,
    /// Its estimate of MMD².
    pub mmd2: f64,
    /// Its share of the statistic, from 0 to 1.
    pub share: f64,
}

/// What one sample's unlabelled rows did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assistance {
    /// The number of them that were given.
    pub unlabelled: usize,
    /// The regression's R² on rows that it was not fitted on, or why none was fitted. Its target is the
    /// responses' leading feature, or in the published form the witness.
    pub r_squared: Result<f64, LeftOut>,
    /// The weight of the regression's prediction. At 0 it found nothing, and was not used.
    pub weight: f64,
    /// The covariates on which the chance of a label depends, counting from 0, with the clearest first.
    /// Randomly labelled rows have one in up to 5% of samples.
    pub selected_on: Vec<usize>,
    /// The number of equally weighted labelled rows that the weighted ones are worth.
    pub effective_rows: f64,
}

impl Assistance {
    pub(crate) fn left_out(reason: LeftOut, labelled: usize, unlabelled: usize) -> Self {
        let (r_squared, effective_rows) = (Err(reason), labelled as f64);
        Self { unlabelled, r_squared, weight: 0.0, selected_on: Vec::new(), effective_rows }
    }
}

/// Why no regression was fitted in a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LeftOut {
    /// There are no unlabelled rows, or they have no columns.
    NothingGiven,
    /// With fewer than 16 labelled rows, a regression can be neither fitted nor judged.
    TooFewLabelled,
}

impl LeftOut {
    /// The labelled rows that a regression needs.
    pub const FEWEST_LABELLED: usize = 16;
}
