//! Calls the library with what Python gave.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::cluster::Session;
use crate::data::Data;
use crate::embedder::embedder;
use crate::options::Settings;
use crate::outcome::Found;
use crate::raised;
use crate::regressor::Function;
use crate::runner::run;

/// `covariates` are those of xssMMD, if they are given apart. `regressor` is the name and the function of
/// the caller's own, `embed` is the function that `_embedding.py` makes, and `cluster` is a session and its number of cores.
#[pyfunction]
pub fn test(
    samples: [Data; 2],
    covariates: Option<[Data; 2]>,
    settings: Settings,
    show: Bound<PyAny>,
    regressor: Option<(String, Py<PyAny>)>,
    embed: Option<Py<PyAny>>,
    cluster: Option<(Py<PyAny>, usize)>,
) -> PyResult<Found> {
    let mut options = settings.options()?;
    let (x, y) = (samples[0].source()?, samples[1].source()?);
    let covariates =
        covariates.as_ref().map(|[v, w]| PyResult::Ok((v.source()?, w.source()?))).transpose()?;
    run(show.py(), options.threads.unwrap_or(0), show.as_unbound(), |caller| {
        options = options.on_progress(caller.receiver());
        if let Some((name, function)) = regressor {
            options = options.own_regressor(name, Function(Arc::new(function), caller.clone()));
        }
        if let Some(function) = embed {
            options = options.embed(embedder(Arc::new(function), caller.clone()));
        }
        if let Some((session, cores)) = cluster {
            let (session, caller) = (Arc::new(session), caller.clone());
            options = options.cluster(Arc::new(Session {
                session,
                cores,
                caller,
                sent: Default::default(),
            }));
        }
        let test = || match covariates {
            None => mmdkit::test(x()?, y()?, &options),
            Some((v, w)) => mmdkit::test_partly_labelled([x()?, y()?], [v()?, w()?], &options),
        };
        let mut report = test().map_err(raised)?;
        // Without its timings, a result depends on the data and the options alone.
        report.seconds = None;
        Ok(Found(report))
    })
}
