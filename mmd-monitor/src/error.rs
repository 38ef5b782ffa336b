//! Why a monitor could not be set up, fed, saved or opened.

/// The result of anything that a monitor does.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a monitor could not be set up, fed, saved or opened. Each message names its cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// The reference or a batch could not be read.
    #[error(transparent)]
    Table(#[from] mmd_table::Error),

    /// A setting is not valid, or does not go with the reference or the state.
    #[error("{0}")]
    Setting(String),

    /// The system could not read or write the state.
    #[error("cannot {action} {file}: {message}")]
    Io { action: &'static str, file: String, kind: std::io::ErrorKind, message: String },

    /// A file is no state, is damaged, is from a later version, or was changed by another run.
    #[error("{file} {problem}")]
    State { file: String, problem: String },
}

impl From<mmd_core::Error> for Error {
    fn from(error: mmd_core::Error) -> Self {
        Self::Table(error.into())
    }
}

/// Returns an [`Error::Setting`] with this message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Setting(format!($($message)+)));
        }
    };
}
pub(crate) use require;
