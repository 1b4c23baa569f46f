//! A text or a sheet, as a source of rows.

use crate::delimiter::Delimiter;
use crate::records::{self, Records};
use crate::row::{Place, Rows};
use crate::shape::Shape;
use crate::sheet::Sheet;

/// A closing block is looked for in this many of a text's last bytes, and a sheet's last rows.
const TAIL_BYTES: usize = 1 << 18;
const TAIL_ROWS: usize = 5000;

pub(crate) enum Content {
    Text(String),
    Sheet(Sheet),
}

impl Content {
    /// The rows from a place up to the offset `end`.
    pub fn rows<'a>(
        &'a self,
        delimiter: &'a Delimiter,
        shape: Option<&'a Shape>,
        next: Place,
        end: usize,
    ) -> Box<dyn Rows<'a> + 'a> {
        match self {
            Self::Text(text) => Box::new(Records { text: &text[..end], delimiter, shape, next }),
            Self::Sheet(sheet) => Box::new(sheet.rows(next.offset..end)),
        }
    }

    pub fn end(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Sheet(sheet) => sheet.row_count(),
        }
    }

    /// A place near the end, and not before `start`. Only the differences of its line numbers are right.
    pub fn tail(&self, start: Place) -> Place {
        let offset = match self {
            Self::Text(text) => {
                let near = (text.len().saturating_sub(TAIL_BYTES)..).find(|&at| text.is_char_boundary(at));
                near.filter(|&at| at > 0).map_or(0, |at| records::next_line(text, at))
            }
            Self::Sheet(sheet) => sheet.row_count().saturating_sub(TAIL_ROWS),
        };
        Place { offset: offset.max(start.offset), ..start }
    }

    pub fn line_count(&self) -> usize {
        match self {
            Self::Text(text) => records::count_lines(text),
            Self::Sheet(sheet) => sheet.line_count(),
        }
    }

    pub fn after_lines(&self, count: usize) -> Place {
        let offset = match self {
            Self::Text(text) => (0..count).fold(0, |at, _| records::next_line(text, at)),
            Self::Sheet(sheet) => sheet.rows_within(count),
        };
        Place { offset, line: count + 1 }
    }
}
