//! Results as CSV, JSON, SVG and HTML.
//!
//! Each task describes its results once, as a page with figures and tables. The same description gives the report,
//! the separate figures and the terminal's text. A folder is built aside and then swapped in.

mod batch;
mod folder;
mod lessons;
mod page;
mod plot;
mod sheet;
mod smoothing;
mod staging;
mod sweep;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use experiment::{Curve, Data, KEPT_DATA, Kept, Outcome, Progress, Result, Run, SUMMARY, Stored};
pub use folder::{Destination, Files};
use page::Page;
use serde_json::Value;
use smoothing::Rows;
pub use staging::abandon_runs;

/// The name of the report in a run's folder.
pub const REPORT: &str = "report.html";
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

/// Writes a run's folder, whole or not at all. The groups of a batch are fitted as it goes.
pub fn save(run: &Run, name: &str, destination: &Destination, progress: &dyn Progress) -> Result<Saved> {
    let page = destination.replace(|folder| write(run, name, folder, progress))?;
    Ok(Saved { report: destination.path().join(REPORT), text: page.terminal_text(), warnings: page.warnings })
}

/// Writes a curve as `curve.csv` has it.
pub fn write_curve(data: &Data, curve: &Curve, out: impl Write) -> io::Result<()> {
    Rows::curve(data, curve).write(out)
}

fn write(run: &Run, name: &str, folder: &Path, progress: &dyn Progress) -> io::Result<Page> {
    let start = Instant::now();
    progress.stage("writing", None);
    let (page, mut summary) = match &run.outcome {
        Outcome::Smoothing(smoothing) => smoothing::write(smoothing, folder)?,
        Outcome::Batch(batch) => batch::write(batch, folder, progress)?,
        Outcome::MeanVariance(lesson) => lessons::mean_variance(lesson, folder)?,
        Outcome::PriorDraws(lesson) => lessons::prior_draws(lesson, folder)?,
        Outcome::Sweep(sweep) => sweep::write(sweep, folder)?,
    };
    page.write(name, &run.config, folder)?;
    fs::write(folder.join(CONFIG), &run.config)?;
    if let Kept::Bytes(bytes) = &run.kept {
        fs::write(folder.join(KEPT_DATA), bytes)?;
    }
    if let Outcome::Smoothing(smoothing) = &run.outcome {
        let stored = smoothing.fit.ensemble().store(&run.config).map_err(io::Error::other)?;
        fs::write(folder.join(Stored::POSTERIOR), stored.posterior)?;
        fs::write(folder.join(Stored::DATA), stored.data)?;
        if let Kept::Columns = run.kept {
            Rows::kept(&smoothing.fit.data().given).write(File::create(folder.join(KEPT_DATA))?)?;
        }
        summary["seconds"]["write"] = start.elapsed().as_secs_f64().into();
    }
    summary["format"] = experiment::FORMAT.into();
    summary["files"] = folder::names(folder)?.into_iter().chain([SUMMARY.into()]).collect::<Value>();
    fs::write(folder.join(SUMMARY), serde_json::to_string_pretty(&summary)? + "\n")?;
    Ok(page)
}
