//! What a table's rows look like, and whether another line looks like them.

use crate::cell;
use crate::field::{Class, Field};
use crate::row::Row;

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    /// Whether each column holds no more text than values.
    pub numeric: Vec<bool>,
    /// What each of those holds, unless it is empty.
    classes: Vec<Option<Class>>,
}

/// What a row has in the numeric columns, besides missing values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub values: usize,
    pub spoilt: usize,
    pub words: usize,
}

impl Shape {
    /// From rows that are taken to be data.
    pub fn of(rows: &[&Row], width: usize) -> Self {
        let column = |column: usize| {
            let given = rows.iter().map(|row| row.get(column)).filter(|cell| !cell.is_missing());
            let classes: Vec<Class> = given.clone().filter_map(Field::class).collect();
            let is_numeric = 2 * classes.len() >= given.count();
            (is_numeric, classes.get(classes.len() / 2).copied().filter(|_| is_numeric))
        };
        let (numeric, classes) = (0..width).map(column).unzip();
        Self { numeric, classes }
    }

    pub fn width(&self) -> usize {
        self.numeric.len()
    }

    pub fn tally(&self, cells: &[Field]) -> Tally {
        let mut tally = Tally::default();
        for (cell, _) in
            cells.iter().zip(&self.numeric).filter(|(cell, numeric)| **numeric && !cell.is_missing())
        {
            if cell.is_value() {
                tally.values += 1;
            } else if cell.is_word() {
                tally.words += 1;
            } else {
                tally.spoilt += 1;
            }
        }
        tally
    }

    /// How many columns hold values.
    pub fn value_columns(&self) -> usize {
        self.classes.iter().flatten().count()
    }

    /// Whether a cell is the sort of value that its column holds.
    pub fn suits(&self, column: usize, cell: &Field) -> bool {
        self.classes.get(column).is_some_and(|&class| class.is_some() && cell.class() == class)
    }

    pub fn suited(&self, cells: &[Field]) -> usize {
        cells.iter().enumerate().filter(|(column, cell)| self.suits(*column, cell)).count()
    }

    /// Whether a line inside quotes would pass for a row outside them.
    pub fn fits(&self, cells: &[Field]) -> bool {
        let suited = self.suited(cells);
        let has_enough =
            self.classes.iter().skip(cells.len()).all(Option::is_none) || 2 * suited > self.value_columns();
        let has_no_more = cells.iter().skip(self.width()).all(Field::is_empty);
        cells.len() >= self.width().min(2) && has_enough && has_no_more && suited > self.tally(cells).words
    }

    pub fn is_comment(&self, row: &Row) -> bool {
        // A label such as "#3" in a first column of text starts no comment.
        let is_label = || !self.numeric[0];
        let is_overflow = || {
            row.get(0).is_text(cell::is_overflow)
                && (self.width() == 1 || row.filled().count() > 1)
                && self.tally(&row.cells).words == 0
        };
        row.has_comment_mark() && !(row.width == self.width() && (is_label() || is_overflow()))
    }

    /// Whether a line below the table has enough of a row's values that it must not be passed over.
    pub fn may_be_row(&self, row: &Row) -> bool {
        let first = self.classes.iter().position(Option::is_some);
        first.is_some_and(|column| self.suits(column, row.get(column)))
            || 2 * self.suited(&row.cells) >= self.value_columns()
    }

    /// Whether a line is neither a row nor an attempt at one.
    pub fn is_foreign(&self, row: &Row) -> bool {
        let is_beside = row.cells.iter().take(self.width()).all(Field::is_empty);
        let is_prose = row.width != self.width() && row.cells.iter().any(Field::is_word);
        !self.may_be_row(row) && (is_beside || is_prose || self.tally(&row.cells).words > 0)
    }
}
