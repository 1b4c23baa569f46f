//! Dates and durations in a config. Both become days, and need data whose input is a date.

use series::Series;
use toml::Value;

use super::entry::{Entry, Section};
use super::source::Source;
use crate::Result;

const UNITS: [(&str, f64); 7] = [
    ("second", 1.0 / 86400.0),
    ("minute", 1.0 / 1440.0),
    ("hour", 1.0 / 24.0),
    ("day", 1.0),
    ("week", 7.0),
    ("month", 365.25 / 12.0),
    ("year", 365.25),
];

const DURATION: &str =
    r#"a number, or a duration in seconds, minutes, hours, days, weeks, months or years, such as "1 year""#;

fn duration(value: &Value) -> Option<f64> {
    let text = value.as_str()?;
    let (number, unit) = text.split_at(text.rfind(|mark: char| mark.is_ascii_digit())? + 1);
    let (_, days) = UNITS.iter().find(|(name, _)| unit.trim().trim_end_matches('s') == *name)?;
    Some(number.trim().parse::<f64>().ok()? * days).filter(|days| days.is_finite())
}

fn date(value: &Value) -> Option<f64> {
    match value {
        Value::Datetime(moment) => tables::parse_date(&moment.to_string()),
        value => tables::parse_date(value.as_str()?),
    }
}

impl Entry<'_> {
    /// A number, or text such as "6 hours".
    pub fn length(&self) -> Result<f64> {
        let expected = |fault| if self.value.is_str() { self.expected(DURATION) } else { fault };
        duration(self.value).map_or_else(|| self.number().map_err(expected), Ok)
    }

    /// A number or a date.
    pub fn position(&self) -> Result<f64> {
        date(self.value).map_or_else(
            || self.number().map_err(|_| self.expected("a number, or a date such as 2020-03-04")),
            Ok,
        )
    }

    /// The values inside its lists and tables, but for counts of points.
    fn leaves(&self) -> Vec<Self> {
        match self.value {
            Value::Array(items) => {
                items.iter().flat_map(|value| Self { value, ..self.clone() }.leaves()).collect()
            }
            Value::Table(_) => {
                let inner =
                    self.section().into_iter().flat_map(|section| section.entries().collect::<Vec<_>>());
                inner.filter(|(name, _)| *name != "points").flat_map(|(_, entry)| entry.leaves()).collect()
            }
            _ => vec![self.clone()],
        }
    }
}

/// A number where the data have dates, or a date where they have numbers, would be a silent mistake.
pub(crate) fn check_kinds(source: &Source, inputs: &[Series]) -> Result<()> {
    const POSITIONS: [(&str, &str); 6] = [
        ("data", "exclude"),
        ("field", "grid"),
        ("predict", "grid"),
        ("predict", "at"),
        ("predict", "integral"),
        ("predict", "maximum"),
    ];
    let root = Section::root(source);
    let dated = inputs.iter().filter(|input| input.is_date()).count();
    for (table, key) in POSITIONS {
        for leaf in
            root.section(table)?.get(key).iter().flat_map(Entry::leaves).filter(|leaf| !leaf.value.is_bool())
        {
            match date(leaf.value) {
                Some(_) if dated == 0 => return Err(leaf.expected("a number, since the data's x is no date")),
                None if dated == inputs.len() => {
                    return Err(leaf.expected("a date such as 2020-03-04, as the data's x is"));
                }
                _ => {}
            }
        }
    }
    let mut leaves = ["kernel", "likelihood", "inference", "mean", "predict"]
        .into_iter()
        .flat_map(|table| root.get(table))
        .flat_map(|table| table.leaves());
    match leaves
        .find(|leaf| duration(leaf.value).is_some() && (dated == 0 || leaf.key.starts_with("likelihood")))
    {
        Some(leaf) => Err(leaf.expected("a number, since a duration is only for a length along dates")),
        None => Ok(()),
    }
}
