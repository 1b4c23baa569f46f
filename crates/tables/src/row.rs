//! A row of a text file or a sheet.

use crate::cell;
use crate::field::Field;

/// Where a row starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Place {
    /// A byte of the text, or an index into a sheet's rows.
    pub offset: usize,
    /// From 1.
    pub line: usize,
}

/// Why a row's cells cannot be trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flaw {
    /// A quote in it pairs with one on a later line, around what look like other rows.
    StrayQuote,
    TooLong,
}

/// A row that is not blank.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row<'a> {
    pub cells: Vec<Field<'a>>,
    /// The number of cells in text. All rows of a sheet have the same, wherever their last cell is.
    pub width: usize,
    pub start: Place,
    /// More than one where a quoted cell has line breaks.
    pub lines: usize,
    pub flaw: Option<Flaw>,
}

/// Gives a file's rows in turn.
pub(crate) trait Rows<'a> {
    /// Overwrites `row` with the next, or returns false.
    fn read(&mut self, row: &mut Row<'a>) -> bool;
}

impl<'a> Row<'a> {
    pub fn get(&self, column: usize) -> &Field<'a> {
        self.cells.get(column).unwrap_or(const { &Field::EMPTY })
    }

    pub fn filled(&self) -> impl Iterator<Item = &Field<'a>> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// Whether it starts as a comment does. A spreadsheet's errors do not.
    pub fn has_comment_mark(&self) -> bool {
        self.get(0)
            .is_text(|first| first.starts_with('#') && !cell::is_missing(first) && !cell::is_error(first))
    }

    pub fn next_line(&self) -> usize {
        self.start.line + self.lines
    }
}
