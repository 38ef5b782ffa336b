//! The class `Settings` of `_options.py`, as the library's options.

use mmdkit::{Interface, Options};
use pyo3::prelude::*;

use crate::raised;

#[derive(FromPyObject)]
pub struct Settings {
    method: Option<String>,
    alpha: f64,
    tolerance: Option<f64>,
    permutations: usize,
    seed: u64,
    threads: Option<usize>,
    exact: bool,
    complete: bool,
    paper: bool,
    explain: Option<bool>,
    kernel: Option<String>,
    bandwidth: Option<f64>,
    columns: Vec<String>,
    include: Vec<String>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    text: Vec<String>,
    given: Vec<String>,
    counts: Option<String>,
    sample_weight: Option<String>,
    responses: Vec<String>,
    regressor: Option<String>,
    group: Option<String>,
    time: Option<String>,
    independent: bool,
    missing: Vec<String>,
    sheet: Vec<String>,
    delimiter: Vec<String>,
    decimal: Vec<String>,
    header: Vec<bool>,
}

impl Settings {
    pub fn options(self) -> PyResult<Options> {
        let mut options = Options::default()
            .interface(Interface::Python)
            .alpha(self.alpha)
            .permutations(self.permutations)
            .seed(self.seed)
            .exact(self.exact)
            .complete(self.complete)
            .paper(self.paper)
            .columns(self.columns)
            .include(self.include)
            .ignore(self.ignore)
            .categorical(self.categorical)
            .text(self.text)
            .given(self.given)
            .responses(self.responses)
            .independent(self.independent)
            .missing(self.missing)
            .sheet(self.sheet)
            .delimiter(self.delimiter)
            .decimal(self.decimal)
            .header(self.header);
        (options.threads, options.explain, options.bandwidth) =
            (self.threads, self.explain, self.bandwidth);
        (options.group, options.time) = (self.group, self.time);
        (options.tolerance, options.counts, options.sample_weight) =
            (self.tolerance, self.counts, self.sample_weight);
        options.method = self.method.map(|name| name.parse()).transpose().map_err(raised)?;
        options.kernel = self.kernel.map(|name| name.parse()).transpose().map_err(raised)?;
        options.regressor = self.regressor.map(|name| name.parse()).transpose().map_err(raised)?;
        Ok(options)
    }
}

/// For each of these columns, whether its cells are needed.
#[pyfunction]
pub fn wanted(names: Vec<String>, settings: Settings) -> PyResult<Vec<bool>> {
    settings.options()?.wants(&names).map_err(raised)
}
