#![doc = include_str!("../README.md")]

mod auto;
mod by_column;
mod coordinates;
mod correlated;
mod covariance;
mod dependence;
mod encoding;
mod evidence;
mod explanation;
mod fitted;
mod layout;
mod outcome;
mod scores;
mod segments;
mod soft_maximum;
mod sorted;
mod spaces;
mod statistics;
mod streams;
mod survey;
mod views;
mod wild;

pub use auto::Auto;
pub use dependence::{Dependence, Finding};
pub use explanation::{
    Distribution, Explanation, Fault, Feature, Mix, Segment, Size, Tolerance, Typical, Verdict,
};
pub use fitted::{Measure, Viewed, Views};
pub use mmd_core::{Outcome, Progress, kernels};
pub use mmd_table::{
    Column, Comparison, Error, Format, Result, RowLabel, Selection, Table, Weighing,
};
pub use outcome::{AutoDetails, Correlation, Design, KernelEvidence, ViewEvidence};
pub use views::View;

/// [`Auto`], its tables, the traits that give it its methods, and the types that its settings take.
pub mod prelude {
    pub use mmd_core::prelude::*;

    pub use crate::{Auto, Column, Comparison, Design, Explanation, Selection, Table};
}
