#![doc = include_str!("../README.md")]

mod auto;
mod column;
mod comparison;
mod coordinates;
mod encoding;
mod error;
mod evidence;
mod explanation;
mod format;
mod matching;
mod outcome;
mod row_labels;
mod scores;
mod soft_maximum;
mod sorted;
mod spaces;
mod statistics;
mod streams;
mod table;
mod views;

pub use auto::Auto;
pub use column::Column;
pub use comparison::Comparison;
pub use error::{Error, Result};
pub use explanation::{Distribution, Explanation, Feature, Typical};
pub use format::Format;
pub use matching::{Match, Matching, Selection};
pub use mmd_core::{Outcome, Progress, kernels};
pub use outcome::{AutoDetails, Correlation, Design, KernelEvidence, ViewEvidence};
pub use row_labels::RowLabel;
pub use table::Table;
pub use views::View;

/// [`Auto`], its tables, the traits that give it its methods, and the types that its settings take.
pub mod prelude {
    pub use mmd_core::prelude::*;

    pub use crate::{Auto, Column, Comparison, Design, Explanation, Selection, Table};
}
