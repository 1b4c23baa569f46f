//! Shows on standard error how far a long run has come, and how long it has to go.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use experiment::Progress;
use indicatif::ProgressBar;

/// A quicker run shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TERMINAL_INTERVAL: Duration = Duration::from_millis(120);
/// A log file gets a line this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// What is known of the present stage.
#[derive(Default)]
struct Stage {
    name: String,
    start: Option<Instant>,
    total: Option<(usize, String)>,
    done: f64,
    evaluations: usize,
    /// The share of the budget that those have taken.
    spent: f64,
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..100.0 => format!("{} s", seconds.ceil()),
        ..6000.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.0} h", seconds / 3600.0),
    }
}

impl Stage {
    /// Its count and the time that is left, after it has lasted so many seconds.
    fn message(&self, seconds: f64) -> String {
        let left =
            |share: f64| (share > 0.0 && share < 1.0).then(|| duration(seconds * (1.0 - share) / share));
        let (count, estimate) = match &self.total {
            Some((total, unit)) => {
                let count = if unit == "%" {
                    format!("{:.0}%", self.done)
                } else {
                    format!("{:.0} of {total} {unit}", self.done)
                };
                (count, left(self.done / *total as f64).map(|left| format!(", about {left} left")))
            }
            None if self.evaluations == 0 => return self.name.clone(),
            None => (
                format!("{} likelihoods", self.evaluations),
                left(self.spent).map(|left| format!(", at most about {left} left")),
            ),
        };
        format!("{}: {count}{}", self.name, estimate.unwrap_or_default())
    }
}

#[derive(Default)]
pub(crate) struct Status(Mutex<Stage>);

impl Progress for Status {
    fn stage(&self, name: &str, total: Option<(usize, &str)>) {
        let total = total.map(|(total, unit)| (total, unit.into()));
        *self.present() = Stage { name: name.into(), start: Some(Instant::now()), total, ..Stage::default() };
    }

    fn advanced(&self, amount: f64) {
        self.present().done += amount;
    }

    fn evaluated(&self, count: usize, share: f64) {
        let mut stage = self.present();
        stage.evaluations += count;
        stage.spent += share;
    }
}

impl Status {
    fn present(&self) -> MutexGuard<'_, Stage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn message(&self, elapsed: Duration) -> String {
        let stage = self.present();
        format!(
            "[{} s] {}",
            elapsed.as_secs(),
            stage.message(stage.start.map_or(0.0, |start| start.elapsed().as_secs_f64()))
        )
    }

    /// Runs `work`, and shows its status while it lasts.
    pub fn show_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let (finished, waiting) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let spinner = std::io::stderr().is_terminal().then(ProgressBar::new_spinner);
                let mut wait = PATIENCE;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_shows_its_count_and_an_estimate() {
        let status = Status::default();
        status.stage("predicting", Some((1000, "points")));
        status.advanced(250.0);
        assert_eq!(status.present().message(10.0), "predicting: 250 of 1000 points, about 30 s left");
        status.stage("integrating", None);
        assert_eq!(status.present().message(1.0), "integrating");
        status.evaluated(400, 0.1);
        assert_eq!(status.present().message(20.0), "integrating: 400 likelihoods, at most about 3 min left");
    }
}
