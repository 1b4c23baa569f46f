//! The `[data]` table.

use std::path::PathBuf;

use tables::{Column, Decimal, Options};

use super::{Entry, Section};
use crate::Result;
use crate::data::{FUNCTIONS, Shape};

/// The most rows that can be simulated.
const MAX_SIMULATED: usize = 100_000_000;

#[derive(Clone, Debug)]
pub(crate) enum DataConfig {
    File(FileConfig),
    Simulate(Simulation),
    /// The caller passes the columns.
    Supplied,
}

#[derive(Clone, Debug)]
pub(crate) struct FileConfig {
    pub path: PathBuf,
    pub x: Option<Vec<Column>>,
    pub y: Option<Column>,
    pub err: Option<Column>,
    pub options: Options,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Simulation {
    pub shape: Shape,
    pub count: usize,
    pub noise: Option<f64>,
    pub seed: u64,
    /// Whether the noise is passed on as known error bars.
    pub error_bars: Option<bool>,
}

impl DataConfig {
    pub fn read(section: Section) -> Result<Self> {
        let section = section.allow(&["file", "x", "y", "err", "decimal", "missing", "simulate"])?;
        match section.one_of(&["file", "simulate"])? {
            None => Ok(Self::Supplied),
            Some(("simulate", entry)) => {
                if let Some((_, other)) = section.entries().find(|(name, _)| *name != "simulate") {
                    return Err(other.fault("it describes a file, and these data are simulated"));
                }
                Simulation::read(&entry).map(Self::Simulate)
            }
            Some((_, file)) => {
                let decimal = |entry: &Entry| entry.choice([(".", Decimal::Point), (",", Decimal::Comma)]);
                let word = |entry: &Entry| match entry.value.as_str() {
                    Some(word) => Ok(word.to_string()),
                    None => entry.number().map(|number| number.to_string()),
                };
                Ok(Self::File(FileConfig {
                    path: section.source.path(file.text()?),
                    x: section.read("x", |entry| entry.each(Entry::column))?,
                    y: section.read("y", Entry::column)?,
                    err: section.read("err", Entry::column)?,
                    options: Options {
                        decimal: section.read("decimal", decimal)?,
                        missing: section.read("missing", |entry| entry.each(word))?.unwrap_or_default(),
                    },
                }))
            }
        }
    }
}

impl Simulation {
    fn read(entry: &Entry) -> Result<Self> {
        let section = entry.section()?.allow(&["function", "n", "noise", "seed", "error_bars"])?;
        let noise = |entry: &Entry| match entry.number()? {
            noise @ 0.0..1e100 => Ok(noise),
            _ => Err(entry.expected("zero or more")),
        };
        Ok(Self {
            shape: section.require("function")?.choice(FUNCTIONS)?,
            count: section.read("n", |entry| entry.count(2, MAX_SIMULATED))?.unwrap_or(100),
            noise: section.read("noise", noise)?,
            seed: section.read("seed", Entry::seed)?.unwrap_or(0),
            error_bars: section.read("error_bars", Entry::boolean)?,
        })
    }
}
