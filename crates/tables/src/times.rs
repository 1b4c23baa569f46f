//! Reads a column of dates or elapsed times, and chooses its measure.

use rayon::slice::ParallelSliceMut;
use series::time::{MICROSECOND, Moment, SECOND};

use crate::dates::{self, Order};
use crate::elapsed::{self, Parts};
use crate::field::{Class, Field};
use crate::{Kind, Measure, Options, Table, TableError, Values, limits};

const MISSING: i128 = i128::MIN;
/// The most that a measure's origin can hold.
const FURTHEST: u128 = i64::MAX as u128 * SECOND as u128;
/// Days since 1970 resolve a third of a microsecond, which would show in gaps finer than this.
const FINEST_GAP_IN_DAYS: i128 = 100 * MICROSECOND;

pub(crate) struct TimeReader {
    class: Class,
    /// The measure of a fitted column that these are new points for.
    target: Option<Measure>,
    order: Option<Order>,
    parts: Option<Parts>,
    is_utc: Option<bool>,
    nanoseconds: Vec<i128>,
    short_years: ShortYears,
}

impl TimeReader {
    pub fn new(
        table: &Table,
        column: usize,
        class: Class,
        kind: Kind,
        options: &Options,
    ) -> Result<Self, TableError> {
        let order = match options.dates {
            _ if class != Class::Date => None,
            None => shown_order(table, column)?,
            given => given,
        };
        Ok(Self {
            class,
            target: if let Kind::Like(measure) = kind { Some(measure) } else { None },
            order,
            parts: table.outline.headers.iter().find_map(|header| Parts::named_in(&header.names[column])),
            is_utc: None,
            nanoseconds: Vec::new(),
            short_years: ShortYears::default(),
        })
    }

    pub fn class(&self) -> Class {
        self.class
    }

    /// Whether there was room.
    pub fn reserve(&mut self, rows: usize) -> bool {
        self.nanoseconds.try_reserve_exact(rows).is_ok()
    }

    pub fn push_missing(&mut self) {
        self.nanoseconds.push(MISSING);
    }

    /// An error says what is wrong with a time of the column's sort, and is `None` for anything else.
    pub fn push(&mut self, field: &Field) -> Result<(), Option<String>> {
        let nanoseconds = if self.class == Class::Date { self.moment(field) } else { self.elapsed(field) };
        let in_range = |nanoseconds: i128| match nanoseconds.unsigned_abs() {
            ..=FURTHEST => Ok(nanoseconds),
            _ => Err(Some("is out of range")),
        };
        let shown = |problem: Option<&str>| problem.map(|problem| format!("{} {problem}", field.shown()));
        self.nanoseconds.push(nanoseconds.and_then(in_range).map_err(shown)?);
        Ok(())
    }

