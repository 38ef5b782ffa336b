//! Both ends of a run on a cluster. `_dask.py` lies between them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use mmd_core::cluster::{Cluster, Worker};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::raised;
use crate::runner::{Caller, new_pool};

type Words<'py> = Bound<'py, PyArray1<u64>>;

fn bytes<'py>(py: Python<'py>, words: &[u64]) -> Bound<'py, PyBytes> {
    PyBytes::new(py, &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
}

/// The class `Session` of `_dask.py`, as a cluster.
#[derive(Debug)]
pub struct Session {
    pub session: Arc<Py<PyAny>>,
    pub cores: usize,
    pub caller: Caller,
    /// All data so far. While it is kept, no other can have its address, which is its name.
    pub sent: Mutex<Vec<Arc<[u64]>>>,
}

impl Cluster for Session {
    fn cores(&self) -> usize {
        self.cores
    }

    fn run(
        &self,
        data: &Arc<[u64]>,
        tasks: Vec<Vec<u64>>,
        done: &(dyn Fn() -> mmd_core::Result<()> + Sync),
    ) -> mmd_core::Result<Vec<u64>> {
        self.sent.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(data));
        let (session, data, count) = (Arc::clone(&self.session), Arc::clone(data), tasks.len());
        let job = Arc::new(self.caller.call(move |py| {
            let (session, key) = (session.bind(py), data.as_ptr() as usize);
            if !session.contains(key)? {
                session.call_method1("send", (key, bytes(py, &data)))?;
            }
            let tasks = Vec::from_iter(tasks.into_iter().map(|task| PyArray1::from_vec(py, task)));
            Ok(session.call_method1("start", (key, tasks))?.unbind())
        })?);
        for _ in 0..count {
            let job = Arc::clone(&job);
            self.caller.call(move |py| job.call_method0(py, "wait_for_one").map(drop))?;
            done()?;
        }
        self.caller.call(move |py| {
            Ok(job.bind(py).call_method0("total")?.extract::<PyReadonlyArray1<u64>>()?.to_vec()?)
        })
    }
}

/// The data of one test on a worker. Only the words travel, and the rest is made from them once.
#[pyclass(frozen, module = "mmdkit._native")]
pub struct Share {
    words: Vec<u64>,
    worker: OnceLock<mmd_core::Result<Worker>>,
}

#[pymethods]
impl Share {
    #[new]
    fn new(bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        Self { words, worker: OnceLock::new() }
    }

    /// Dask places tasks by the size of their data.
    fn __sizeof__(&self) -> usize {
        size_of_val(&self.words[..])
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (bytes(py, &self.words),))
    }

    /// Runs one task on one thread, since the scheduler gives each core its own.
    fn run<'py>(&self, py: Python<'py>, task: PyReadonlyArray1<u64>) -> PyResult<Words<'py>> {
        let (words, task, pool) = (&self.words, task.as_slice()?, new_pool(1)?);
        let run = || {
            self.worker.get_or_init(|| Worker::new(words)).as_ref().map_err(Clone::clone)?.run(task)
        };
        Ok(PyArray1::from_vec(py, py.detach(|| pool.install(run)).map_err(raised)?))
    }
}

/// The sum of some tasks' results.
#[pyfunction]
pub fn add<'py>(py: Python<'py>, results: Vec<PyReadonlyArray1<u64>>) -> PyResult<Words<'py>> {
    let results = results.iter().map(PyReadonlyArray1::as_slice).collect::<Result<Vec<_>, _>>()?;
    Ok(PyArray1::from_vec(py, py.detach(|| mmd_core::cluster::add(&results)).map_err(raised)?))
}
