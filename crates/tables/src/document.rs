//! A text file or a sheet, with the place of the table in it.

use std::sync::OnceLock;

use crate::content::Content;
use crate::delimiter::Delimiter;
use crate::layout::{Layout, NoTable, Outline};
use crate::limits::{self, MAX_COLUMNS, MAX_LINE_BYTES};
use crate::row::{Flaw, Place, Row};
use crate::{Options, plain};

/// How the lines of a file were taken. The counts add up to all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Lines {
    /// Lines that belong to rows.
    pub rows: usize,
    /// The title, settings, header and skipped lines.
    pub heading: usize,
    /// Lines that start with `#`.
    pub comments: usize,
    /// Lines with no cell filled.
    pub blank: usize,
    /// The lines of a block below the table, but for blank ones.
    pub closing: usize,
    /// That block's first line.
    pub closing_from: Option<usize>,
}

pub(crate) struct Document {
    content: Content,
    layout: Layout,
    line_count: usize,
    /// The number of rows, once each line of the table is known to be one or blank.
    plain_rows: OnceLock<usize>,
    /// The line of each row, once an error has needed one.
    row_lines: OnceLock<Vec<usize>>,
}

fn too_long() -> String {
    format!("it has over {MAX_COLUMNS} cells or over {} MB", MAX_LINE_BYTES / 1_000_000)
}

impl Document {
    /// An error follows the file's name.
    pub fn new(content: Content, options: &Options) -> Result<(Self, Outline), String> {
        let line_count = content.line_count();
        let top = content.after_lines(options.skip.min(line_count));
        let (layout, outline) =
            Layout::of(&content, top, options.is_one_column).map_err(|cause| match cause {
                NoTable::Empty if options.skip > 0 => "has nothing below the lines of `data.skip`".into(),
                NoTable::Empty => "is empty".into(),
                NoTable::NoValues => "has no row of numbers".into(),
                NoTable::TooLong { line } => format!("cannot be read at line {line}: {}", too_long()),
            })?;
        Ok((
            Self { content, layout, line_count, plain_rows: OnceLock::new(), row_lines: OnceLock::new() },
            outline,
        ))
    }

    pub fn delimiter(&self) -> &Delimiter {
        &self.layout.delimiter
    }

    /// No fewer than it has.
    pub fn most_rows(&self) -> usize {
        match &self.content {
            Content::Text(_) => self.line_count,
            Content::Sheet(sheet) => sheet.row_count(),
        }
    }

    fn visit<T>(&self, from: Place, end: usize, mut visit: impl FnMut(&Row) -> Option<T>) -> Option<T> {
        let mut rows = self.content.rows(&self.layout.delimiter, Some(&self.layout.shape), from, end);
        let mut row = Row::default();
        while rows.read(&mut row) {
            if let Some(found) = visit(&row) {
                return Some(found);
            }
        }
        None
    }

    /// Calls `visit` on each row of data until it returns a value.
    pub fn scan<T>(&self, mut visit: impl FnMut(&Row) -> Option<T>) -> Option<T> {
        let Layout { shape, start, end, .. } = &self.layout;
        self.visit(*start, *end, |row| if shape.is_comment(row) { None } else { visit(row) })
    }

    /// What keeps the first `needed` cells of a row from being read.
    pub fn problem(&self, row: &Row, needed: usize) -> Option<String> {
        let width = self.layout.shape.width();
        // A gap in aligned columns could be in any of them. Elsewhere, trailing cells may be left out.
        let needed = if self.layout.delimiter.is_aligned() { width } else { needed };
        let has_more = row.width > width && row.cells[width..].iter().any(|cell| !cell.is_empty());
        match row.flaw {
            Some(Flaw::TooLong) => Some(too_long()),
            Some(Flaw::StrayQuote) => Some(
                "a quote (\") opens here and closes on a later line, around what look like other rows. \
                 Remove it, or close it on this line"
                    .into(),
            ),
            None => (row.width < needed || has_more).then(|| {
                let cells = if row.width == 1 { "1 cell".into() } else { format!("{} cells", row.width) };
                format!("it has {cells}, and other rows have {width}")
            }),
        }
    }

    /// The columns of a large file of plain numbers. `other` reads a cell that is not simply a number.
    pub fn read_plain(
        &self,
        columns: &[usize],
        other: &(dyn Fn(&str) -> Option<f64> + Sync),
    ) -> Option<Vec<Vec<f64>>> {
        let Layout { delimiter, shape, start, end, .. } = &self.layout;
        let (Content::Text(text), &Delimiter::Mark(mark)) = (&self.content, delimiter) else { return None };
        if !limits::has_room(self.line_count.saturating_mul(columns.len() * plain::BYTES_A_VALUE)) {
            return None;
        }
        let numbers = plain::read(&text[start.offset..*end], (mark, shape.width()), columns, other)?;
        let rows = numbers.first()?.len();
        self.plain_rows.get_or_init(|| rows);
        Some(numbers)
    }

    /// The line of a row of data.
    pub fn line(&self, row: usize) -> usize {
        let lines = self.row_lines.get_or_init(|| {
            let mut lines = limits::reserved(self.most_rows()).unwrap_or_default();
            self.scan(|row| lines.try_reserve(1).map(|()| lines.push(row.start.line)).err());
            lines
        });
        lines.get(row).copied().unwrap_or(0)
    }

    pub fn lines(&self) -> Lines {
        let Layout { shape, top, start, end, .. } = &self.layout;
        let mut lines = Lines { heading: top.line - 1, ..Lines::default() };
        let mut count = |row: &Row| {
            let is_above = row.start.offset < start.offset;
            let count = if row.start.offset >= *end {
                lines.closing_from.get_or_insert(row.start.line);
                &mut lines.closing
            } else if is_above {
                if row.has_comment_mark() { &mut lines.comments } else { &mut lines.heading }
            } else if shape.is_comment(row) {
                &mut lines.comments
            } else {
                &mut lines.rows
            };
            *count += row.lines;
            None::<()>
        };
        let plain_rows = self.plain_rows.get().filter(|_| *end == self.content.end());
        self.visit(*top, if plain_rows.is_some() { start.offset } else { self.content.end() }, &mut count);
        lines.rows += plain_rows.unwrap_or(&0);
        lines.blank = self.line_count - lines.rows - lines.heading - lines.comments - lines.closing;
        lines
    }
}
