//! A file's text with its layout, and its rows.

use std::sync::OnceLock;

use crate::layout::{self, Layout};
use crate::records::{LineCounter, Records, Row, SPACES};
use crate::{Decimal, Order, containers};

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
    /// How dates such as 03/04/2020 are read.
    pub dates: Option<Order>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// How many lines at the top are no part of the table.
    pub skip: usize,
    /// Whether each line is one cell, whatever it holds.
    pub is_one_column: bool,
    /// The encoding of text that is not UTF-8.
    pub encoding: Option<crate::Encoding>,
}

/// How the lines of a file were taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Lines {
    /// Lines that belong to rows.
    pub rows: usize,
    /// The title, settings, header and skipped lines.
    pub heading: usize,
    /// Comments.
    pub comments: usize,
    /// Lines with no cell filled.
    pub blank: usize,
    /// The lines of a block below the table.
    pub closing: usize,
    /// That block's first line.
    pub closing_from: Option<usize>,
}

/// A table of text.
pub struct Table {
    name: String,
    pub(crate) text: String,
    pub(crate) layout: Layout,
    /// The line of each row, once an error has needed one.
    lines: OnceLock<Vec<usize>>,
}

impl Table {
    /// Settles the layout of a file's contents. Messages call the file `name`.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>, options: &Options) -> Result<Self, TableError> {
        let fault = |problem: &str| TableError(format!("{name} {problem}"));
        let mut text =
            containers::text(bytes.into(), options.sheet.as_deref()).map_err(|problem| fault(&problem))?;
        // The skipped lines stay as blank ones, so that errors count lines as the user does.
        let skipped: Vec<usize> = text.split_inclusive('\n').take(options.skip).map(str::len).collect();
        text.replace_range(..skipped.iter().sum::<usize>(), &"\n".repeat(skipped.len()));
        let mut layout = Layout::of(&text, options.is_one_column);
        // Columns may be aligned with tabs and spaces together.
        if text.contains('\t') {
            let spaced = text.replace('\t', " ");
            let merit = |layout: &Layout| (layout.width > 1, layout.score);
            if let Some(aligned) = Layout::of(&spaced, options.is_one_column)
                .filter(|aligned| Some(merit(aligned)) > layout.as_ref().map(merit))
            {
                (text, layout) = (spaced, Some(aligned));
            }
        }
        let layout = layout.ok_or_else(|| {
            fault(if text.trim().is_empty() { "is empty" } else { "has no row of numbers" })
        })?;
        Ok(Self { name: name.into(), text, layout, lines: OnceLock::new() })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the columns have names.
    pub fn has_header(&self) -> bool {
        !self.layout.headers.is_empty()
    }

    /// Whether every cell of a column is missing.
    pub fn is_empty_column(&self, column: usize, options: &Options) -> bool {
        let read = self.read(&[(column, crate::Kind::Numbers)], options);
        read.is_ok_and(|read| read[0].numbers.iter().all(|value| value.is_nan()))
    }

    /// How every line was taken.
    pub fn lines(&self) -> Lines {
        Lines { rows: self.text[self.layout.start..].lines().count(), ..Lines::default() }
    }

    /// Calls `visit` on each row of data until it returns a value.
    pub(crate) fn scan<T>(&self, mut visit: impl FnMut(Row) -> Option<T>) -> Option<T> {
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

    fn line(&self, row: usize) -> usize {
        let lines = self.lines.get_or_init(|| {
            let (mut lines, mut counter) = (Vec::new(), LineCounter::new(&self.text));
            self.scan(|row| {
                lines.push(counter.line_at(self.layout.start + row.offset()));
                None::<()>
            });
            lines
        });
        lines.get(row).copied().unwrap_or(0)
    }

    /// An error about one cell. Rows count from 0, as in [`Table::read`].
    pub fn fault(&self, row: usize, column: usize, problem: &str) -> TableError {
        let line = self.line(row);
        TableError(format!("{}, line {line}, column `{}`: {problem}", self.name, self.names()[column]))
    }

    /// Passes each row's cell in each of `columns` to `read`, with the index into `columns`.
    pub(crate) fn read_cells(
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
                (count, last_filled) = (column + 1, if cell.is_empty() { last_filled } else { column });
                for k in (0..columns.len()).filter(|&k| columns[k] == column) {
                    fault = fault
                        .or_else(|| read(k, cell).err().map(|problem| self.fault(index, column, &problem)));
                }
            }
            if count < needed || last_filled >= width {
                let (name, line) = (&self.name, self.line(index));
                let cells = if count == 1 { "1 cell".into() } else { format!("{count} cells") };
                return Some(TableError(format!(
                    "{name}, line {line}: it has {cells}, and other rows have {width}"
                )));
            }
            fault
        });
        fault.map_or(Ok(()), Err)
    }
}
