//! What a column's numbers count.

use serde::{Deserialize, Serialize};

use crate::time::{self, HOUR, Moment, SECOND};

/// What a column's numbers count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Whatever the user measured.
    #[default]
    Number,
    /// Days since 1970.
    Date {
        /// Whether the times had a zone.
        is_utc: bool,
    },
    /// Elapsed time, in hours.
    Hours,
    /// Seconds since a moment, for times too close together to be told apart in days.
    Seconds {
        /// The moment's Unix second and nanosecond.
        since: (i64, i32),
        /// Whether the times had a zone.
        is_utc: bool,
    },
}

impl Measure {
    /// Whether the numbers are days since 1970.
    pub fn is_date(self) -> bool {
        matches!(self, Self::Date { .. })
    }

    /// The unit to state beside the numbers, where they have one that the user did not choose.
    pub fn unit(self) -> Option<String> {
        match self {
            Self::Number | Self::Date { .. } => None,
            Self::Hours => Some("hours".into()),
            Self::Seconds { since, is_utc } => {
                let start = Moment { nanoseconds: since_1970(since), is_utc };
                Some(format!("seconds since {}", start.full_text().unwrap_or_else(|| start.text())))
            }
        }
    }

    /// Seconds since the moment that is so many nanoseconds after 1970.
    pub fn seconds_since(nanoseconds: i128, is_utc: bool) -> Self {
        let since = (nanoseconds.div_euclid(SECOND) as i64, nanoseconds.rem_euclid(SECOND) as i32);
        Self::Seconds { since, is_utc }
    }

    /// The number for a moment since 1970, or for an elapsed time.
    pub fn count(self, nanoseconds: i128) -> f64 {
        match self {
            Self::Number => nanoseconds as f64,
            Self::Date { .. } => time::days(nanoseconds),
            Self::Hours => nanoseconds as f64 / HOUR as f64,
            Self::Seconds { since, .. } => (nanoseconds - since_1970(since)) as f64 / SECOND as f64,
        }
    }
}

fn since_1970((second, nanosecond): (i64, i32)) -> i128 {
    i128::from(second) * SECOND + i128::from(nanosecond)
}
