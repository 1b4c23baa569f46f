//! A run's folder while it is being written.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use experiment::{Group, GroupSink, KEPT_DATA, Kept, Outcome, Result, Run, SUMMARY, Smoothing, Stored};
use serde_json::Value;

use crate::folder::{self, CONFIG, Destination, REPORT};
use crate::groups::{Digest, Groups};
use crate::page::Page;
use crate::smoothing::{self, Rows};
use crate::staging::Staging;
use crate::{batch, lessons, sweep};

/// A run that has been saved.
pub struct Saved {
    /// The path of the report.
    pub report: PathBuf,
    /// A short table and a sentence, for a terminal.
    pub text: String,
    /// What to beware of.
    pub warnings: Vec<String>,
}

/// A folder that is built aside. It takes a batch's groups as they come, and leaves no trace unless it is saved.
pub struct Draft<'a> {
    destination: &'a Destination,
    groups: Groups,
    /// It is made when the first file is written.
    staging: Option<Staging>,
}

impl GroupSink for Draft<'_> {
    type Digest = io::Result<Digest>;

    fn digest(&self, group: Group, smoothing: &Smoothing) -> Self::Digest {
        Digest::of(group, smoothing)
    }

    fn append(&mut self, digest: Self::Digest) -> Result<()> {
        let staging = self.take_staging()?;
        let folder = self.staging.insert(staging).files();
        digest
            .and_then(|digest| self.groups.append(digest, &folder))
            .map_err(|error| self.destination.failed(error))
    }
}

impl<'a> Draft<'a> {
    /// An empty one.
    pub fn new(destination: &'a Destination) -> Self {
        Self { destination, groups: Groups::default(), staging: None }
    }

    fn take_staging(&mut self) -> Result<Staging> {
        self.staging.take().map_or_else(|| self.destination.stage(), Ok)
    }

    /// Writes the run's files and puts the folder in place, whole or not at all. The report calls the run `name`.
    pub fn save(mut self, run: &Run, name: &str) -> Result<Saved> {
        let staging = self.take_staging()?;
        let page = self.destination.replace(staging, |folder| write(run, name, self.groups, folder))?;
        Ok(Saved {
            report: self.destination.path().join(REPORT),
            text: page.terminal_text(),
            warnings: page.warnings,
        })
    }
}

fn write(run: &Run, name: &str, groups: Groups, folder: &Path) -> io::Result<Page> {
    let start = Instant::now();
    let (page, mut summary) = match &run.outcome {
        Outcome::Smoothing(smoothing) => smoothing::write(smoothing, folder)?,
        Outcome::Batch(batch) => batch::write(batch, groups.finish()?, folder)?,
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
        let stored = Stored::of(smoothing.fit.ensemble(), &run.config).map_err(io::Error::other)?;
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
