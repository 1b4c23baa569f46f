//! What to say about a cell that is not what its column needs.

use crate::field::{Class, Field};
use crate::table::Source;
use crate::words::words;
use crate::{Kind, Measure, Table, cell, dates, numbers};

/// Settings that were taken for data are within this many rows of the top.
const FIRST_ROWS: usize = 10;

/// In lower case, without spaces or punctuation.
const MISSING_WORDS: [&str; 22] = [
    "na",
    "nd",
    "nr",
    "nm",
    "nv",
    "ka",
    "nan",
    "nil",
    "null",
    "none",
    "miss",
    "missing",
    "nodata",
    "novalue",
    "unknown",
    "undefined",
    "invalid",
    "error",
    "void",
    "blank",
    "empty",
    "masked",
];
const LIMIT_WORDS: [&str; 5] = ["bdl", "bql", "blq", "lod", "loq"];

fn looks_missing(text: &str) -> bool {
    let words = words(text);
    !text.contains(|mark: char| mark.is_alphanumeric() || mark == '"')
        || MISSING_WORDS.contains(&&*words.concat())
        || words.len() == 2 && words[0] == "not"
}

/// What follows a number at the start of the text.
fn after_number(text: &str) -> Option<&str> {
    let (number, rest) =
        text.split_at(text.find(|mark: char| !mark.is_ascii_digit() && !"+-.,".contains(mark))?);
    cell::is_number(number).then(|| rest.trim())
}

/// What is wrong with the text whatever its column needs.
fn universal_problem(text: &str) -> Option<&'static str> {
    let has_no_year = |date: &str| dates::month_and_number(date).is_some();
    if cell::is_error(text) || cell::is_overflow(text) {
        Some("is a spreadsheet's error. Mend it there, or list it in `data.missing` to skip such rows")
    } else if text.parse::<f64>().is_ok_and(f64::is_infinite) || text.ends_with('∞') {
        Some("is not a finite number")
    } else if text.starts_with(['<', '>', '≤', '≥']) || LIMIT_WORDS.contains(&&*text.to_lowercase()) {
        Some("is a limit, not a value, and limits are not supported")
    } else if looks_missing(text) {
        Some("is not a value. If it means a missing one, list it in `data.missing`")
    } else if dates::has_only_a_zone_name(text) {
        Some("names a time zone without its offset. Add the offset, as in 10:00:00+09:00, or remove the name")
    } else if has_no_year(text)
        || text.contains(':') && text.rsplit_once(' ').is_some_and(|(date, _)| has_no_year(date))
    {
        Some("is a date without its whole year. Write the year in four digits")
    } else {
        None
    }
}

fn sort(class: Class) -> &'static str {
    match class {
        Class::Number => "a number",
        Class::Date => "a date",
        Class::Elapsed => "an elapsed time",
    }
}

fn expected(measure: Measure) -> String {
    let like = match measure {
        Measure::Number => "a number".into(),
        Measure::Date { .. } => "a date".into(),
        Measure::Hours => "an elapsed time, or a number of hours".into(),
        Measure::Seconds { .. } => format!("a date, or a number of {}", measure.unit().unwrap_or_default()),
    };
    format!("expected {like}, as in the data")
}

impl Table {
    /// To follow a message about words in this row.
    pub(crate) fn skip_hint(&self, row: usize) -> &'static str {
        match self.source {
            Source::File(_) if row < FIRST_ROWS => ". If it stands above the table, set `data.skip`",
            _ => "",
        }
    }

    /// For a cell where a number is wanted.
    pub(crate) fn advice(&self, field: &Field, row: usize, column: usize, kind: Kind) -> String {
        let shown = field.shown();
        let text = field.text();
        let unit = after_number(&text);
        match (field.class(), kind, universal_problem(&text)) {
            (Some(class @ (Class::Date | Class::Elapsed)), Kind::Like(measure), _) => {
                format!("{shown} is {}: {}", sort(class), expected(measure))
            }
            (Some(class @ (Class::Date | Class::Elapsed)), ..) => {
                format!("{shown} is {}, where a number is wanted", sort(class))
            }
            (.., Some(problem)) => format!("{shown} {problem}"),
            (_, Kind::YesNo, _) => format!("{shown} is none of 1 and 0, yes and no, or true and false"),
            (_, Kind::Like(measure), _) => format!("{shown} cannot be read: {}", expected(measure)),
            _ if unit == Some("%") => format!("{shown} is a percentage. Write the number without the sign"),
            _ if unit
                .is_some_and(|unit| unit.starts_with(|mark: char| mark.is_alphabetic() || mark == '°')) =>
            {
                format!("{shown} is not a plain number. A unit belongs in the column's name")
            }
            _ if !field.is_word() && kind == Kind::NumbersOrTimes => {
                format!("{shown} is not a number, or a date or time in a known form")
            }
            _ if !field.is_word() => format!("{shown} is not a finite number"),
            _ if self.outline.numeric[column] => {
                format!("{shown} is not a finite number{}", self.skip_hint(row))
            }
            _ if numbers::answer(&text).is_some() => {
                format!("{shown} is not a number. Yes and no can be fitted with the `bernoulli` likelihood")
            }
            _ => {
                format!("{shown} is not a number. The column holds mostly words, which can only name groups")
            }
        }
    }

    /// For a cell in a column of times of this class.
    pub(crate) fn time_advice(&self, field: &Field, row: usize, class: Class, kind: Kind) -> String {
        let shown = field.shown();
        match (universal_problem(&field.text()), kind) {
            (Some(problem), _) => format!("{shown} {problem}"),
            (None, Kind::Like(measure)) if measure.is_date() || field.class() != Some(Class::Number) => {
                format!("{shown} cannot be read: {}", expected(measure))
            }
            _ => {
                let hint = if field.is_word() { self.skip_hint(row) } else { "" };
                format!("{shown} is not {} like the others{hint}", sort(class))
            }
        }
    }
}
