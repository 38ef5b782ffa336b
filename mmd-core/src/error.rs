//! Why a test or an estimate could not be computed.

use mmd_kernels::Kernel;

/// The result of a test or an estimate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a test or an estimate could not be computed, with the rejected value.
///
/// Every [`TwoSampleTest`](crate::TwoSampleTest) returns it. A crate with failures of its own wraps it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    /// The samples, a kernel or a setting are not valid, or a limit was passed.
    #[error(transparent)]
    Input(#[from] mmd_kernels::Error),

    #[error(
        "alpha is {alpha}, but it must be at least 1/{} with {permutations} permutation(s), \
         or the test could never reject; use {needed} or more",
        permutations + 1
    )]
    AlphaTooSmall { alpha: f64, permutations: usize, needed: f64 },

    #[error("pairing rows needs samples of equal size, but they have {m} and {n} rows")]
    Unpaired { m: usize, n: usize },

    #[error(
        "labeling {index} puts {in_x} of {rows} rows in x, but it must put {m} of {} there",
        m + n
    )]
    Labeling { index: usize, in_x: usize, rows: usize, m: usize, n: usize },

    #[error(
        "groups, blocks and strata need permutations, and cannot go with sign flips or given labelings"
    )]
    Resampling,

    #[error("a test on all pairs of rows takes no weights")]
    Weights,

    #[error("this test uses one kernel, but {kernels} were given")]
    OneKernel { kernels: usize },

    /// A test from another crate failed for a reason of its own, which the message gives.
    #[error("{message}")]
    Method { message: String },

    #[error("the cluster failed: {message}")]
    Cluster { message: String },

    #[error("the test was cancelled")]
    Cancelled,
}

/// Checks that the setting `name` lies strictly between 0 and 1.
pub(crate) fn check_probability(name: &'static str, value: f64) -> Result<()> {
    let range = "greater than 0 and less than 1";
    match value > 0.0 && value < 1.0 {
        true => Ok(()),
        false => Err(mmd_kernels::Error::Setting { name, value, range }.into()),
    }
}

/// Passes on a value computed from `kernel`, unless it is infinite or NaN.
pub(crate) fn finite(value: f64, kernel: &Kernel) -> Result<f64> {
    let error = || mmd_kernels::Error::KernelValue { kernel: kernel.to_string() };
    if value.is_finite() { Ok(value) } else { Err(error().into()) }
}
