//! Exact times, counted in nanoseconds.

use jiff::SignedDuration;
use jiff::civil::DateTime;

/// A microsecond, in nanoseconds.
pub const MICROSECOND: i128 = 1000;
/// A second, in nanoseconds.
pub const SECOND: i128 = 1_000_000 * MICROSECOND;
/// A minute, in nanoseconds.
pub const MINUTE: i128 = 60 * SECOND;
/// An hour, in nanoseconds.
pub const HOUR: i128 = 60 * MINUTE;
/// A day, in nanoseconds.
pub const DAY: i128 = 24 * HOUR;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The mark of UTC that pandas writes. R's `as.POSIXct` reads the time before it.
const UTC: &str = "+00:00";

pub(crate) fn civil(nanoseconds: i128) -> Option<DateTime> {
    let seconds = i64::try_from(nanoseconds / SECOND).ok()?;
    EPOCH.checked_add(SignedDuration::new(seconds, (nanoseconds % SECOND) as i32)).ok()
}

/// The days in so many nanoseconds. Whole microseconds are divided on their own, which rounds them only once.
pub fn days(nanoseconds: i128) -> f64 {
    let microseconds = nanoseconds / MICROSECOND;
    let rest = (nanoseconds - microseconds * MICROSECOND) as i64;
    microseconds as f64 / (DAY / MICROSECOND) as f64 + rest as f64 / DAY as f64
}

/// So many calendar months after a date, both in days since 1970. The end of a month leads to the end of another.
pub fn months_after(date: f64, months: i64) -> Option<f64> {
    let start = civil((date * (DAY / SECOND) as f64).round() as i128 * SECOND)?;
    let later = start.checked_add(jiff::Span::new().try_months(months).ok()?).ok()?;
    Some(days(
        Moment::local(if start == start.last_of_month() { later.last_of_month() } else { later }).nanoseconds,
    ))
}

/// The date, and then the time in `clock`'s format.
pub(crate) fn written(nanoseconds: i128, clock: &str, is_utc: bool) -> Option<String> {
    let moment = civil(nanoseconds)?;
    let sign = if moment.year() < 0 { "-" } else { "" };
    let zone = if is_utc { UTC } else { "" };
    Some(format!(
        "{sign}{:04}{}{}{zone}",
        moment.year().abs(),
        moment.strftime("-%m-%d"),
        moment.strftime(clock)
    ))
}

/// A date and time. One that had a time zone is counted in UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Since 1970.
    pub nanoseconds: i128,
    /// Whether it had a time zone.
    pub is_utc: bool,
}

impl Moment {
    /// A date and time without a zone.
    pub fn local(moment: DateTime) -> Self {
        Self { nanoseconds: moment.duration_since(EPOCH).as_nanos(), is_utc: false }
    }

    /// With its time of day, to the nanosecond. `None` beyond the calendar's range.
    pub fn full_text(self) -> Option<String> {
        written(self.nanoseconds, " %T%.f", self.is_utc)
    }

    /// Without a time of day that says nothing.
    pub fn text(self) -> String {
        let is_date = self.nanoseconds % DAY == 0 && !self.is_utc;
        let text = if is_date { written(self.nanoseconds, "", false) } else { self.full_text() };
        text.unwrap_or_else(|| format!("{} ns since 1970", self.nanoseconds))
    }
}
