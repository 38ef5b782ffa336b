#![doc = include_str!("../README.md")]

mod checks;
mod choices;
mod error;
mod methods;
mod monitor;
mod options;
mod run;

pub use choices::{Kernel, Method, Regressor};
pub use error::{Error, Result};
pub use mmd_core::Progress;
pub use mmd_core::kernels::Sample;
pub use mmd_drift::Verdict;
pub use mmd_monitor::{Check, Error as MonitorError};
pub use mmd_report::{AlarmRow, MisfitRow, Monitored, Report, json_of, printable, save};
pub use mmd_table::{Column, Embeddable, Error as TableError, Field, Interface, Source, Table};
pub use monitor::{Event, Job, Monitor, Schedule};
pub use options::Options;
pub use run::{test, test_partly_labelled};
