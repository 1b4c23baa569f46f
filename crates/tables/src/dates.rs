//! Dates and times as days since 1970, and back.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

const MICROSECONDS_A_DAY: f64 = 86_400e6;

/// How a date such as 03/04/2020 is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// 3 April.
    DayFirst,
    /// 4 March.
    MonthFirst,
}

/// A moment. One with a time zone is counted in UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    pub days: f64,
    pub has_zone: bool,
}

/// Formats that can be read in one way only. A dash stands for any separator.
const PLAIN: [&str; 12] = [
    "%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%Y-%b-%d", "%d-%b-%y", "%b-%Y", "%B-%Y",
    "%b-%y", "%Y-%b", "%Y-%m",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p"];

fn days(moment: Timestamp) -> f64 {
    moment.as_microsecond() as f64 / MICROSECONDS_A_DAY
}

fn local(moment: DateTime) -> Option<Moment> {
    Some(Moment { days: days(Offset::UTC.to_timestamp(moment).ok()?), has_zone: false })
}

/// ISO 8601, which includes 19580329.
fn iso(cell: &str) -> Option<Moment> {
    let has_zone = cell.get(10..).is_some_and(|time| time.contains(['Z', 'z', '+', '-']));
    if has_zone {
        Some(Moment { days: days(cell.parse().ok()?), has_zone })
    } else {
        local(cell.parse().ok()?)
    }
}

fn calendar_date(text: &str, order: Order) -> Option<Date> {
    let fields: Vec<&str> = text.split([' ', '-', '/', '.', ',']).filter(|field| !field.is_empty()).collect();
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

pub(crate) fn moment(cell: &str, order: Order) -> Option<Moment> {
    if let Some(name) = [" UTC", " GMT"].into_iter().find(|name| cell.ends_with(name)) {
        return moment(&cell[..cell.len() - name.len()], order)
            .map(|moment| Moment { has_zone: true, ..moment });
    }
    iso(cell).or_else(|| {
        let Some(colon) = cell.find(':') else { return local(calendar_date(cell, order)?.into()) };
        let (date, _) = cell[..colon].rsplit_once([' ', 'T'])?;
        let clock = cell[date.len() + 1..].replace([' ', '\u{202f}'], "");
        let time = TIMES.into_iter().find_map(|format| jiff::civil::Time::strptime(format, &clock).ok())?;
        local(calendar_date(date, order)?.to_datetime(time))
    })
}

/// The days since 1970 of a date that can be read in only one way.
pub fn parse_date(text: &str) -> Option<f64> {
    match [Order::DayFirst, Order::MonthFirst].map(|order| moment(text, order)) {
        [Some(a), Some(b)] if a != b => None,
        [a, b] => Some(a.or(b)?.days),
    }
}

fn civil(days: f64) -> Option<DateTime> {
    Some(
        Offset::UTC
            .to_datetime(Timestamp::from_microsecond((days * MICROSECONDS_A_DAY).round() as i64).ok()?),
    )
}

/// One ISO 8601 format for a whole column, no finer than its values need.
#[derive(Clone, Copy, Debug)]
pub struct DateFormat(&'static str);

impl DateFormat {
    /// The format for these days since 1970.
    pub fn of(values: impl Iterator<Item = f64> + Clone, _is_utc: bool) -> Self {
        let are_multiples = |unit: f64| {
            values.clone().all(|days| ((days * MICROSECONDS_A_DAY / 10.0).round() * 10.0) % unit == 0.0)
        };
        Self(if are_multiples(MICROSECONDS_A_DAY) {
            "%F"
        } else if are_multiples(1e6) {
            "%FT%T"
        } else {
            "%FT%T%.6f"
        })
    }

    /// Days beyond the calendar's range stay a number.
    pub fn text(self, days: f64) -> String {
        // A whole second may have been stored a microsecond early.
        let nudge = if self.0.ends_with('f') { 0.0 } else { 10.0 / MICROSECONDS_A_DAY };
        civil(days + nudge).map_or_else(|| days.to_string(), |moment| moment.strftime(self.0).to_string())
    }
}

/// Up to about `most` round dates between two, each with its label.
pub fn date_ticks(from: f64, to: f64, most: usize) -> Vec<(f64, String)> {
    const SECONDS: [f64; 17] = [
        1., 5., 15., 30., 60., 300., 900., 1800., 3600., 10800., 21600., 43200., 86400., 172800., 345600.,
        604800., 1209600.,
    ];
    const MONTHS: [i32; 14] = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 24000];
    let (wanted, label) = ((to - from) / most as f64, |days: f64, format| {
        Some((days, civil(days + 1e-9)?.strftime(format).to_string()))
    });
    if let Some(step) = SECONDS.into_iter().map(|seconds| seconds / 86400.0).find(|&step| step >= wanted) {
        let format = if step >= 1.0 {
            "%F"
        } else if step * 1440.0 >= 1.0 {
            "%F %H:%M"
        } else {
            "%F %T"
        };
        return ((from / step).ceil() as i64..=(to / step).floor() as i64)
            .filter_map(|k| label(k as f64 * step, format))
            .collect();
    }
    let step = MONTHS.into_iter().find(|&months| f64::from(months) * 30.44 >= wanted).unwrap_or(MONTHS[13]);
    let month = |days: f64| (days.clamp(-4e6, 2.9e6) / 30.436875) as i32 + 1970 * 12;
    let first_day = |month: i32| {
        local(Date::new(month.div_euclid(12) as i16, month.rem_euclid(12) as i8 + 1, 1).ok()?.into())
    };
    let months = (month(from) - 1..=month(to) + 1).filter(|month| month % step == 0);
    months.filter_map(|month| label(first_day(month)?.days, if step < 12 { "%Y-%m" } else { "%Y" })).collect()
}
