//! Runs work on other threads, so that this one can release the GIL and still notice Ctrl-C.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use experiment::{Error, Progress};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
const MAX_THREADS: usize = 1024;

struct Cancel(AtomicBool);

impl Progress for Cancel {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

thread_local! {
    /// Each calling thread has its own pool, with the process that made it and its size.
    static POOL: RefCell<Option<(u32, usize, ThreadPool)>> = const { RefCell::new(None) };
}

pub(crate) fn raised(error: Error) -> PyErr {
    match error {
        Error::Input(message) => PyValueError::new_err(message),
        Error::Failed(message) => PyRuntimeError::new_err(message),
    }
}

fn spawn(threads: usize, job: impl FnOnce() + Send + 'static) -> PyResult<()> {
    POOL.with_borrow_mut(|slot| {
        // A forked child has the pool and none of its threads, so it must not even drop it.
        std::mem::forget(slot.take_if(|(process, ..)| *process != std::process::id()));
        let pool = match slot.take().filter(|(_, size, _)| *size == threads) {
            Some((.., pool)) => pool,
            // Without a handler, a panic would abort the interpreter.
            None => ThreadPoolBuilder::new()
                .num_threads(threads.min(MAX_THREADS))
                .panic_handler(drop)
                .build()
                .map_err(|error| PyRuntimeError::new_err(format!("cannot start the threads: {error}")))?,
        };
        slot.insert((std::process::id(), threads, pool)).2.spawn(job);
        Ok(())
    })
}

/// With no `threads`, it takes one for each core.
pub(crate) fn run<T: Send + 'static>(
    py: Python,
    threads: usize,
    work: impl FnOnce(&dyn Progress) -> experiment::Result<T> + Send + 'static,
) -> PyResult<T> {
    let cancel = Arc::new(Cancel(AtomicBool::new(false)));
    let (sender, mut receiver) = channel();
    let seen = cancel.clone();
    spawn(threads, move || drop(sender.send(work(&*seen))))?;
    loop {
        let outcome;
        (outcome, receiver) = py.detach(move || (receiver.recv_timeout(SIGNAL_INTERVAL), receiver));
        match outcome {
            Ok(result) => return result.map_err(raised),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("gpsmooth met an internal error"));
            }
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| cancel.0.store(true, Ordering::Relaxed))?
            }
        }
    }
}
