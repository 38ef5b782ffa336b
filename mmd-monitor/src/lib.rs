#![doc = include_str!("../README.md")]

mod alarm;
mod batches;
mod cutting;
mod error;
mod history;
mod model;
mod monitor;
#[cfg(test)]
mod naive;
mod periods;
mod progress;
mod scan;
mod seen;
mod settings;
mod state;
mod streams;
mod threshold;
mod windows;
mod witness;

pub use batches::{Follower, Known};
pub use error::{Error, Result};
pub use history::{Alarm, Changed, Check, Episode, Finding, History, Moment, Slot};
pub use monitor::Monitor;
pub use settings::{Every, Settings};
pub use state::StateFile;

/// Runs `work` in the caller's pool of threads, or else on one new thread. A few rows then never start the global pool,
/// which a forked process would inherit without its threads.
fn in_a_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let own = || rayon::ThreadPoolBuilder::new().num_threads(1).build().ok();
    match rayon::current_thread_index().is_none().then(own).flatten() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
