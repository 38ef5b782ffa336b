//! Runs the chosen test with the caller's settings.

use std::sync::Arc;

use mmd_agg::Agg;
use mmd_core::Mmd;
use mmd_drift::Matching;
use mmd_drift::prelude::*;
use mmd_fuse::Fuse;
use mmd_report::{Method, Report, Run};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use xssmmd::{Calibration, CrossTest, Forest, KernelRegression, Knn, Ridge, XMmd, XssMmd};

use crate::cluster::Session;
use crate::data::{Array, Data, Input};
use crate::outcome::Found;
use crate::raised;
use crate::regressor::Function;
use crate::runner::{Caller, run};

/// The class `Settings` of `_run.py`.
#[derive(FromPyObject)]
pub struct Settings {
    alpha: f64,
    permutations: usize,
    seed: u64,
    exact: bool,
    threads: usize,
    columns: Vec<String>,
    ignore: Vec<String>,
    complete: bool,
    explain: bool,
    kernel: String,
    bandwidth: Option<f64>,
}

struct Job<'j> {
    settings: &'j Settings,
    caller: &'j Caller,
    cluster: Option<(Arc<Py<PyAny>>, usize)>,
}

impl Job<'_> {
    fn permuting<T: PermutationTest>(&self, test: T) -> T {
        let Settings { permutations, seed, exact, .. } = *self.settings;
        let engine = if exact { Engine::Exact } else { Engine::Auto };
        let test = test
            .permutations(permutations)
            .seed(seed)
            .engine(engine)
            .on_progress(self.caller.monitor());
        match self.cluster.clone() {
            Some((session, cores)) => test.cluster(Arc::new(Session {
                session,
                cores,
                caller: self.caller.clone(),
                sent: Default::default(),
            })),
            None => test,
        }
    }

    fn cross<T: CrossTest>(&self, test: T) -> PyResult<T> {
        let Settings { permutations, seed, exact, .. } = *self.settings;
        let calibration = if exact { Calibration::Permutations } else { Calibration::Auto };
        Ok(test
            .kernel(self.kernel()?)
            .permutations(permutations)
            .seed(seed)
            .calibration(calibration)
            .on_progress(self.caller.monitor()))
    }

    fn kernel(&self) -> PyResult<Kernels> {
        let family = match &*self.settings.kernel {
            "gaussian" => Family::GAUSSIAN,
            "laplace" => Family::LAPLACE,
            other => {
                return Err(PyValueError::new_err(format!(
                    "kernel is {other:?}, but it must be \"gaussian\" or \"laplace\""
                )));
            }
        };
        Ok(self
            .settings
            .bandwidth
            .map_or(family.clone().into(), |bandwidth| family.with_bandwidth(bandwidth).into()))
    }

    fn report<D: Method>(
        &self,
        outcome: mmd_core::Result<mmd_core::Outcome<D>>,
        sizes: (usize, usize),
        columns: usize,
    ) -> PyResult<Report> {
        let mut run = Run::new(sizes, columns, self.settings.alpha, self.settings.seed);
        run.sources = ["x", "y"].map(Into::into);
        outcome.and_then(|outcome| Report::new(&outcome, run)).map_err(raised)
    }

    fn two_sample(&self, method: &str, inputs: [Input; 2]) -> PyResult<Report> {
        if method != "xmmd" {
            mmd_core::check_alpha(self.settings.alpha, self.settings.permutations)
                .map_err(raised)?;
        }
        match inputs {
            [Input::Array(x), Input::Array(y)] => {
                let (columns, pooled) = (x.columns(), Pooled::new(x, y).map_err(raised)?);
                let comparison = || Comparison::of_pooled(&pooled, 0).map_err(raised);
                if method == "auto" {
                    return self.auto(&comparison()?);
                }
                let report = self.on_numbers(method, &pooled, columns)?;
                if self.settings.explain {
                    self.explained(report, &comparison()?)
                } else {
                    Ok(report)
                }
            }
            [Input::Table(x, of_x), Input::Table(y, of_y)] => {
                self.on_tables(method, [&x, &y], [&of_x, &of_y])
            }
            _ => Err(PyTypeError::new_err("both samples must be arrays, or both tables")),
        }
    }

    fn on_tables(
        &self,
        method: &str,
        tables: [&Table; 2],
        problems: [&[(usize, String)]; 2],
    ) -> PyResult<Report> {
        let selection = Selection {
            columns: self.settings.columns.clone(),
            ignore: self.settings.ignore.clone(),
        };
        let mut matching = Matching::new(tables).map_err(raised)?;
        matching.select(tables, &selection).map_err(raised)?;
        for (side, (place, problem)) in [0, 1]
            .into_iter()
            .flat_map(|side| problems[side].iter().map(move |found| (side, found)))
        {
            if matching.columns.iter().any(|column| column.places[side] == Some(*place)) {
                return Err(PyTypeError::new_err(problem.clone()));
            }
        }
        let note = matching.note("columns=");
        let comparison = Comparison::of_matching(matching, tables).map_err(raised)?;
        let mut report = if method == "auto" {
            self.auto(&comparison)?
        } else {
            let [x, y] = comparison.samples().map_err(raised)?;
            let report = self.on_numbers(
                method,
                &Pooled::new(x, y).map_err(raised)?,
                comparison.names().len(),
            )?;
            if self.settings.explain { self.explained(report, &comparison)? } else { report }
        };
        report.notes.splice(..0, note);
        Ok(report)
    }

    fn auto(&self, comparison: &Comparison) -> PyResult<Report> {
        let test = if self.settings.complete {
            Auto::default().design(Design::Complete)
        } else {
            Auto::default()
        };
        let outcome = self.permuting(test).compare(comparison).map_err(raised)?;
        let explanation = self
            .settings
            .explain
            .then(|| Explanation::new(comparison, &outcome, self.settings.alpha));
        let mut report = self.report(Ok(outcome), comparison.sizes(), comparison.names().len())?;
        if let Some(explanation) = explanation {
            report.explain(comparison, &explanation.map_err(raised)?);
            report.add_distributions(comparison);
        }
        Ok(report)
    }

    fn on_numbers(&self, method: &str, pooled: &Pooled, columns: usize) -> PyResult<Report> {
        let sizes = pooled.sizes();
        match method {
            "fuse" => {
                self.report(self.permuting(Fuse::default()).test_pooled(pooled), sizes, columns)
            }
            "agg" => {
                self.report(self.permuting(Agg::default()).test_pooled(pooled), sizes, columns)
            }
            "mmd" => self.report(
                self.permuting(Mmd::default().kernel(self.kernel()?)).test_pooled(pooled),
                sizes,
                columns,
            ),
            "xmmd" => self.report(self.cross(XMmd::default())?.test_pooled(pooled), sizes, columns),
            _ => Err(PyValueError::new_err(format!("no method is called {method:?}"))),
        }
    }

    fn explained(&self, mut report: Report, comparison: &Comparison) -> PyResult<Report> {
        report.explain_by_columns(comparison, &self.permuting(Auto::default())).map_err(raised)?;
        report.add_distributions(comparison);
        Ok(report)
    }
}

