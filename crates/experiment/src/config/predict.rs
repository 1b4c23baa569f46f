//! The `[predict]` table.

use std::path::PathBuf;

use super::{Axis, Entry, Section};
use crate::Result;

/// The most points to predict at.
pub(crate) const MAX_TARGETS: usize = 1_000_000;
const MAX_DRAWS: usize = 100_000;

#[derive(Clone, Debug)]
pub(crate) enum TargetConfig {
    Default,
    Grid(Vec<Axis>),
    File(PathBuf),
    At(Vec<Vec<f64>>),
}

#[derive(Clone, Debug)]
pub(crate) struct Predict {
    pub targets: TargetConfig,
    pub draws: usize,
}

impl Predict {
    pub fn read(section: Section) -> Result<Self> {
        let section = section.allow(&["grid", "file", "at", "draws"])?;
        let targets = match section.one_of(&["grid", "file", "at"])? {
            None => TargetConfig::Default,
            Some(("grid", entry)) => TargetConfig::Grid(Axis::read_grid(&entry, MAX_TARGETS)?),
            Some(("file", entry)) => TargetConfig::File(section.source.path(entry.text()?)),
            Some((_, entry)) => TargetConfig::At(entry.each(|point| point.each(Entry::number))?),
        };
        Ok(Self { targets, draws: section.read("draws", |entry| entry.count(0, MAX_DRAWS))?.unwrap_or(8) })
    }
}
