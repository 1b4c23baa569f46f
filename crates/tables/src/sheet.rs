//! The cells in use in one sheet of a workbook.

use std::ops::Range;

use crate::field::Field;
use crate::row::{Place, Row, Rows};
use crate::{Cell, limits};

pub(crate) struct Placed {
    /// From 0, as is the column.
    pub row: u32,
    pub column: u32,
    pub cell: Cell,
}

pub(crate) struct Sheet {
    /// Row by row.
    cells: Vec<Placed>,
    /// Which of the cells each row has. Blank rows are left out.
    rows: Vec<Range<usize>>,
    first_column: u32,
    width: usize,
}

impl Sheet {
    /// `None` if memory is short.
    pub fn new(mut cells: Vec<Placed>) -> Option<Self> {
        cells.sort_unstable_by_key(|placed| (placed.row, placed.column));
        let by_row = || cells.chunk_by(|a, b| a.row == b.row);
        let mut rows: Vec<Range<usize>> = limits::reserved(by_row().count())?;
        for row in by_row() {
            let start = rows.last().map_or(0, |previous| previous.end);
            rows.push(start..start + row.len());
        }
        let first_column = cells.iter().map(|placed| placed.column).min().unwrap_or(0);
        // A stray cell, alone in its row, does not widen the table.
        let middle = rows.len().saturating_sub(1) / 2;
        let widening = rows.iter().enumerate().filter(|&(k, row)| row.len() > 1 || k == middle);
        let last_column = widening.map(|(_, row)| cells[row.end - 1].column).max().unwrap_or(first_column);
        Some(Self { cells, rows, first_column, width: (last_column - first_column) as usize + 1 })
    }

    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.cells.iter().map(|placed| placed.cell.field())
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn line_count(&self) -> usize {
        self.cells.last().map_or(0, |last| last.row as usize + 1)
    }

    /// How many rows the first lines have.
    pub fn rows_within(&self, lines: usize) -> usize {
        self.rows.partition_point(|row| (self.cells[row.start].row as usize) < lines)
    }

    pub fn rows(&self, offsets: Range<usize>) -> impl Rows<'_> {
        SheetRows { sheet: self, offsets }
    }
}

struct SheetRows<'a> {
    sheet: &'a Sheet,
    offsets: Range<usize>,
}

impl<'a> Rows<'a> for SheetRows<'a> {
    fn read(&mut self, row: &mut Row<'a>) -> bool {
        let Some(offset) = self.offsets.next() else { return false };
        let sheet = self.sheet;
        let cells = &sheet.cells[sheet.rows[offset].clone()];
        row.cells.clear();
        for placed in cells {
            // All cells beyond the table are alike to it.
            let column = sheet.width.min((placed.column - sheet.first_column) as usize);
            row.cells.resize(column, Field::EMPTY);
            row.cells.push(placed.cell.field());
        }
        row.start = Place { offset, line: cells[0].row as usize + 1 };
        (row.width, row.lines, row.flaw) = (sheet.width, 1, None);
        true
    }
}
