//! Runs a test without the GIL, while the calling thread watches for Ctrl-C and runs any Python code.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mmd_core::Progress;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How often the calling thread looks for signals and reports progress.
const PATIENCE: Duration = Duration::from_millis(50);

enum Message {
    Call(Box<dyn FnOnce(Python) + Send>),
    Finished,
}

#[derive(Debug, Default)]
struct State {
    progress: Progress,
    /// The first exception, which stops the test and is raised in place of its result.
    exception: Option<PyErr>,
}

/// How the test's threads reach the calling one.
#[derive(Clone, Debug)]
pub struct Caller {
    sender: Sender<Message>,
    state: Arc<Mutex<State>>,
}

impl Caller {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn unless_raised<T>(&self, result: PyResult<T>) -> mmd_core::Result<T> {
        result.map_err(|exception| {
            self.state().exception.get_or_insert(exception);
            mmd_core::Error::Cancelled
        })
    }

    /// Runs Python code on the calling thread, where Ctrl-C reaches it, and waits for it.
    pub fn call<T: Send + 'static>(
        &self,
        code: impl FnOnce(Python) -> PyResult<T> + Send + 'static,
    ) -> mmd_core::Result<T> {
        let ((reply, answer), caller) = (channel(), self.clone());
        let call = move |py: Python| {
            let is_wanted = caller.state().exception.is_none();
            drop(is_wanted.then(|| reply.send(caller.unless_raised(code(py)))));
        };
        drop(self.sender.send(Message::Call(Box::new(call))));
        answer.recv().unwrap_or(Err(mmd_core::Error::Cancelled))
    }

    /// The function that receives the test's progress.
    pub fn receiver(&self) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync + use<> {
        let caller = self.clone();
        move |progress| {
            let mut state = caller.state();
            state.progress = progress;
            if state.exception.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        }
    }
}

/// Says that the work has ended, even by a panic.
struct Finish(Sender<Message>);

impl Drop for Finish {
    fn drop(&mut self) {
        drop(self.0.send(Message::Finished));
    }
}

/// The last pool, with its process and the threads that were asked for, unless it is in use.
static SPARE: Mutex<Option<(u32, usize, ThreadPool)>> = Mutex::new(None);

/// A pool of so many threads, or one for each core if that is 0. No two runs share one, since a run's
/// threads may wait for Python code that starts another.
fn take_pool(threads: usize) -> PyResult<ThreadPool> {
    let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
    // A forked process has none of its parent's threads.
    std::mem::forget(spare.take_if(|(owner, ..)| *owner != std::process::id()));
    spare
        .take()
        .filter(|(_, size, _)| *size == threads)
        .map_or_else(|| new_pool(threads), |(.., pool)| Ok(pool))
}

pub fn new_pool(threads: usize) -> PyResult<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

/// `show` is called now and then with the work done and the work planned.
pub fn run<T: Send>(
    py: Python,
    threads: usize,
    show: &Py<PyAny>,
    work: impl FnOnce(&Caller) -> PyResult<T> + Send,
) -> PyResult<T> {
    let (pool, (sender, receiver)) = (take_pool(threads)?, channel());
    let (caller, mut result) = (Caller { sender, state: Arc::default() }, None);
    py.detach(|| {
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _finish = Finish(caller.sender.clone());
                result = Some(work(&caller));
            });
            serve(receiver, &caller, show);
        });
    });
    *SPARE.lock().unwrap_or_else(PoisonError::into_inner) =
        Some((std::process::id(), threads, pool));
    let exception = caller.state().exception.take();
    exception.map_or_else(|| result.expect("the scope waits for the work"), Err)
}

fn serve(receiver: Receiver<Message>, caller: &Caller, show: &Py<PyAny>) {
    loop {
        let message = receiver.recv_timeout(PATIENCE);
        if let Ok(Message::Finished) = message {
            return;
        }
        Python::attach(|py| {
            let Progress { done, total } = caller.state().progress;
            drop(
                caller
                    .unless_raised(py.check_signals().and_then(|()| show.call1(py, (done, total)))),
            );
            if let Ok(Message::Call(call)) = message {
                call(py);
            }
        });
    }
}
