//! What a column is asked for as, and what it gives.

use series::{Measure, Series};

use crate::Order;

/// What a column is wanted as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Numbers. Booleans from memory or a workbook are 1 and 0.
    Numbers,
    /// Numbers, dates or elapsed times, whichever it holds.
    NumbersOrTimes,
    /// New points for a fitted column, converted to its measure. Plain numbers serve as hours or seconds.
    Like(Measure),
    /// Numbers, or yes and no as 1 and 0.
    YesNo,
    /// Text that names a group. A typed whole number is its digits, and a missing typed cell is "".
    Labels,
}

/// A column that has been read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values {
    /// A number for each row, or NaN where it is missing. Labels are indices.
    pub numbers: Vec<f64>,
    /// What they count.
    pub measure: Measure,
    /// The order of day and month, if the dates showed it.
    pub order: Option<Order>,
    /// The distinct labels, in order of appearance.
    pub labels: Vec<String>,
}

impl Values {
    /// Names a column that was read as this kind.
    pub fn into_series(self, name: &str, kind: Kind) -> Series {
        let labels = (kind == Kind::Labels).then(|| self.labels.into());
        Series { name: name.into(), values: self.numbers, measure: self.measure, labels }
    }
}
