//! Results as CSV, JSON, SVG and HTML.
//!
//! Each task describes its results once, as a [`page::Page`] with figures and tables. The same description
//! gives the report, the separate figures and the terminal's text. A folder is built aside and then swapped in.

mod folder;
mod lessons;
mod page;
mod plot;
mod sheet;
mod smoothing;
mod sweep;

use std::path::{Path, PathBuf};
use std::time::Instant;

use experiment::{Outcome, PIPED_DATA, Run};
pub use folder::{Destination, WriteError};
use serde_json::Value;

/// The name of the report in a run's folder.
pub const REPORT: &str = "report.html";
const SUMMARY: &str = "summary.json";
const CONFIG: &str = "config.toml";

/// A run that has been saved.
pub struct Saved {
    /// The path of the report.
    pub report: PathBuf,
    /// A short table and a sentence, for a terminal.
    pub text: String,
    /// What to beware of.
    pub warnings: Vec<String>,
}

/// Writes a run's folder, whole or not at all.
pub fn save(run: &Run, name: &str, destination: &Destination) -> Result<Saved, WriteError> {
    let (start, staging) = (Instant::now(), destination.stage()?);
    let folder: &Path = staging.path();
    let written = (|| {
        let (page, mut summary) = match &run.outcome {
            Outcome::Smoothing(smoothing) => smoothing::write(smoothing, folder)?,
            Outcome::MeanVariance(lesson) => lessons::mean_variance(lesson, folder)?,
            Outcome::PriorDraws(lesson) => lessons::prior_draws(lesson, folder)?,
            Outcome::Sweep(sweep) => sweep::write(sweep, folder)?,
        };
        page.write(name, &run.config, folder)?;
        std::fs::write(folder.join(CONFIG), &run.config)?;
        if let Some(bytes) = &run.piped {
            std::fs::write(folder.join(PIPED_DATA), bytes)?;
        }
        summary["format"] = experiment::FORMAT.into();
        summary["files"] = folder::names(folder)?.into_iter().chain([SUMMARY.into()]).collect::<Value>();
        if let Some(seconds) = summary.get_mut("seconds") {
            seconds["write"] = start.elapsed().as_secs_f64().into();
        }
        std::fs::write(folder.join(SUMMARY), serde_json::to_string_pretty(&summary)? + "\n")?;
        Ok(page)
    })();
    let page = written.map_err(|error| destination.failed(error))?;
    destination.publish(staging)?;
    Ok(Saved { report: destination.path().join(REPORT), text: page.terminal_text(), warnings: page.warnings })
}
