//! Named columns, from a file or from memory.

use crate::document::{Document, Lines};
use crate::field::Field;
use crate::heading::Header;
use crate::layout::{Outline, SAMPLE_ROWS};
use crate::missing::Missing;
use crate::row::Row;
use crate::shape::Shape;
use crate::{Cells, Encoding, Options, containers};

/// What is wrong with a file, with its name and, where it has one, the line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct TableError(pub(crate) String);

pub(crate) enum Source {
    File(Box<Document>),
    Memory(Vec<Cells>),
}

/// Named columns from a text file, a workbook or memory.
pub struct Table {
    name: String,
    pub(crate) source: Source,
    pub(crate) outline: Outline,
    /// The file's encoding, if some of its bytes had no meaning in it.
    misfit: Option<Encoding>,
}

fn memory_row(columns: &[Cells], index: usize) -> Row<'_> {
    Row {
        cells: columns.iter().map(|cells| cells.field(index)).collect(),
        width: columns.len(),
        ..Row::default()
    }
}

impl Table {
    /// Settles the layout of a file's contents. Messages call the file `name`.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>, options: &Options) -> Result<Self, TableError> {
        let fault = |problem: String| TableError(format!("{name} {problem}"));
        let (content, misfit) = containers::open(bytes.into(), options).map_err(fault)?;
        let (document, outline) = Document::new(content, options).map_err(fault)?;
        Ok(Self { name: name.into(), source: Source::File(Box::new(document)), outline, misfit })
    }

    /// A table of named columns. Messages call it "the data".
    pub fn of_columns(columns: Vec<(String, Cells)>) -> Result<Self, TableError> {
        let (names, columns): (Vec<String>, Vec<Cells>) = columns.into_iter().unzip();
        let length = columns.first().map_or(0, Cells::len);
        if let Some(odd) = columns.iter().position(|cells| cells.len() != length) {
            let values = if length == 1 { "value" } else { "values" };
            let other = format!("`{}` has {}", names[odd], columns[odd].len());
            return Err(TableError(format!("`{}` has {length} {values}, and {other}", names[0])));
        }
        let sample: Vec<Row> =
            (0..length.min(SAMPLE_ROWS)).map(|index| memory_row(&columns, index)).collect();
        let sample: Vec<&Row> = sample.iter().collect();
        let shape = Shape::of(&sample, columns.len());
        let outline = Outline::new(vec![Header { line: 0, names }], &shape, &sample, false);
        Ok(Self { name: "the data".into(), source: Source::Memory(columns), outline, misfit: None })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the columns have names.
    pub fn has_header(&self) -> bool {
        !self.outline.headers.is_empty()
    }

    /// Whether every cell of a column is missing.
    pub fn is_empty_column(&self, column: usize, options: &Options) -> bool {
        let missing = Missing::new(options);
        self.scan_column(column, |_, field| (!missing.has(field)).then_some(())).is_none()
    }

    /// How every line was taken. It costs a pass over the file, unless that has been read as plain numbers.
    pub fn lines(&self) -> Lines {
        match &self.source {
            Source::File(document) => document.lines(),
            Source::Memory(_) => Lines { rows: self.most_rows(), ..Lines::default() },
        }
    }

    /// An error about one cell. Rows count from 0, as in [`Table::read`].
    pub fn fault(&self, row: usize, column: usize, problem: &str) -> TableError {
        match &self.source {
            Source::File(document) => self.fault_at_line(document.line(row), column, problem),
            Source::Memory(_) => TableError(format!("`{}`, at index {row}: {problem}", self.names()[column])),
        }
    }

    fn fault_at_line(&self, line: usize, column: usize, problem: &str) -> TableError {
        TableError(format!("{}, line {line}, column `{}`: {problem}", self.name, self.names()[column]))
    }

    pub(crate) fn width(&self) -> usize {
        self.outline.numeric.len()
    }

    /// No fewer than it has.
    pub(crate) fn most_rows(&self) -> usize {
        match &self.source {
            Source::File(document) => document.most_rows(),
            Source::Memory(columns) => columns.first().map_or(0, Cells::len),
        }
    }

    /// What to say if some of a text's letters were lost in decoding.
    pub(crate) fn encoding_problem(&self, text: &str) -> Option<String> {
        let encoding = self.misfit.filter(|_| text.contains(char::REPLACEMENT_CHARACTER))?.name();
        Some(format!(
            "{} has lost letters, because the file is not {encoding}. \
             Name its encoding in `data.encoding`, such as \"windows-1252\"",
            Field::Text(text.into()).shown()
        ))
    }

    /// Calls `visit` on each row until it returns a value.
    pub(crate) fn scan<T>(&self, mut visit: impl FnMut(&Row) -> Option<T>) -> Option<T> {
        match &self.source {
            Source::File(document) => document.scan(visit),
            Source::Memory(columns) => {
                (0..self.most_rows()).find_map(|index| visit(&memory_row(columns, index)))
            }
        }
    }

    /// Calls `visit` on each row's index and its cell in one column, until it returns a value.
    pub(crate) fn scan_column<T>(
        &self,
        column: usize,
        mut visit: impl FnMut(usize, &Field) -> Option<T>,
    ) -> Option<T> {
        let mut indices = 0..;
        match &self.source {
            Source::File(document) => document.scan(|row| visit(indices.next()?, row.get(column))),
            Source::Memory(columns) => {
                (0..columns[column].len()).find_map(|index| visit(index, &columns[column].field(index)))
            }
        }
    }

    /// Passes `read` every cell of each of `columns`, after the index into `columns` and the row's index.
    pub(crate) fn read_cells(
        &self,
        columns: &[usize],
        mut read: impl FnMut(usize, usize, &Field) -> Result<(), String>,
    ) -> Result<(), TableError> {
        let mut columns_in_turn = columns.iter().copied().enumerate();
        let fault = match &self.source {
            Source::File(document) => {
                let needed = columns.iter().max().map_or(0, |last| last + 1);
                let mut indices = 0..;
                document.scan(|row| {
                    let index = indices.next()?;
                    let line = row.start.line;
                    if let Some(problem) = document.problem(row, needed) {
                        let hint = if row.get(0).is_word() { self.skip_hint(index) } else { "" };
                        return Some(TableError(format!("{}, line {line}: {problem}{hint}", self.name)));
                    }
                    columns_in_turn.clone().find_map(|(k, column)| {
                        Some(self.fault_at_line(line, column, &read(k, index, row.get(column)).err()?))
                    })
                })
            }
            Source::Memory(_) => columns_in_turn.find_map(|(k, column)| {
                self.scan_column(column, |index, field| {
                    Some(self.fault(index, column, &read(k, index, field).err()?))
                })
            }),
        };
        fault.map_or(Ok(()), Err)
    }
}
