//! Observations as they were given.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{DateFormat, Measure};

/// A named column of numbers, with NaN for a missing value.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Series {
    /// Its header.
    pub name: String,
    /// A value for each row.
    #[serde(skip)]
    pub values: Vec<f64>,
    /// What the values count.
    pub measure: Measure,
    /// The names of its groups, if the values are indices of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Arc<[String]>>,
}

impl Series {
    /// Names the values.
    pub fn new(name: &str, values: impl Into<Vec<f64>>) -> Self {
        Self { name: name.into(), values: values.into(), ..Self::default() }
    }

    /// The same column with other values.
    pub fn with_values(&self, values: Vec<f64>) -> Self {
        Self { name: self.name.clone(), values, measure: self.measure, labels: self.labels.clone() }
    }

    /// Whether the values are days since 1970.
    pub fn is_date(&self) -> bool {
        self.measure.is_date()
    }

    /// Its name, with the unit that times were converted to in place of any other.
    pub fn title(&self) -> String {
        let bare = self.name.split(['(', '[']).next().unwrap_or_default().trim_end();
        self.measure.unit().map_or_else(|| self.name.clone(), |unit| format!("{bare} ({unit})"))
    }

    /// The format for some of its values, if they are dates.
    pub fn date_format(&self, values: &[f64]) -> Option<DateFormat> {
        let Measure::Date { is_utc } = self.measure else { return None };
        Some(DateFormat::of(values.iter().copied(), is_utc))
    }
}

/// The columns of a fit.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Columns {
    /// At least one input.
    pub x: Vec<Series>,
    /// The observed values.
    pub y: Series,
    /// Their error bars, if known.
    pub err: Option<Series>,
    /// Covariates and groups, which are found by name. Rows with equal values form a group.
    pub others: Vec<Series>,
}

impl Columns {
    /// One input `x` and the values `y`.
    pub fn xy(x: impl Into<Vec<f64>>, y: impl Into<Vec<f64>>) -> Self {
        Self { x: vec![Series::new("x", x)], y: Series::new("y", y), ..Self::default() }
    }

    /// The inputs, y, the error bars and the others.
    pub fn all(&self) -> impl Iterator<Item = &Series> {
        self.x.iter().chain([&self.y]).chain(&self.err).chain(&self.others)
    }

    /// The same columns as [`Self::all`], to be changed.
    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Series> {
        self.x.iter_mut().chain([&mut self.y]).chain(&mut self.err).chain(&mut self.others)
    }

    /// These rows of every column.
    pub fn select(&self, rows: &[u32]) -> Self {
        let select = |series: &Series| {
            series.with_values(rows.iter().map(|&row| series.values[row as usize]).collect())
        };
        let each = |list: &[Series]| list.iter().map(select).collect();
        Self {
            x: each(&self.x),
            y: select(&self.y),
            err: self.err.as_ref().map(select),
            others: each(&self.others),
        }
    }
}
