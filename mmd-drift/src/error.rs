//! Why two tables could not be compared.

use mmd_core::kernels::Side;

/// The result of building or comparing tables.
pub type Result<T> = std::result::Result<T, Error>;

/// Why two tables could not be compared, with the column at fault.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    /// The samples or a setting are not valid, or a limit was passed.
    #[error(transparent)]
    Test(#[from] mmd_core::Error),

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
        "column {name:?} of {side} has a category or a missing cell at row {row} (counting from 0), \
         which only the default test takes"
    )]
    NotNumeric { name: String, side: Side, row: usize },

    #[error("no column is left to test")]
    NothingLeft,

    #[error(
        "column {name:?} holds {} in the first sample (x) but {} in the second (y); give it one type, or ignore it",
        kinds[0], kinds[1]
    )]
    Kinds { name: String, kinds: [&'static str; 2] },

    #[error(
        "column {name:?} of {side} holds {value:e} at row {row} (counting from 0), but values must be \
         finite and within ±{:e}",
        mmd_core::kernels::LARGEST_VALUE
    )]
    Value { name: String, side: Side, row: usize, value: f64 },
}

impl From<mmd_core::kernels::Error> for Error {
    fn from(error: mmd_core::kernels::Error) -> Self {
        Self::Test(error.into())
    }
}
