//! What the text of one cell means.

use crate::dates::{self, Order};

/// The mark between a number's whole part and its fraction. The other mark may group thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

const MISSING: [&str; 12] =
    ["", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "nat", "null", "none", "-", "--"];

pub(crate) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)) || cell.bytes().all(|byte| byte == b'*')
}

/// A finite number written with this mark.
pub(crate) fn number(cell: &str, decimal: Decimal) -> Option<f64> {
    let plain =
        (decimal == Decimal::Point || !cell.contains('.')).then(|| cell.parse::<f64>().ok()).flatten();
    plain.or_else(|| typeset_number(cell, decimal)).filter(|value| value.is_finite())
}

/// A number with grouped thousands, a decimal comma, a true minus sign or a Fortran exponent.
fn typeset_number(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let cell = cell.replace('\u{2212}', "-").replace(['D', 'd'], "e");
    let (whole, fraction) = cell.split_once(mark).unwrap_or((&cell, ""));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']).collect();
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups[0].trim_start_matches(['-', '+']);
    let well_grouped = groups.len() == 1
        || ((1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3 && is_digits(group)));
    let point = if fraction.is_empty() { "" } else { "." };
    (well_grouped && !cell.ends_with(mark))
        .then(|| [&groups.concat(), point, fraction].concat().parse().ok())?
}

pub(crate) fn is_number(cell: &str) -> bool {
    number(cell, Decimal::Point).or_else(|| number(cell, Decimal::Comma)).is_some()
}

pub(crate) fn is_date(cell: &str) -> bool {
    [Order::DayFirst, Order::MonthFirst].into_iter().any(|order| dates::moment(cell, order).is_some())
}

pub(crate) fn is_value(cell: &str) -> bool {
    is_number(cell) || cell.len() < 50 && cell.contains(|mark: char| mark.is_ascii_digit()) && is_date(cell)
}

/// The one mark with which the cell is a number.
pub(crate) fn implied_decimal(cell: &str) -> Option<Decimal> {
    match (number(cell, Decimal::Point), number(cell, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}
