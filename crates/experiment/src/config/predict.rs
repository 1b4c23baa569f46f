//! The `[predict]` table.

use std::path::PathBuf;

use gp_inference::model::Axis;

use super::axis;
use super::entry::{Entry, Section};
use crate::Result;

/// The most points to predict at.
pub(crate) const MAX_TARGETS: usize = gp_inference::MAX_NODES;
/// Each is a column of `draws.csv`, and this many give any probability to a few parts in a thousand.
pub(crate) const MAX_DRAWS: usize = 100_000;
/// Enough to show how curves may differ, and few enough to tell apart.
const USUAL_DRAWS: usize = 8;

#[derive(Clone, Debug)]
pub(crate) enum TargetConfig {
    Default,
    Grid(Vec<Axis>),
    File(PathBuf),
    At(Vec<Vec<f64>>),
    /// The data's own x, and this far beyond them.
    Forecast(f64),
}

#[derive(Clone, Debug)]
pub(crate) struct Predict {
    pub targets: TargetConfig,
    draws: Option<usize>,
    pub derivative: bool,
    pub integral: Option<(f64, f64)>,
    /// Whether to find maxima, and the range if it is not the data's.
    pub maximum: Option<Option<(f64, f64)>>,
    /// Whether it is one fit of many, which needs no figure of its own.
    pub is_brief: bool,
}

impl Predict {
    pub fn read(section: Section) -> Result<Self> {
        let section = section.allow(&[
            "grid",
            "file",
            "at",
            "forecast",
            "draws",
            "derivative",
            "integral",
            "maximum",
        ])?;
        let targets = match section.one_of(&["grid", "file", "at", "forecast"])? {
            None => TargetConfig::Default,
            Some(("grid", entry)) => TargetConfig::Grid(axis::read_grid(&entry, MAX_TARGETS)?),
            Some(("file", entry)) => TargetConfig::File(section.source.path(entry.text()?)),
            Some(("forecast", entry)) => match entry.length()? {
                length if length > 0.0 => TargetConfig::Forecast(length),
                _ => return Err(entry.expected("a length above zero")),
            },
            Some((_, entry)) => TargetConfig::At(entry.each(|point| point.each(Entry::position))?),
        };
        let maximum = |entry: &Entry| match entry.value.as_bool() {
            Some(is_wanted) => Ok(is_wanted.then_some(None)),
            None => entry.range(Entry::position).map(|range| Some(Some(range))),
        };
        Ok(Self {
            targets,
            draws: section.read("draws", |entry| entry.count(0, MAX_DRAWS))?,
            derivative: section.read("derivative", Entry::boolean)?.unwrap_or(false),
            integral: section.read("integral", |entry| entry.range(Entry::position))?,
            maximum: section.read("maximum", maximum)?.flatten(),
            is_brief: false,
        })
    }

    pub fn draws(&self) -> usize {
        self.draws.unwrap_or(if self.is_brief { 0 } else { USUAL_DRAWS })
    }
}
