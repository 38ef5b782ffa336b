//! The module `mmdkit._native`. The package's Python code checks and converts what it passes in.

mod cluster;
mod data;
mod methods;
mod outcome;
mod regressor;
mod runner;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::cluster::{Share, add};
    #[pymodule_export]
    use super::methods::{semi_supervised, two_sample};
    #[pymodule_export]
    use super::outcome::{Found, save};

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}

/// An exception with the library's message.
fn raised(error: impl Into<mmd_drift::Error>) -> PyErr {
    match error.into() {
        error @ mmd_drift::Error::Test(mmd_core::Error::Cluster { .. }) => {
            PyRuntimeError::new_err(error.to_string())
        }
        error => PyValueError::new_err(error.to_string()),
    }
}
