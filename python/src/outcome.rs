//! What a test found, as `mmdkit.Result` reads it.

use std::path::PathBuf;

use mmdkit::Report;
use numpy::PyArray1;
use pyo3::prelude::*;

/// A report, whose longer forms are made only when they are asked for.
#[pyclass(frozen, module = "mmdkit._native")]
pub struct Found(pub Report);

#[pymethods]
impl Found {
    /// The statistic, the p-value, the verdict and the null values.
    fn core<'py>(&self, py: Python<'py>) -> (f64, f64, bool, Bound<'py, PyArray1<f64>>) {
        (
            self.0.statistic,
            self.0.p_value,
            self.0.reject,
            PyArray1::from_slice(py, &self.0.null_values),
        )
    }

    fn json(&self) -> String {
        self.0.json()
    }

    fn summary(&self) -> String {
        self.0.to_string()
    }

    fn html(&self) -> String {
        self.0.html()
    }
}

/// Writes a page, whole or not at all.
#[pyfunction]
pub fn save(page: &str, path: PathBuf) -> std::io::Result<()> {
    mmdkit::save(page, path)
}
