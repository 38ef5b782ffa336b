//! Why a test or an estimate could not be computed.

/// The result of a test or an estimate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a test or an estimate could not be computed, with the rejected value.
///
/// The crates of all methods share it, so that one trait serves them.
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

    #[error("this test uses one kernel, but {kernels} were given")]
    OneKernel { kernels: usize },

    #[error(
        "{name} have {covariates} row(s), but their sample has {labelled} labelled ones; \
         they must hold the covariates of those first, and then the unlabelled rows"
    )]
    Covariates { name: &'static str, covariates: usize, labelled: usize },

    #[error("the regressor failed: {message}")]
    Regressor { message: String },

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
