//! What a compute cluster must do for the counting engine.

use std::sync::Arc;

use crate::error::Result;

/// Whatever runs tasks on other machines. Messages are lists of words, whose meaning is private.
///
/// ```
/// use std::sync::Arc;
/// use mmd_core::cluster::{Cluster, Worker, add};
/// use mmd_core::{Mmd, Result, prelude::*};
///
/// #[derive(Debug)]
/// struct RightHere;
///
/// impl Cluster for RightHere {
///     fn cores(&self) -> usize {
///         1
///     }
///
///     fn run(&self, data: &Arc<[u64]>, tasks: Vec<Vec<u64>>, done: &(dyn Fn() -> Result<()> + Sync)) -> Result<Vec<u64>> {
///         let worker = Worker::new(data)?;
///         let results = tasks.iter().map(|task| done().and(worker.run(task)));
///         add(&results.collect::<Result<Vec<_>>>()?)
///     }
/// }
///
/// let (x, y) = (Vec::from_iter((0..500).map(f64::from)), [7.0; 40]);
/// assert_eq!(Mmd::default().cluster(Arc::new(RightHere)).test(&x, &y)?.null_values, Mmd::default().test(&x, &y)?.null_values);
/// # Ok::<(), mmd_core::Error>(())
/// ```
pub trait Cluster: std::fmt::Debug + Send + Sync {
    /// The number of tasks that it runs at once.
    fn cores(&self) -> usize;

    /// Has [`Worker`](crate::cluster::Worker)s made from `data` run the tasks, and returns the
    /// [sum](crate::cluster::add) of their results. It calls
    /// `done` once for each task, and stops if that fails. A test passes the same `data` several times, so
    /// it needs to be sent only once.
    fn run(
        &self,
        data: &Arc<[u64]>,
        tasks: Vec<Vec<u64>>,
        done: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Vec<u64>>;
}
