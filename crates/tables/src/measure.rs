//! What a column's numbers count.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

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
            Self::Seconds { since, .. } => {
                Some(format!("seconds since {}", Timestamp::new(since.0, since.1).ok()?.strftime("%F %T%.f")))
            }
        }
    }
}