    fn elapsed(&self, field: &Field) -> Result<i128, Option<&'static str>> {
        const DOUBT: &str = "could be hours and minutes, or minutes and seconds. \
                             Put `(h:mm)` or `(m:ss)` in the column's name, or write all three parts";
        match field {
            Field::Elapsed(nanoseconds) => Ok(*nanoseconds),
            Field::Text(text) => elapsed::nanoseconds(text, self.parts)
                .ok_or_else(|| elapsed::is_elapsed(text).then_some(DOUBT)),
            _ => Err(None),
        }
    }

    fn moment(&mut self, field: &Field) -> Result<i128, Option<&'static str>> {
        let Moment { nanoseconds, is_utc } = match field {
            Field::Moment(moment) => *moment,
            _ => {
                let text = field.text();
                let is_date = field.as_text().is_some() || dates::is_compact(&text);
                let moment = dates::moment(&text, self.order.unwrap_or(Order::DayFirst));
                self.short_years.note(self.nanoseconds.len(), &text);
                moment.filter(|_| is_date).ok_or(None)?
            }
        };
        match self.target {
            Some(Measure::Date { is_utc: true } | Measure::Seconds { is_utc: true, .. }) => Ok(nanoseconds),
            Some(Measure::Seconds { .. }) if is_utc => {
                Err(Some("has a time zone. Expected none, as in the data"))
            }
            _ if *self.is_utc.get_or_insert(is_utc) == is_utc => Ok(nanoseconds),
            _ => Err(Some("cannot be compared with the rest: only some rows have a time zone")),
        }
    }

    pub fn finish(self, table: &Table, column: usize) -> Result<Values, TableError> {
        if let Some((row, cell)) = self.short_years.doubt() {
            let problem =
                format!("`{cell}` could be a day, or a month of a year. Write the year in four digits");
            return Err(table.fault(*row, column, &problem));
        }
        let measure = self.target.or_else(|| self.measure()).ok_or_else(|| table.no_memory())?;
        let mut numbers = limits::reserved(self.nanoseconds.len()).ok_or_else(|| table.no_memory())?;
        let count = |&time: &i128| if time == MISSING { f64::NAN } else { measure.count(time) };
        numbers.extend(self.nanoseconds.iter().map(count));
        Ok(Values { numbers, measure, order: self.order, labels: Vec::new() })
    }

    /// `None` if memory is short.
    fn measure(&self) -> Option<Measure> {
        if self.class == Class::Elapsed {
            return Some(Measure::Hours);
        }
        let is_utc = self.is_utc == Some(true);
        let given = self.nanoseconds.iter().copied().filter(|&time| time != MISSING);
        // Most columns have no digits that fine, and need no sorting.
        if given.clone().any(|time| time % FINEST_GAP_IN_DAYS != 0) {
            let mut times: Vec<i128> = limits::reserved(self.nanoseconds.len())?;
            times.extend(given);
            times.par_sort_unstable();
            times.dedup();
            let fine = times.array_windows().filter(|[a, b]| b - a < FINEST_GAP_IN_DAYS).count();
            if fine > 0 && 2 * fine >= times.len() - 1 {
                return Some(Measure::seconds_since(times[0], is_utc));
            }
        }
        Some(Measure::Date { is_utc })
    }
}

/// The order that the first telling date of a column shows.
fn shown_order(table: &Table, column: usize) -> Result<Option<Order>, TableError> {
    let starts_with_year =
        |cell: &&str| cell.len() > 4 && cell.bytes().take(4).all(|byte| byte.is_ascii_digit());
    let mut doubtful = None;
    let shown = table.scan_column(column, |row, field| {
        match dates::readings(field.as_text().filter(|cell| !starts_with_year(cell))?) {
            [Some(_), None] => Some(Order::DayFirst),
            [None, Some(_)] => Some(Order::MonthFirst),
            [a, b] => {
                if a != b {
                    doubtful.get_or_insert_with(|| (row, field.shown()));
                }
                None
            }
        }
    });
    match (shown, doubtful) {
        (None, Some((row, cell))) => {
            let problem = format!(
                "{cell} could have the day or the month first, and no row settles it. \
                 Set `data.dates` to \"day-first\" or \"month-first\""
            );
            Err(table.fault(row, column, &problem))
        }
        (order, _) => Ok(order),
    }
}

/// What a column shows about cells such as `Jan-10`, which Excel writes for January 2010.
#[derive(Default)]
struct ShortYears {
    /// The first such row, and its cell.
    first: Option<(usize, String)>,
    /// The last one's month and number.
    previous: Option<(i8, u8)>,
    has_impossible_day: bool,
    /// Whether some step was to the next month, or into the next year.
    runs_on: bool,
    short_steps: usize,
    long_steps: usize,
}

impl ShortYears {
    /// Taken as years, the days of a month are twelve months apart.
    const LONGEST_SHORT_STEP: i32 = 6;

    fn note(&mut self, row: usize, cell: &str) {
        let is_named = cell.starts_with(|letter: char| letter.is_ascii_alphabetic());
        let Some((month, number)) = is_named.then(|| dates::month_and_number(cell)).flatten() else { return };
        self.first.get_or_insert_with(|| (row, cell.into()));
        self.has_impossible_day |= !dates::could_be_a_day(number);
        let Some((last_month, last_number)) = self.previous.replace((month, number)) else { return };
        let years = i32::from(number) - i32::from(last_number);
        match (12 * years + i32::from(month - last_month)).abs() {
            0 => {}
            step @ ..=Self::LONGEST_SHORT_STEP => {
                self.short_steps += 1;
                self.runs_on |= step == 1 || years != 0;
            }
            _ => self.long_steps += 1,
        }
    }

    fn doubt(&self) -> Option<&(usize, String)> {
        let are_months = self.has_impossible_day || self.runs_on && self.short_steps > self.long_steps;
        self.first.as_ref().filter(|_| !are_months)
    }
}
