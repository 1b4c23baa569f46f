//! Elapsed times and clock times from text.

use jiff::SignedDuration;
use jiff::civil::Time;
use series::time::{DAY, HOUR, MINUTE, SECOND};

use crate::cell::LONGEST_VALUE;
use crate::dates;
use crate::words::words;

/// What the two parts of `15:30` count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Parts {
    HoursAndMinutes,
    MinutesAndSeconds,
}

impl Parts {
    /// What a header such as `time (h:mm)` or `t [min]` says.
    pub fn named_in(header: &str) -> Option<Self> {
        let words = words(header);
        let says = |pattern: &str, units: &[&str]| {
            words.concat().contains(pattern) || words.iter().any(|word| units.contains(&&**word))
        };
        if says("hmm", &["h", "hh", "hr", "hrs", "hour", "hours", "clock", "ut", "utc"]) {
            Some(Self::HoursAndMinutes)
        } else {
            says("mss", &["min", "mins", "minute", "minutes"]).then_some(Self::MinutesAndSeconds)
        }
    }
}

fn whole(digits: &str) -> Option<i128> {
    digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+')).map(i128::from)
}

/// Minutes of an hour, or seconds of a minute.
fn sixtieths(digits: &str) -> Option<i128> {
    whole(digits).filter(|&count| digits.len() == 2 && count < 60)
}

fn seconds(text: &str) -> Option<i128> {
    const DIGITS: usize = SECOND.ilog10() as usize;
    let (count, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let is_digits = fraction.bytes().all(|byte| byte.is_ascii_digit());
    let fraction = is_digits.then(|| &fraction[..fraction.len().min(DIGITS)])?;
    Some(sixtieths(count)? * SECOND + whole(fraction)? * 10_i128.pow((DIGITS - fraction.len()) as u32))
}

fn signed(text: &str, unsigned: impl Fn(&str) -> Option<i128>) -> Option<i128> {
    match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => Some(-unsigned(rest)?),
        None => unsigned(text.strip_prefix('+').unwrap_or(text)),
    }
}

fn clock(text: &str, parts: Option<Parts>) -> Option<i128> {
    let (first, rest) = text.split_once(':')?;
    let first = whole(first)?;
    match rest.split_once(':') {
        Some((minutes, rest)) => Some(first * HOUR + sixtieths(minutes)? * MINUTE + seconds(rest)?),
        // Only seconds are written with a fraction.
        None if rest.contains(['.', ',']) || parts? == Parts::MinutesAndSeconds => {
            Some(first * MINUTE + seconds(rest)?)
        }
        None => Some(first * HOUR + sixtieths(rest)? * MINUTE),
    }
}

/// `24:15:00`, `1 day, 0:15:00`, `0 days 00:15:00`, `1:29 PM` or `PT8H30M`. `15:30` needs its `parts`.
pub(crate) fn nanoseconds(cell: &str, parts: Option<Parts>) -> Option<i128> {
    if cell.len() > LONGEST_VALUE {
        None
    } else if cell.trim_start_matches('-').starts_with("PT") {
        cell.parse().ok().map(|length: SignedDuration| length.as_nanos())
    } else if cell.ends_with(['M', 'm']) {
        Some(dates::time_of_day(cell)?.duration_since(Time::midnight()).as_nanos())
    } else if let Some((days, rest)) = cell.split_once(" day") {
        let rest = match rest.trim_start_matches(['s', ',', ' ']) {
            "" => 0,
            rest => signed(rest, |rest| clock(rest, Some(Parts::HoursAndMinutes)))?,
        };
        Some(signed(days, whole)? * DAY + rest)
    } else {
        signed(cell, |cell| clock(cell, parts))
    }
}

pub(crate) fn is_elapsed(cell: &str) -> bool {
    nanoseconds(cell, Some(Parts::HoursAndMinutes)).is_some()
}

/// As `24:15:00`.
pub(crate) fn text(nanoseconds: i128) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let length = nanoseconds.saturating_abs();
    let fraction = format!(".{:09}", length % SECOND);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}{}:{:02}:{:02}{fraction}", length / HOUR, length / MINUTE % 60, length / SECOND % 60)
}

/// The first row at which a clock seems to have passed midnight. A series `starts_anew` at some rows.
///
/// Times that are shuffled, or that go back to their start for the next replicate, pass no midnight.
pub(crate) fn midnight(hours: &[f64], starts_anew: impl Fn(usize) -> bool) -> Option<usize> {
    const HOURS_A_DAY: f64 = (DAY / HOUR) as f64;
    /// Shuffled rows have about as many steps each way.
    const STEPS_ON_FOR_ONE_BACK: usize = 3;
    let given = hours.iter().copied().enumerate().filter(|(_, hour)| !hour.is_nan());
    if given.clone().any(|(_, hour)| !(0.0..HOURS_A_DAY).contains(&hour)) {
        return None;
    }
    let (_, start) = given.clone().next()?;
    let steps = given.clone().zip(given.skip(1)).filter_map(|((earlier, from), (row, to))| {
        (!(earlier + 1..=row).any(&starts_anew)).then_some((row, to - from))
    });
    let short_steps = steps.clone().map(|(_, step)| step).filter(|step| step.abs() < HOURS_A_DAY / 2.0);
    let rises = short_steps.clone().filter(|&step| step > 0.0).count();
    let falls = short_steps.clone().filter(|&step| step < 0.0).count();
    if rises.max(falls) < STEPS_ON_FOR_ONE_BACK * rises.min(falls) {
        return None;
    }
    let direction = if rises >= falls { 1.0 } else { -1.0 };
    let longest = short_steps.map(f64::abs).fold(0.0, f64::max);
    let passes_midnight = |&(row, step): &(usize, f64)| {
        let way_round = HOURS_A_DAY + direction * step;
        let is_before_start = direction * (start - hours[row]) > longest;
        way_round <= HOURS_A_DAY / 2.0 && (way_round <= 2.0 * longest || is_before_start)
    };
    steps.clone().find(passes_midnight).map(|(row, _)| row)
}
