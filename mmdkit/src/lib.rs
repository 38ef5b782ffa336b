#![doc = include_str!("../README.md")]

mod checks;
mod choices;
mod error;
mod methods;
mod options;
mod run;

pub use choices::{Kernel, Method, Regressor};
pub use error::{Error, Result};
pub use mmd_core::Progress;
pub use mmd_core::kernels::Sample;
pub use mmd_drift::Verdict;
pub use mmd_report::{Report, printable, save};
pub use mmd_table::{Column, Embeddable, Error as TableError, Field, Interface, Source, Table};
pub use options::Options;
pub use run::{test, test_partly_labelled};
