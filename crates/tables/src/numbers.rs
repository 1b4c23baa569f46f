//! Reads a column of numbers.

use crate::cell::{self, Decimal};
use crate::delimiter::Delimiter;
use crate::field::Field;
use crate::table::Source;
use crate::{Kind, Options, Table};

const ANSWERS: [([&str; 4], f64); 2] = [(["yes", "y", "true", "t"], 1.0), (["no", "n", "false", "f"], 0.0)];

/// The 1 or 0 of a yes or a no.
pub(crate) fn answer(cell: &str) -> Option<f64> {
    let says = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    ANSWERS.iter().find(|(words, _)| says(words)).map(|&(_, value)| value)
}

pub(crate) struct NumberReader {
    /// For text only. Typed cells keep their values.
    decimal: Option<Decimal>,
    prefers_comma: bool,
    takes_answers: bool,
}

impl NumberReader {
    pub fn new(table: &Table, column: usize, kind: Kind, options: &Options) -> Self {
        let decimals = &table.outline.decimals;
        let mut implied = decimals.iter().flatten().copied();
        let whole_file = implied.next().filter(|first| implied.all(|other| other == *first));
        // Spreadsheets write semicolons exactly where the comma is the decimal mark.
        let prefers_comma =
            matches!(&table.source, Source::File(file) if *file.delimiter() == Delimiter::Mark(b';'));
        let decimal = options.decimal.or(decimals[column]).or(whole_file);
        Self { decimal, prefers_comma, takes_answers: kind == Kind::YesNo }
    }

    /// Whether a point in a number is certainly its decimal mark.
    pub fn has_point(&self) -> bool {
        self.decimal.map_or(!self.prefers_comma, |decimal| decimal == Decimal::Point)
    }

    /// An error says what is wrong with a number, and is `None` for anything else.
    pub fn read(&self, field: &Field) -> Result<f64, Option<String>> {
        match field {
            Field::Number(value) if value.is_finite() => Ok(*value),
            Field::Integer(value) => Ok(*value as f64),
            Field::Boolean(value) => Ok(f64::from(*value)),
            Field::Text(text) => {
                let number = self.mark(text).and_then(|decimal| cell::number(text, decimal));
                number.or_else(|| answer(text).filter(|_| self.takes_answers)).ok_or_else(|| {
                    let problem = match self.mark(text) {
                        Some(_) => "has another decimal mark than the rest",
                        None => "could show decimals or thousands. Set `data.decimal` to \",\" or \".\"",
                    };
                    cell::is_number(text).then(|| format!("{} {problem}", field.shown()))
                })
            }
            _ => Err(None),
        }
    }

    /// `None` where the cell could have either.
    fn mark(&self, cell: &str) -> Option<Decimal> {
        self.decimal.or_else(|| {
            if cell.contains(',') || self.prefers_comma && cell.contains('.') {
                cell::implied_decimal(cell)
                    .or((self.prefers_comma && !cell.contains('.')).then_some(Decimal::Comma))
            } else {
                Some(Decimal::Point)
            }
        })
    }
}
