//! Progress reports and cancellation.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Error, Result};

/// How far a test has come, in units of roughly equal work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The work finished. It never falls, and equals `total` in the last report.
    pub done: u64,
    /// The work planned. It grows if the engine finds that some kernels need another pass.
    pub total: u64,
}

/// The caller's function that receives the reports.
#[derive(Clone)]
pub struct ProgressCallback(Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>);

impl ProgressCallback {
    /// Wraps `receive`. If it returns `Break`, the test stops.
    pub fn new(receive: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Arc::new(receive))
    }

    /// Passes on the progress of a test that runs within another.
    pub fn report(&self, progress: Progress) -> ControlFlow<()> {
        self.0(progress)
    }
}

impl fmt::Debug for ProgressCallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ProgressCallback")
    }
}

/// The progress of one run, shared by its threads.
#[derive(Default)]
pub struct Tracker {
    callback: Option<ProgressCallback>,
    /// The state is `None` once the run is cancelled.
    state: Mutex<Option<Progress>>,
}

impl Tracker {
    /// Starts a run with no work planned yet.
    pub fn new(callback: Option<ProgressCallback>) -> Self {
        Self { callback, state: Mutex::new(Some(Progress::default())) }
    }

    /// Adds to the work ahead. The unit is the engine's time for one pair of rows.
    pub fn plan(&self, work: u64) {
        if let Some(progress) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner) {
            progress.total += work;
        }
    }

    /// Reports finished work, and fails if the run has been cancelled.
    pub fn advance(&self, work: u64) -> Result<()> {
        let Some(callback) = &self.callback else { return Ok(()) };
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let advanced = state.map(|progress| Progress { done: progress.done + work, ..progress });
        *state = advanced.filter(|&progress| callback.0(progress).is_continue());
        state.map(drop).ok_or(Error::Cancelled)
    }
}
