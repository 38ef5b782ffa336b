//! Why two tables could not be read or compared.

use mmd_core::kernels::Side;

/// The result of reading, building or comparing tables.
pub type Result<T> = std::result::Result<T, Error>;

/// Why two tables could not be read or compared, with the file, column and row at fault.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    /// The samples or a setting are not valid, or a limit was passed.
    #[error(transparent)]
    Test(#[from] mmd_core::Error),

    /// The system could not open or read a file.
    #[error("cannot read {file}: {message}")]
    Io { file: String, kind: std::io::ErrorKind, message: String },

    /// A file is damaged, is in no known format, or could be read in two ways.
    #[error("{file}: {message}")]
    File { file: String, message: String },

    /// A cell cannot be tested. `is_of_type` says that its type is at fault, and not its value.
    #[error("{place}, column {name:?}: {message}")]
    Cell { place: String, name: String, message: String, is_of_type: bool },

    /// The samples do not fit each other or the options.
    #[error("{message}")]
    Mismatch { message: String },

    #[error("column {name:?} has {found} row(s), but the first column has {expected}")]
    Length { name: String, found: usize, expected: usize },

    #[error("a cell refers to level {code}, but there are {levels} level(s)")]
    Code { code: u32, levels: usize },

    #[error("{side} has two columns named {name:?}, so they cannot be matched with the other's")]
    Duplicate { name: String, side: Side },

    #[error("column {name:?} is not in {lacking}; add it there, or ignore it")]
    OneSided { name: String, lacking: Side },

    #[error("{option} names {name:?}, but the columns are {known}")]
    Unknown { option: &'static str, name: String, known: String },

    #[error(
        "column {name:?} of {side} has a category, an infinity or a missing cell at row {row} \
         (counting from 0), which only the default test takes"
    )]
    NotNumeric { name: String, side: Side, row: usize },

    #[error("no column is left to test")]
    NothingLeft,

    #[error(
        "column {name:?} holds {} in the first sample (x) but {} in the second (y); give it one type, or ignore it",
        kinds[0], kinds[1]
    )]
    Kinds { name: String, kinds: [&'static str; 2] },
}

impl From<mmd_core::kernels::Error> for Error {
    fn from(error: mmd_core::kernels::Error) -> Self {
        Self::Test(error.into())
    }
}

/// Returns an [`Error::Mismatch`] with this message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Mismatch { message: format!($($message)+) });
        }
    };
}
pub(crate) use require;

/// The two samples, by their position.
pub(crate) const SIDES: [Side; 2] = [Side::X, Side::Y];
