//! The times of a forecast, which carry on the data's own calendar.

use series::time::{self, DAY, MICROSECOND};

use crate::quantile::median;
use crate::{Error, Result};

/// The mean length of a month in days, and how far a whole number of months may lie from so many of those.
const MONTH: (f64, f64) = (365.25 / 12.0, 2.5);
/// A weekday that so many days of data lack is taken to be closed.
const THREE_WEEKS: f64 = 21.0;

/// The usual step between ascending `x`, carried on for `length` beyond them, in at most `most` steps. For dates,
/// months count as equal steps, and weekdays that the data never have are left out.
pub(super) fn ahead(x: &[f64], is_date: bool, length: f64, most: usize) -> Result<Vec<f64>> {
    let last = x[x.len() - 1];
    let mut gaps: Vec<f64> = x.array_windows().map(|[a, b]| b - a).collect();
    let step = if gaps.is_empty() { length } else { median(&mut gaps) };
    let months = (step / MONTH.0).round();
    let is_monthly = is_date && months > 0.0 && (step - months * MONTH.0).abs() < MONTH.1 && step != 28.0;
    let count = (length / if is_monthly { months * MONTH.0 } else { step }).round().max(1.0);
    if count > most as f64 {
        return Err(Error::at("predict.forecast", format!("it may reach up to {most} of the data's steps")));
    }
    let steps = 1..=count as i64;
    if is_monthly {
        return Ok(steps.map_while(|k| time::months_after(last, k * months as i64)).collect());
    } else if !is_date {
        return Ok(steps.map(|k| last + k as f64 * step).collect());
    }
    let weekday = |days: f64| days.floor().rem_euclid(7.0) as usize;
    let mut is_open = [step > 1.0 || last - x[0] < THREE_WEEKS; 7];
    x.iter().for_each(|&days| is_open[weekday(days)] = true);
    let times = steps.map(|k| time::days(nanoseconds(last) + i128::from(k) * nanoseconds(step)));
    Ok(times.filter(|&days| is_open[weekday(days)]).collect())
}

/// Days hold a time to about a microsecond, and that error would add up. So one so near a whole millisecond is that.
fn nanoseconds(days: f64) -> i128 {
    const MILLISECOND: i128 = 1000 * MICROSECOND;
    let exact = (days * DAY as f64).round() as i128;
    let whole = (exact + MILLISECOND / 2).div_euclid(MILLISECOND) * MILLISECOND;
    if whole != 0 && (whole - exact).abs() < 2 * MICROSECOND { whole } else { exact }
}
