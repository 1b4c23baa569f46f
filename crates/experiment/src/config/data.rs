//! The `[data]` table.

use std::path::PathBuf;

use gp_inference::model::View;
use gp_inference::simulate::{FUNCTIONS, Simulation};
use tables::{Column, Decimal, Options, Order};

use super::entry::{Entry, Section};
use super::likelihood::read_family;
use crate::{Registry, Result};

/// The most rows that can be simulated.
const MAX_SIMULATED: usize = 100_000_000;
/// Enough to show the test functions, and few enough to leave them uncertain.
const USUAL_SIMULATED: usize = 100;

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
    pub by: Option<Column>,
}

/// The keys that also apply to columns from a caller.
const VIEW_KEYS: [&str; 8] =
    ["log_x", "log_y", "exclude", "exposure", "trials", "decimal", "missing", "dates"];
const FILE_KEYS: [&str; 8] = ["file", "x", "y", "err", "by", "sheet", "skip", "encoding"];

/// How a table's cells are read.
pub(super) fn read_options(section: &Section) -> Result<Options> {
    let decimal = |entry: &Entry| entry.choice([(".", Decimal::Point), (",", Decimal::Comma)]);
    let dates =
        |entry: &Entry| entry.choice([("day-first", Order::DayFirst), ("month-first", Order::MonthFirst)]);
    let word = |entry: &Entry| match entry.value.as_str() {
        Some(word) => Ok(word.to_string()),
        None => entry.number().map(|number| number.to_string()),
    };
    let encoding = |entry: &Entry| {
        tables::encoding(entry.text()?).ok_or_else(|| entry.expected("an encoding, such as \"windows-1252\""))
    };
    Ok(Options {
        dates: section.read("dates", dates)?,
        skip: section.read("skip", |entry| entry.count(0, u32::MAX as usize))?.unwrap_or(0),
        sheet: section.read("sheet", Entry::text)?.map(String::from),
        decimal: section.read("decimal", decimal)?,
        missing: section.read("missing", |entry| entry.each_or_none(word))?.unwrap_or_default(),
        encoding: section.read("encoding", encoding)?,
        ..Options::default()
    })
}

pub(super) fn read_view(section: &Section) -> Result<View> {
    let ranges = |entry: &Entry| match entry.value.get(0) {
        Some(first) if !first.is_array() => entry.range(Entry::position).map(|range| vec![range]),
        _ => entry.each_or_none(|range| range.range(Entry::position)),
    };
    Ok(View {
        log_x: section.read("log_x", Entry::boolean)?.unwrap_or(false),
        log_y: section.read("log_y", Entry::boolean)?.unwrap_or(false),
        exclude: section.read("exclude", ranges)?.unwrap_or_default(),
    })
}

impl DataConfig {
    pub fn read(section: Section, registry: &Registry) -> Result<Self> {
        let section = section.allow(&[&FILE_KEYS[..], &VIEW_KEYS, &["simulate"]].concat())?;
        if let (None, Some(entry)) = (section.get("file"), FILE_KEYS.iter().find_map(|key| section.get(key)))
        {
            return Err(entry.fault("it describes a file, and there is no `data.file`"));
        }
        match section.one_of(&["file", "simulate"])? {
            None => Ok(Self::Supplied),
            Some(("simulate", entry)) => read_simulation(&entry, registry).map(Self::Simulate),
            Some((_, file)) => Ok(Self::File(FileConfig {
                path: section.source.path(file.text()?),
                x: section.read("x", |entry| entry.each(Entry::column))?,
                y: section.read("y", Entry::column)?,
                err: section.read("err", Entry::column)?,
                by: section.read("by", Entry::column)?,
            })),
        }
    }
}

fn read_simulation(entry: &Entry, registry: &Registry) -> Result<Simulation> {
    let section = entry.section()?.allow(&["function", "n", "noise", "seed", "error_bars", "likelihood"])?;
    let noise = |entry: &Entry| match entry.number()? {
        noise @ 0.0..1e100 => Ok(noise),
        _ => Err(entry.expected("zero or more")),
    };
    Ok(Simulation {
        shape: section.require("function")?.choice(FUNCTIONS)?,
        count: section.read("n", |entry| entry.count(2, MAX_SIMULATED))?.unwrap_or(USUAL_SIMULATED),
        noise: section.read("noise", noise)?,
        seed: section.read("seed", Entry::seed)?.unwrap_or(0),
        family: section.read("likelihood", |entry| read_family(entry, registry))?,
        error_bars: section.read("error_bars", Entry::boolean)?,
    })
}
