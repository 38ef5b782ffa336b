//! Why xssMMD could not be computed.

/// The result of a test.
pub type Result<T> = std::result::Result<T, Error>;

/// Why xssMMD could not be computed, with the rejected value.
///
/// [`XMmd`](crate::XMmd) has no covariates, and returns [`mmd_core::Error`]. `?` converts either way.
///
/// ```
/// use std::ops::ControlFlow;
/// use xssmmd::{Error, prelude::*};
///
/// let v: Vec<f64> = (0..100).map(|i| f64::from(i).sin()).collect();
/// let stopped = XssMmd::default().on_progress(|_| ControlFlow::Break(())).test(&v[..20], &v, &v[..20], &v);
/// assert_eq!(stopped.unwrap_err(), Error::Test(mmd_core::Error::Cancelled));
///
/// let error = XssMmd::default().test(&v[..20], &v[..10], &v[..20], &v).unwrap_err();
/// std::assert_matches!(error, Error::Covariates { covariates: 10, labelled: 20, .. });
/// assert_eq!(mmd_core::Error::from(error.clone()).to_string(), error.to_string());
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    /// The samples or a setting are not valid, a limit was passed, or the test was cancelled.
    #[error(transparent)]
    Test(#[from] mmd_core::Error),

    #[error(
        "{name} have {covariates} row(s), but their sample has {labelled} labelled ones; \
         they must hold the covariates of those first, and then the unlabelled rows"
    )]
    Covariates { name: &'static str, covariates: usize, labelled: usize },

    /// Some values of a covariate had no chance of a label. `side` is 0 for X and 1 for Y, and `column` counts from 0.
    #[error("{}", self.naming(&format!("covariate {column}"), SIDES[*side]))]
    NoOverlap { side: usize, column: usize, rows: usize },

    /// The labelling is so selective that a few rows would stand for the whole sample.
    #[error("{}", self.naming(&format!("covariate {column}"), SIDES[*side]))]
    TooSelective { side: usize, column: usize, effective: f64 },

    #[error("the regressor failed: {message}")]
    Regressor { message: String },
}

const SIDES: [&str; 2] = ["the first sample", "the second sample"];

impl Error {
    /// The message, with these names for the covariate and the sample if it is about their labelling.
    pub fn naming(&self, covariate: &str, sample: &str) -> String {
        let advice = "label some rows of every kind, or leave the same kinds out of both samples. If the \
                      covariate is only recorded along with the responses, leave it out";
        match self {
            Self::NoOverlap { rows, .. } => format!(
                "{rows} rows of {sample} have values of {covariate} that no labelled row comes near, so \
                 nothing is known of their responses; {advice}"
            ),
            Self::TooSelective { effective, .. } => format!(
                "the chance of a label in {sample} depends so much on {covariate} that its labelled rows \
                 are worth only {effective:.1} random ones; {advice}"
            ),
            other => other.to_string(),
        }
    }
}

impl From<mmd_core::kernels::Error> for Error {
    fn from(error: mmd_core::kernels::Error) -> Self {
        Self::Test(error.into())
    }
}

/// [`Error::Test`] gives back the error that it holds. Any other keeps its message.
impl From<Error> for mmd_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Test(error) => error,
            other => Self::Method { message: other.to_string() },
        }
    }
}
