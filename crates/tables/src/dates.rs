//! Dates and times from text.

use std::borrow::Cow;

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use series::time::{Moment, SECOND, days};

use crate::cell::LONGEST_VALUE;

/// How a date such as 03/04/2020 is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// 3 April.
    DayFirst,
    /// 4 March.
    MonthFirst,
}

/// Formats that can be read in one way only. A dash stands for any separator.
const PLAIN: [&str; 12] = [
    "%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%Y-%b-%d", "%d-%b-%y", "%b-%Y", "%B-%Y",
    "%b-%y", "%Y-%b", "%Y-%m",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p"];

/// The parser wants six digits in a negative year, where people write four or fewer.
fn with_long_year(cell: &str) -> Cow<'_, str> {
    match cell.strip_prefix(['-', '\u{2212}']).and_then(|unsigned| unsigned.split_once('-')) {
        Some((year, rest)) => format!("-{year:0>6}-{rest}").into(),
        None => cell.into(),
    }
}

/// Whether a time names a zone but not its offset, which only that zone's laws could tell.
fn lacks_offset(pieces: &Pieces) -> bool {
    pieces.time_zone_annotation().is_some() && pieces.offset().is_none()
}

pub(crate) fn has_only_a_zone_name(cell: &str) -> bool {
    Pieces::parse(cell).is_ok_and(|pieces| lacks_offset(&pieces))
}

/// ISO 8601, which includes 19580329.
fn iso(cell: &str) -> Option<Moment> {
    let cell = with_long_year(cell);
    let pieces = Pieces::parse(&*cell).ok().filter(|pieces| !lacks_offset(pieces))?;
    let local = Moment::local(pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight())));
    Some(pieces.to_numeric_offset().map_or(local, |offset| Moment {
        nanoseconds: local.nanoseconds - i128::from(offset.seconds()) * SECOND,
        is_utc: true,
    }))
}

fn fields(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '-', '/', '.', ',']).filter(|field| !field.is_empty())
}

/// The month and the number of `Jan 10` or `10-Jan`, where the number could be a day or a year.
pub(crate) fn month_and_number(text: &str) -> Option<(i8, u8)> {
    let mut fields = fields(text);
    let (Some(first), Some(second), None) = (fields.next(), fields.next(), fields.next()) else {
        return None;
    };
    let (name, number) = if first.len() > 2 { (first, second) } else { (second, first) };
    let number = number.parse().ok().filter(|_| number.len() <= 2)?;
    let month =
        ["%b", "%B"].into_iter().find_map(|format| BrokenDownTime::parse(format, name).ok()?.month())?;
    Some((month, number))
}

/// Whether the number beside a month's name could be one of its days.
pub(crate) fn could_be_a_day(number: u8) -> bool {
    (1..=31).contains(&number)
}

fn calendar_date(text: &str, order: Order) -> Option<Date> {
    let fields: Vec<&str> = fields(text).collect();
    // A year's minus sign must not pass for a separator.
    let is_sign = |(at, _)| {
        (at == 0 || text[..at].ends_with([' ', '-', '/'])) && text[at + 1..].starts_with(char::is_numeric)
    };
    if text.match_indices('-').any(is_sign) {
        return None;
    }
    // Only countries that put the day first write dots, and 1.2.3 or 2020.5 is no date.
    let has_dots = text.contains('.') && !text.contains(char::is_alphabetic);
    if has_dots && fields.len() != 3 {
        return None;
    }
    let numeric = if order == Order::DayFirst || has_dots {
        ["%d-%m-%Y", "%d-%m-%y"]
    } else {
        ["%m-%d-%Y", "%m-%d-%y"]
    };
    let has_whole_year = |format: &&str| {
        let digits = |(part, field): (&str, &&str)| {
            (part != "%Y" || field.len() == 4) && (part != "%y" || field.len() == 2)
        };
        format.split('-').count() == fields.len() && format.split('-').zip(&fields).all(digits)
    };
    // 19-01-02 could as well have the year first.
    let numeric = &numeric[..if text.contains('-') { 1 } else { 2 }];
    PLAIN.into_iter().chain(numeric.iter().copied()).chain(["%m-%Y"]).filter(has_whole_year).find_map(
        |format| {
            let parts = BrokenDownTime::parse(format, fields.join("-")).ok()?;
            Date::new(parts.year()?, parts.month()?, parts.day().unwrap_or(1)).ok()
        },
    )
}

/// `10:30`, `10:30:15.5` or `1:29 PM`.
pub(crate) fn time_of_day(text: &str) -> Option<Time> {
    let clock = text.replace([' ', '\u{202f}'], "");
    TIMES.into_iter().find_map(|format| Time::strptime(format, &clock).ok())
}

/// Takes `Jan-10` as January 2010. Whether it may be is for the whole column to show.
pub(crate) fn moment(cell: &str, order: Order) -> Option<Moment> {
    if cell.len() > LONGEST_VALUE {
        return None;
    }
    if let Some(time) = [" UTC", " GMT", "[UTC]"].into_iter().find_map(|name| cell.strip_suffix(name)) {
        return moment(time, order).map(|moment| Moment { is_utc: true, ..moment });
    }
    iso(cell).or_else(|| {
        let Some(colon) = cell.find(':') else {
            return Some(Moment::local(calendar_date(cell, order)?.into()));
        };
        // Before a time of day, `Jan 10` is a day without its year.
        let (date, _) =
            cell[..colon].rsplit_once([' ', 'T']).filter(|(date, _)| month_and_number(date).is_none())?;
        let time = time_of_day(&cell[date.len() + 1..])?;
        Some(Moment::local(calendar_date(date, order)?.to_datetime(time)))
    })
}

/// The moment with the day first, and with the month first.
pub(crate) fn readings(cell: &str) -> [Option<Moment>; 2] {
    [Order::DayFirst, Order::MonthFirst].map(|order| moment(cell, order))
}

pub(crate) fn is_date(cell: &str) -> bool {
    cell.contains(|mark: char| mark.is_ascii_digit()) && readings(cell) != [None, None]
}

/// Such as 19580329.
pub(crate) fn is_compact(cell: &str) -> bool {
    cell.len() == "YYYYMMDD".len() && cell.bytes().all(|byte| byte.is_ascii_digit()) && iso(cell).is_some()
}

/// The days since 1970 of a date that can be read in only one way.
pub fn parse_date(text: &str) -> Option<f64> {
    match readings(text) {
        _ if month_and_number(text).is_some_and(|(_, number)| could_be_a_day(number)) => None,
        [Some(a), Some(b)] if a != b => None,
        [a, b] => Some(days(a.or(b)?.nanoseconds)),
    }
}
