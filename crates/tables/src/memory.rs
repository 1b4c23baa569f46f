//! Columns that a caller holds in memory.

use crate::{Options, Table, TableError};

/// One value of a column in memory.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A missing value.
    Empty,
    /// A number. NaN is missing.
    Number(f64),
    /// A whole number, which stays exact as a label.
    Integer(i128),
    /// True or false.
    Boolean(bool),
    /// Text, which is read as a cell of a file is.
    Text(String),
    /// A date and time.
    Moment {
        /// Since 1970.
        nanoseconds: i128,
        /// Whether it had a zone.
        is_utc: bool,
    },
    /// A duration, or a time of day.
    Elapsed {
        /// Its length.
        nanoseconds: i128,
    },
}

/// A column in memory.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// Numbers. NaN is missing.
    Numbers(Vec<f64>),
    /// Dates and times, as NumPy holds them.
    Moments {
        /// Since 1970. `i64::MIN` is missing.
        ticks: Vec<i64>,
        /// The length of a tick.
        nanoseconds_per_tick: i64,
        /// Whether they had a zone.
        is_utc: bool,
    },
    /// Anything else.
    Mixed(Vec<Cell>),
}

impl Table {
    /// A table of named columns. Messages call it "the data".
    pub fn of_columns(columns: Vec<(String, Cells)>) -> Result<Self, TableError> {
        let moment = |at: i128, is_utc: bool| {
            let text = jiff::Timestamp::from_nanosecond(at).map(|at| at.to_string()).unwrap_or_default();
            if is_utc { text } else { text.replace('Z', "") }
        };
        let text = |cell: &Cell| match cell {
            Cell::Empty => "NA".into(),
            Cell::Number(value) => value.to_string(),
            Cell::Integer(value) => value.to_string(),
            Cell::Boolean(value) => u8::from(*value).to_string(),
            Cell::Text(text) => text.clone(),
            Cell::Moment { nanoseconds, is_utc } => moment(*nanoseconds, *is_utc),
            Cell::Elapsed { nanoseconds } => (*nanoseconds as f64 / 3600e9).to_string(),
        };
        let texts = |(name, cells): &(String, Cells)| {
            let cells: Vec<String> = match cells {
                Cells::Numbers(values) => values.iter().map(f64::to_string).collect(),
                Cells::Moments { ticks, nanoseconds_per_tick: tick, is_utc } => {
                    ticks.iter().map(|&at| moment(i128::from(at) * i128::from(*tick), *is_utc)).collect()
                }
                Cells::Mixed(cells) => cells.iter().map(text).collect(),
            };
            [vec![name.clone()], cells].concat()
        };
        let columns: Vec<Vec<String>> = columns.iter().map(texts).collect();
        let line =
            |row: usize| columns.iter().map(|cells| &*cells[row]).collect::<Vec<_>>().join("\t") + "\n";
        let rows = columns.iter().map(Vec::len).min().unwrap_or(0);
        Self::parse("the data", (0..rows).map(line).collect::<String>(), &Options::default())
    }
}
