//! Why a test could not be run.

/// The result of a test.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a test could not be run. Each message names its cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A sample could not be read, or the two do not fit each other.
    #[error(transparent)]
    Table(mmd_table::Error),

    /// The test refused its input or a setting, or was cancelled.
    #[error(transparent)]
    Test(#[from] mmd_core::Error),

    /// An option is not valid, or does not go with the others.
    #[error("{0}")]
    Options(String),

    /// A monitor's state could not be opened or saved.
    #[error(transparent)]
    State(mmd_monitor::Error),
}

impl From<mmd_monitor::Error> for Error {
    fn from(error: mmd_monitor::Error) -> Self {
        match error {
            mmd_monitor::Error::Table(error) => error.into(),
            mmd_monitor::Error::Setting(message) => Self::Options(message),
            error => Self::State(error),
        }
    }
}

impl From<mmd_table::Error> for Error {
    fn from(error: mmd_table::Error) -> Self {
        match error {
            mmd_table::Error::Test(error) => Self::Test(error),
            error => Self::Table(error),
        }
    }
}

impl From<mmd_core::kernels::Error> for Error {
    fn from(error: mmd_core::kernels::Error) -> Self {
        Self::Test(error.into())
    }
}