/// `cluster` is a session and its number of cores.
#[pyfunction]
pub fn two_sample(
    py: Python,
    method: &str,
    samples: [Data; 2],
    settings: Settings,
    show: Py<PyAny>,
    cluster: Option<(Py<PyAny>, usize)>,
) -> PyResult<Found> {
    let (inputs, cluster) = (
        [samples[0].input()?, samples[1].input()?],
        cluster.map(|(session, cores)| (Arc::new(session), cores)),
    );
    run(py, settings.threads, &show, |caller| {
        Job { settings: &settings, caller, cluster }.two_sample(method, inputs)
    })
    .map(Found)
}

/// `arrays` are x, v, y and w, and `names` those of the columns of v and w. Without a `function`,
/// `regressor` names a built-in one.
#[pyfunction]
pub fn semi_supervised(
    py: Python,
    arrays: [Array; 4],
    names: [Vec<String>; 2],
    regressor: &str,
    function: Option<Py<PyAny>>,
    settings: Settings,
    show: Py<PyAny>,
) -> PyResult<Found> {
    let [x, v, y, w] = arrays.each_ref().map(Array::sample);
    let (x, v, y, w) = (x?, v?, y?, w?);
    let test = |caller: &Caller| {
        let job = Job { settings: &settings, caller, cluster: None };
        let test = job.cross(XssMmd::default())?;
        let test = match (function, regressor) {
            (Some(function), _) => test.regressor(Function(Arc::new(function), caller.clone())),
            (_, "knn") => test.regressor(Knn::default()),
            (_, "forest") => test.regressor(Forest::default()),
            (_, "kernel") => test.regressor(KernelRegression::default()),
            (_, "ridge") => test.regressor(Ridge::default()),
            _ => {
                return Err(PyValueError::new_err(format!(
                    "regressor is {regressor:?}, but the names are knn, forest, kernel and ridge"
                )));
            }
        };
        let outcome = test.test(&x, &v, &y, &w).map_err(raised)?;
        let mut report = job.report(Ok(outcome.clone()), (x.rows(), y.rows()), x.columns())?;
        report.assist(
            regressor,
            &outcome.details,
            [(&names[0], v.rows() - x.rows()), (&names[1], w.rows() - y.rows())],
        );
        Ok(report)
    };
    run(py, settings.threads, &show, test).map(Found)
}
