//! The observations that a config names, checked and ready to fit.

mod file;
mod functions;
mod simulate;

use std::sync::Arc;

pub(crate) use file::{read_file, read_points, read_table};
pub(crate) use functions::{FUNCTIONS, Shape};
use gp_posterior::Dataset;
use kernels::MAX_INPUTS;
pub use simulate::Truth;

use crate::config::DataConfig;
use crate::{Config, Error, Result};

/// Values beyond this, or spreads below its inverse, would overflow once squared and summed.
const LARGEST: f64 = 1e100;

/// A named column of numbers, with NaN for a missing value.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its header.
    pub name: String,
    /// A value for each row.
    pub values: Vec<f64>,
}

impl Series {
    /// Names the values.
    pub fn new(name: &str, values: impl Into<Vec<f64>>) -> Self {
        Self { name: name.into(), values: values.into() }
    }
}

/// Observations as they were given.
#[derive(Clone, Debug)]
pub struct Columns {
    /// At least one input.
    pub x: Vec<Series>,
    /// The observed values.
    pub y: Series,
    /// Their error bars, if known.
    pub err: Option<Series>,
}

/// Makes the error about a row of one of the [`Columns`], counted as inputs, y, err.
pub(crate) type Locate<'a> = &'a dyn Fn(usize, usize, &str) -> Error;

/// Checked observations.
#[derive(Clone, Debug)]
pub struct Data {
    /// The inputs' names.
    pub inputs: Vec<String>,
    /// The name of y.
    pub output: String,
    /// The rows that are fitted.
    pub dataset: Arc<Dataset>,
    /// How many rows were left out for a missing value.
    pub skipped: usize,
    /// The function that simulated data came from.
    pub truth: Option<Truth>,
}

impl Data {
    /// Checks columns that the caller holds.
    pub fn new(columns: Columns) -> Result<Self> {
        let names: Vec<String> = columns.all().map(|series| series.name.clone()).collect();
        let locate = |row, column: usize, problem: &str| {
            Error::Input(format!("`{}`, at index {row}: {problem}", names[column]))
        };
        Self::check(columns, "the data", &locate)
    }

    /// Reads or simulates the data of a config. `piped` is what a `file` of `-` holds.
    pub(crate) fn load(
        config: &Config,
        piped: Option<&[u8]>,
    ) -> Result<(Self, Vec<(&'static str, toml::Value)>)> {
        match &config.data {
            DataConfig::File(file) => file::load(file, &config.source, piped),
            DataConfig::Simulate(simulation) => {
                simulate::load(simulation, config).map(|data| (data, Vec::new()))
            }
            DataConfig::Supplied => Err(config.source.fault("data", "it needs the key `file` or `simulate`")),
        }
    }

    pub(crate) fn check(mut columns: Columns, name: &str, locate: Locate) -> Result<Self> {
        let (rows, inputs) = (columns.y.values.len(), columns.x.len());
        if !(1..=MAX_INPUTS).contains(&inputs) {
            return Err(Error::Input(format!(
                "{name}: there are {inputs} inputs, and a fit takes 1 to {MAX_INPUTS}"
            )));
        }
        if let Some(other) = columns.all().find(|series| series.values.len() != rows) {
            let (y, length) = (&columns.y.name, other.values.len());
            return Err(Error::Input(format!("`{}` has {length} values, and `{y}` has {rows}", other.name)));
        }
        let keep = columns.usable_rows(locate)?;
        let count = keep.iter().filter(|&&kept| kept).count();
        if count < 2 {
            let missing = if rows > count {
                format!(" ({} more have a missing value)", rows - count)
            } else {
                String::new()
            };
            let found = if count == 1 { "there is only one row" } else { "there are no rows" };
            return Err(Error::Input(format!("{name}: {found} to fit{missing}. A fit needs at least two")));
        }
        for series in columns.x.iter_mut().chain([&mut columns.y]).chain(&mut columns.err) {
            let mut kept = keep.iter();
            series.values.retain(|_| kept.next() == Some(&true));
        }
        let x: Vec<&[f64]> = columns.x.iter().map(|series| &series.values[..]).collect();
        let dataset = Dataset::new(&x, &columns.y.values, columns.err.as_ref().map(|err| &err.values[..]));
        let is_constant = dataset.y.iter().all(|&y| y == dataset.y[0]) && dataset.spread == 0.0;
        let mut spreads =
            dataset.spans.iter().zip(&columns.x).filter(|(span, _)| **span > 0.0).collect::<Vec<_>>();
        spreads.extend((!is_constant).then_some((&dataset.spread, &columns.y)));
        if let Some((_, series)) = spreads.into_iter().find(|(spread, _)| **spread < LARGEST.recip()) {
            return Err(Error::Input(format!(
                "{name}: `{}` varies by under 1e-100. Change its unit",
                series.name
            )));
        }
        Ok(Self {
            inputs: columns.x.into_iter().map(|series| series.name).collect(),
            output: columns.y.name,
            dataset: Arc::new(dataset),
            skipped: rows - count,
            truth: None,
        })
    }
}

impl Columns {
    fn all(&self) -> impl Iterator<Item = &Series> {
        self.x.iter().chain([&self.y]).chain(&self.err)
    }

    /// Whether each row has every value.
    fn usable_rows(&self, locate: Locate) -> Result<Vec<bool>> {
        let mut keep = vec![true; self.y.values.len()];
        for series in self.all() {
            keep.iter_mut().zip(&series.values).for_each(|(kept, value)| *kept &= !value.is_nan());
        }
        for (column, series) in self.all().enumerate() {
            let least = if column > self.x.len() { 0.0 } else { -LARGEST };
            let is_bad = |(value, kept): (&f64, &bool)| *kept && !(least..=LARGEST).contains(value);
            if let Some(row) = series.values.iter().zip(&keep).position(is_bad) {
                let value = series.values[row];
                let problem = if value.abs() > LARGEST {
                    format!("{value:e} is beyond the limit of 1e100")
                } else {
                    format!("the error bar {value} is negative")
                };
                return Err(locate(row, column, &problem));
            }
        }
        Ok(keep)
    }
}
