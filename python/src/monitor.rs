//! The monitor that `mmdkit.Monitor` wraps.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mmdkit::{AlarmRow, Check, MisfitRow, Monitor, Options, Schedule, json_of};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::data::Data;
use crate::embedder::embedder;
use crate::options::Settings;
use crate::raised;
use crate::runner::{Caller, run};

/// A check's number, rows, label and evidence, and as JSON its alarm and its findings, if it has either.
type Checked = (u64, u64, String, f64, Option<String>);

fn checked(Check { at, evidence, alarm, findings, .. }: Check) -> Checked {
    let more = (alarm.is_some() || !findings.is_empty()).then(|| {
        json_of(&(
            alarm.as_deref().map(AlarmRow::from),
            Vec::from_iter(findings.iter().map(MisfitRow::from)),
        ))
    });
    (at.check, at.rows, at.label, evidence, more)
}

/// The thread that an embedding is run on, which is that of the current call.
type Current = Arc<Mutex<Option<Caller>>>;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen, module = "mmdkit._native")]
pub struct Watch {
    monitor: Mutex<Monitor>,
    current: Current,
    threads: usize,
    /// The function that would show progress.
    show: Py<PyAny>,
}

impl Watch {
    fn start(
        settings: Settings,
        embed: Option<Py<PyAny>>,
        show: Bound<PyAny>,
        make: impl FnOnce(&Options) -> mmdkit::Result<Monitor> + Send,
    ) -> PyResult<Self> {
        let (mut options, current) = (settings.options()?, Current::default());
        if let Some(function) = embed.map(Arc::new) {
            let current = Arc::clone(&current);
            options = options.embed(move |input| {
                let caller = locked(&current).clone().ok_or(mmd_core::Error::Cancelled)?;
                embedder(Arc::clone(&function), caller)(input)
            });
        }
        let threads = options.threads.unwrap_or(0);
        let monitor = run(show.py(), threads, show.as_unbound(), |caller| {
            *locked(&current) = Some(caller.clone());
            make(&options).map_err(raised)
        })?;
        Ok(Self { monitor: monitor.into(), current, threads, show: show.unbind() })
    }

    fn monitor(&self, py: Python) -> MutexGuard<'_, Monitor> {
        self.monitor.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Watch {
    #[new]
    fn new(
        reference: Data,
        settings: Settings,
        schedule: (Option<String>, f64),
        embed: Option<Py<PyAny>>,
        show: Bound<PyAny>,
    ) -> PyResult<Self> {
        let (reference, mut own) =
            (reference.source()?, Schedule::default().run_length(schedule.1));
        own.every = schedule.0;
        Self::start(settings, embed, show, |options| Monitor::new(reference()?, options, &own))
    }

    #[staticmethod]
    fn load(
        path: PathBuf,
        settings: Settings,
        embed: Option<Py<PyAny>>,
        show: Bound<PyAny>,
    ) -> PyResult<Self> {
        Self::start(settings, embed, show, |options| {
            Monitor::load(path, options, &Schedule::default())
        })
    }

    fn update(&self, py: Python, rows: Data) -> PyResult<Vec<Checked>> {
        let mut guard = self.monitor(py);
        let monitor = &mut *guard;
        let few = matches!(rows, Data::Array { .. })
            .then(|| rows.source().map(|source| source()))
            .transpose()?;
        let checks = match few.transpose().map_err(raised)?.filter(|rows| monitor.are_few(rows)) {
            Some(rows) => monitor.update(rows).map_err(raised)?,
            None => {
                let rows = rows.source()?;
                run(py, self.threads, &self.show, |caller| {
                    *locked(&self.current) = Some(caller.clone());
                    rows().and_then(|rows| monitor.update(rows)).map_err(raised)
                })?
            }
        };
        Ok(checks.into_iter().map(checked).collect())
    }

    fn flush(&self, py: Python) -> Option<Checked> {
        self.monitor(py).flush().map(checked)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let monitor = &mut *self.monitor(py);
        py.detach(|| monitor.save(path)).map_err(raised)
    }

    /// The number of the reference's columns.
    fn width(&self, py: Python) -> usize {
        self.monitor(py).inner().schema().width()
    }

    fn json(&self, py: Python) -> String {
        self.monitor(py).report().json()
    }

    fn summary(&self, py: Python) -> String {
        self.monitor(py).report().to_string()
    }

    fn html(&self, py: Python) -> String {
        self.monitor(py).report().html()
    }
}
