//! Observations as they were given.

use serde::{Deserialize, Serialize};

/// A named column of numbers, with NaN for a missing value.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Series {
    /// Its header.
    pub name: String,
    /// A value for each row.
    #[serde(skip)]
    pub values: Vec<f64>,
    /// Whether the values are days since 1970.
    pub is_date: bool,
}

impl Series {
    /// Names the values.
    pub fn new(name: &str, values: impl Into<Vec<f64>>) -> Self {
        Self { name: name.into(), values: values.into(), is_date: false }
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
    /// Covariates and groups, which the config finds by name. Rows with equal values form a group.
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

    pub(crate) fn all_mut(&mut self) -> impl Iterator<Item = &mut Series> {
        self.x.iter_mut().chain([&mut self.y]).chain(&mut self.err).chain(&mut self.others)
    }

    /// These rows of every column.
    pub(crate) fn select(&self, rows: &[u32]) -> Self {
        let select = |series: &Series| Series {
            name: series.name.clone(),
            values: rows.iter().map(|&row| series.values[row as usize]).collect(),
            is_date: series.is_date,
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
