//! Columns that a caller holds in memory.

use series::time::Moment;

use crate::field::Field;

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

impl Cell {
    pub(crate) fn field(&self) -> Field<'_> {
        match *self {
            Self::Empty => Field::EMPTY,
            Self::Number(value) => Field::number(value),
            Self::Integer(value) => Field::Integer(value),
            Self::Boolean(value) => Field::Boolean(value),
            Self::Text(ref text) => Field::Text(text.trim().into()),
            Self::Moment { nanoseconds, is_utc } => Field::Moment(Moment { nanoseconds, is_utc }),
            Self::Elapsed { nanoseconds } => Field::Elapsed(nanoseconds),
        }
    }
}

impl Cells {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Moments { ticks, .. } => ticks.len(),
            Self::Mixed(cells) => cells.len(),
        }
    }

    pub(crate) fn field(&self, row: usize) -> Field<'_> {
        match *self {
            Self::Numbers(ref values) => Field::number(values[row]),
            Self::Moments { ref ticks, nanoseconds_per_tick, is_utc } => match ticks[row] {
                i64::MIN => Field::EMPTY,
                tick => Field::Moment(Moment {
                    nanoseconds: i128::from(tick) * i128::from(nanoseconds_per_tick),
                    is_utc,
                }),
            },
            Self::Mixed(ref cells) => cells[row].field(),
        }
    }
}
