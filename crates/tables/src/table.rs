//! A file's text with its layout, and its columns as numbers.

use crate::cell::{self, Decimal};
use crate::layout::{self, Layout};
use crate::records::{self, Records, Row, SPACES};

/// What is wrong with a file, with its name and, where it has one, the line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct TableError(pub(crate) String);

/// What a user can settle where a file is ambiguous.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Further words or numbers that stand for a missing value.
    pub missing: Vec<String>,
}

/// A file's text: UTF-8, or UTF-16 where a byte-order mark says so.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// A table of text.
pub struct Table {
    name: String,
    text: String,
    pub(crate) layout: Layout,
}

impl Table {
    /// Settles the layout of a file's contents. Messages call the file `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, TableError> {
        let text = decode(bytes);
        let problem = if text.trim().is_empty() { "is empty" } else { "has no row of numbers" };
        let layout = Layout::of(&text).ok_or_else(|| TableError(format!("{name} {problem}")))?;
        Ok(Self { name: name.into(), text, layout })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Calls `visit` on each row of data until it returns a value.
    fn scan<T>(&self, mut visit: impl FnMut(Row) -> Option<T>) -> Option<T> {
        let mut records = Records::new(&self.text[self.layout.start..], self.layout.delimiter);
        while let Some(row) = records.next_row() {
            // A label such as "#3" in a first column of text starts no comment.
            let is_label = || !self.layout.numeric[0] && row.cells().count() == self.layout.width;
            if (!row.cells().next().is_some_and(layout::is_comment) || is_label())
                && let Some(found) = visit(row)
            {
                return Some(found);
            }
        }
        None
    }

    fn line(&self, row: Row) -> usize {
        records::line_at(&self.text, self.layout.start + row.offset())
    }

    /// The number of columns without the empty ones that a trailing delimiter makes.
    pub(crate) fn used_width(&self) -> usize {
        let is_used = |&column: &usize| {
            self.layout.headers.first().is_some_and(|names| !names[column].is_empty())
                || self
                    .scan(|row| row.cells().nth(column).filter(|cell| !cell.is_empty()).map(drop))
                    .is_some()
        };
        (0..self.layout.width).rfind(is_used).map_or(0, |last| last + 1)
    }

    /// An error about one cell. Rows count from 0, as in [`Table::numbers`].
    pub fn fault(&self, row: usize, column: usize, problem: &str) -> TableError {
        let mut rows = 0..;
        let line = self.scan(|found| (rows.next() == Some(row)).then(|| self.line(found))).unwrap_or(0);
        TableError(format!("{}, line {line}, column `{}`: {problem}", self.name, self.names()[column]))
    }

    /// These columns' values, with NaN for a missing one.
    pub fn numbers(&self, columns: &[usize], options: &Options) -> Result<Vec<Vec<f64>>, TableError> {
        let readers: Vec<NumberReader> =
            columns.iter().map(|&column| self.number_reader(column, options)).collect();
        let mut values = vec![Vec::new(); columns.len()];
        self.read_cells(columns, |k, cell| readers[k].read(cell).map(|value| values[k].push(value)))?;
        Ok(values)
    }

    /// Passes each row's cell in each of `columns` to `read`, with the index into `columns`.
    fn read_cells(
        &self,
        columns: &[usize],
        mut read: impl FnMut(usize, &str) -> Result<(), String>,
    ) -> Result<(), TableError> {
        let Layout { width, delimiter, .. } = self.layout;
        // A gap in aligned columns could be in any of them. Elsewhere, trailing cells may be left out.
        let needed =
            if delimiter == SPACES { width } else { columns.iter().max().map_or(0, |last| last + 1) };
        let mut rows = 0..;
        let fault = self.scan(|row| {
            let (index, mut count, mut last_filled) = (rows.next()?, 0, 0);
            let mut fault = None;
            for (column, cell) in row.cells().enumerate() {
                if delimiter == SPACES && column >= width && layout::is_comment(cell) {
                    break;
                }
                (count, last_filled) = (column + 1, if cell.is_empty() { last_filled } else { column });
                for k in (0..columns.len()).filter(|&k| columns[k] == column) {
                    fault = fault
                        .or_else(|| read(k, cell).err().map(|problem| self.fault(index, column, &problem)));
                }
            }
            if count < needed || last_filled >= width {
                let (name, line) = (&self.name, self.line(row));
                let cells = if count == 1 { "1 cell".into() } else { format!("{count} cells") };
                return Some(TableError(format!(
                    "{name}, line {line}: it has {cells}, and other rows have {width}"
                )));
            }
            fault
        });
        fault.map_or(Ok(()), Err)
    }

    fn number_reader<'a>(&self, column: usize, options: &'a Options) -> NumberReader<'a> {
        let Layout { decimals, delimiter, .. } = &self.layout;
        let mut implied = decimals.iter().flatten().copied();
        let whole_file = implied.next().filter(|first| implied.all(|other| other == *first));
        let sentinels = options.missing.iter().filter_map(|word| word.parse().ok()).collect();
        NumberReader {
            decimal: options.decimal.or(decimals[column]).or(whole_file),
            prefers_comma: *delimiter == b';',
            missing: &options.missing,
            sentinels,
        }
    }
}

struct NumberReader<'a> {
    decimal: Option<Decimal>,
    /// Spreadsheets write semicolons exactly where the comma is the decimal mark.
    prefers_comma: bool,
    missing: &'a [String],
    sentinels: Vec<f64>,
}

impl NumberReader<'_> {
    fn read(&self, cell: &str) -> Result<f64, String> {
        let decimal = match self.decimal {
            Some(decimal) => decimal,
            None if !cell.contains(',') => Decimal::Point,
            None => match cell::implied_decimal(cell) {
                Some(decimal) => decimal,
                None if self.prefers_comma || !cell::is_number(cell) => Decimal::Comma,
                None => {
                    return Err(format!(
                        "the comma in `{cell}` could mark decimals or thousands. Set `data.decimal` to \",\" or \".\""
                    ));
                }
            },
        };
        match cell::number(cell, decimal) {
            Some(value) => Ok(if self.sentinels.contains(&value) { f64::NAN } else { value }),
            None if cell::is_missing(cell) || self.missing.iter().any(|word| word == cell) => Ok(f64::NAN),
            None if cell::is_number(cell) => Err(format!("`{cell}` has another decimal mark than the rest")),
            None => {
                let shown: String = cell.chars().take(40).collect();
                Err(format!(
                    "`{shown}` is not a finite number. If it means a missing value, list it in `data.missing`"
                ))
            }
        }
    }
}
