//! Dates and times as text.

use jiff::civil::Date;

use crate::time::{self, DAY, MICROSECOND, Moment, SECOND, civil, written};

/// The nearest count since 1970.
fn microseconds(days: f64) -> Option<i128> {
    let fraction = (days.fract() * (DAY / MICROSECOND) as f64).round();
    days.is_finite().then(|| i128::from(days as i32) * (DAY / MICROSECOND) + fraction as i128)
}

/// The nanoseconds since 1970, if the days are a multiple of `step` but for their rounding.
fn on_step(days: f64, step: i128) -> Option<i128> {
    /// What arithmetic on present-day dates may lose.
    const LEAST_SLACK: i128 = 5 * MICROSECOND;
    let slack = ((2.0 * f64::EPSILON * days.abs() * DAY as f64) as i128).clamp(LEAST_SLACK, SECOND);
    let late = microseconds(days)? * MICROSECOND + slack;
    let excess = late.rem_euclid(step);
    (excess <= 2 * slack).then_some(late - excess)
}

/// One format for a whole column, no finer than its values need: `2020-01-01` or `2020-01-01 10:00:00`.
#[derive(Clone, Copy, Debug)]
pub struct DateFormat {
    clock: &'static str,
    is_utc: bool,
}

impl DateFormat {
    const DAYS: &str = "";
    const SECONDS: &str = " %T";
    const MICROSECONDS: &str = " %T%.6f";

    /// The format for these days since 1970. Times in UTC always have a time of day, and `+00:00`.
    pub fn of(values: impl Iterator<Item = f64> + Clone, is_utc: bool) -> Self {
        let are_on = |step| values.clone().all(|days| !days.is_finite() || on_step(days, step).is_some());
        let clock = if !is_utc && are_on(DAY) {
            Self::DAYS
        } else if are_on(SECOND) {
            Self::SECONDS
        } else {
            Self::MICROSECONDS
        };
        Self { clock, is_utc }
    }

    /// Days beyond the calendar's range stay a number.
    pub fn text(self, days: f64) -> String {
        let whole_second = on_step(days, SECOND).filter(|_| self.clock != Self::MICROSECONDS);
        whole_second
            .or_else(|| Some(microseconds(days)? * MICROSECOND))
            .and_then(|nanoseconds| written(nanoseconds, self.clock, self.is_utc))
            .unwrap_or_else(|| days.to_string())
    }
}

/// Up to about `most` round dates between two, each with its label.
pub fn date_ticks(from: f64, to: f64, most: usize) -> Vec<(f64, String)> {
    const SECONDS: [f64; 17] = [
        1., 5., 15., 30., 60., 300., 900., 1800., 3600., 10800., 21600., 43200., 86400., 172800., 345600.,
        604800., 1209600.,
    ];
    const MONTHS: [i32; 14] = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 24000];
    let wanted = (to - from) / most as f64;
    let label = |days: f64, format| {
        Some((days, civil(microseconds(days + 1e-9)? * MICROSECOND)?.strftime(format).to_string()))
    };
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
        let date = Date::new(month.div_euclid(12) as i16, month.rem_euclid(12) as i8 + 1, 1).ok()?;
        Some(time::days(Moment::local(date.into()).nanoseconds))
    };
    let months = (month(from) - 1..=month(to) + 1).filter(|month| month % step == 0);
    months.filter_map(|month| label(first_day(month)?, if step < 12 { "%Y-%m" } else { "%Y" })).collect()
}
