//! Shows on standard error that a long run is alive.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use experiment::Progress;
use indicatif::ProgressBar;

/// A quicker run shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TERMINAL_INTERVAL: Duration = Duration::from_millis(120);
/// A log file gets a line this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Status {
    stage: Mutex<String>,
    evaluations: AtomicUsize,
    fitted: [AtomicUsize; 2],
}

impl Progress for Status {
    fn stage(&self, name: &str) {
        if let Ok(mut stage) = self.stage.lock() {
            name.clone_into(&mut stage);
        }
    }

    fn evaluated(&self, count: usize) {
        self.evaluations.fetch_add(count, Relaxed);
    }

    fn fitted(&self, done: usize, total: usize) {
        self.fitted[0].fetch_max(done, Relaxed);
        self.fitted[1].store(total, Relaxed);
    }
}

impl Status {
    fn message(&self, elapsed: Duration) -> String {
        let stage = self.stage.lock().map_or(String::new(), |stage| stage.clone());
        let work =
            match (self.fitted.each_ref().map(|count| count.load(Relaxed)), self.evaluations.load(Relaxed)) {
                ([done, total], _) if done < total => format!("{done} of {total} fits"),
                (_, 0) => stage,
                (_, evaluations) => format!("{stage}: {evaluations} likelihoods"),
            };
        format!("{work}, {} s", elapsed.as_secs())
    }

    /// Runs `work`, and shows its status while it lasts.
    pub fn show_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, (finished, waiting)) = (Instant::now(), channel::<()>());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let (spinner, mut wait) =
                    (std::io::stderr().is_terminal().then(ProgressBar::new_spinner), PATIENCE);
                while waiting.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    wait = if spinner.is_some() { TERMINAL_INTERVAL } else { LOG_INTERVAL };
                    match &spinner {
                        Some(spinner) => {
                            spinner.set_message(self.message(start.elapsed()));
                            spinner.tick();
                        }
                        None => drop(writeln!(std::io::stderr(), "{}", self.message(start.elapsed()))),
                    }
                }
                spinner.inspect(|spinner| spinner.finish_and_clear());
            });
            let _finished = finished;
            work()
        })
    }
}
