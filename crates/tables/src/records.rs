//! Splits text into rows of trimmed cells.
//!
//! A CSV library pairs any two quotes, however many rows lie between them. Here a quote that is never closed
//! is a letter like any other, and a pair may span lines only if those do not look like rows.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2};

use crate::delimiter::{self, Delimiter};
use crate::field::Field;
use crate::limits::{MAX_COLUMNS, MAX_LINE_BYTES};
use crate::row::{Flaw, Place, Row, Rows};
use crate::shape::Shape;

/// Where the line that holds `at` ends, before its line break.
pub(crate) fn line_end(text: &str, at: usize) -> usize {
    memchr2(b'\n', b'\r', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// Where the line after the one that holds `at` starts.
pub(crate) fn next_line(text: &str, at: usize) -> usize {
    let end = line_end(text, at);
    text.len().min(end + if text[end..].starts_with("\r\n") { 2 } else { 1 })
}

/// Lines end with a line feed, a carriage return or both.
fn count_breaks(text: &str) -> usize {
    let bytes = text.as_bytes();
    let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

pub(crate) fn count_lines(text: &str) -> usize {
    count_breaks(text) + usize::from(!text.is_empty() && !text.ends_with(['\n', '\r']))
}

pub(crate) struct Records<'a> {
    pub text: &'a str,
    pub delimiter: &'a Delimiter,
    /// `None` while it is being found out.
    pub shape: Option<&'a Shape>,
    pub next: Place,
}

/// What a quote at the start of a cell turns out to be.
enum Quote {
    /// It is closed at `close`, and the cell ends at `end`.
    Pair {
        close: usize,
        end: usize,
    },
    Letter,
    Stray,
}

impl<'a> Rows<'a> for Records<'a> {
    fn read(&mut self, row: &mut Row<'a>) -> bool {
        while self.next.offset < self.text.len() {
            row.start = self.next;
            let mut end = self.split(row, false);
            let line = &self.text[row.start.offset..end];
            if self.shape.is_some_and(|shape| row.cells.len() < shape.width()) && line.contains('"') {
                end = self.split(row, true);
            }
            if let Delimiter::Ruled(columns) = self.delimiter
                && row.cells.len() != columns.len()
                && row.flaw.is_none()
                && !line.contains(['"', '#', '\t'])
                && let Some(cells) = delimiter::under_rule(line, columns)
            {
                row.cells = cells.into_iter().map(|cell| Field::Text(cell.into())).collect();
            }
            row.width = row.cells.len();
            self.next = Place { offset: next_line(self.text, end), line: row.next_line() };
            if row.flaw.is_some() || row.filled().next().is_some() {
                return true;
            }
        }
        false
    }
}

impl<'a> Records<'a> {
    /// Fills the row that starts at `row.start`, and returns where it ends.
    ///
    /// A row that came out short is split again `warily`, pairing no quotes that could be anything else.
    fn split(&self, row: &mut Row<'a>, warily: bool) -> usize {
        row.cells.clear();
        (row.lines, row.flaw) = (1, None);
        let mut at = row.start.offset;
        let mut last = line_end(self.text, at);
        loop {
            if last - row.start.offset > MAX_LINE_BYTES || row.cells.len() == MAX_COLUMNS {
                row.flaw = Some(Flaw::TooLong);
                return last;
            }
            at = self.after_padding(at);
            let quote = (self.text.as_bytes().get(at) == Some(&b'"')).then(|| self.quote(at, last, warily));
            if let Some(Quote::Stray) = quote {
                row.flaw = Some(Flaw::StrayQuote);
            }
            let (cell, end) = if let Some(Quote::Pair { close, end }) = quote {
                if end > last {
                    row.lines += count_breaks(&self.text[at..close]);
                    last = line_end(self.text, end);
                }
                (self.unquoted(at, close, end), end)
            } else {
                let end = self.cell_end(at);
                let cell = self.text[at..end].trim();
                // Aligned rows may end in a comment.
                if self.delimiter.is_aligned() && (at == last || cell == "#" && !row.cells.is_empty()) {
                    return last;
                }
                (cell.into(), end)
            };
            row.cells.push(Field::Text(cell));
            if end == last {
                return last;
            }
            at = end + 1;
        }
    }

    fn after_padding(&self, at: usize) -> usize {
        let is_padding =
            |&&byte: &&u8| byte == b' ' || byte == b'\t' && *self.delimiter != Delimiter::Mark(byte);
        at + self.text.as_bytes()[at..].iter().take_while(is_padding).count()
    }

    fn ends_cell(&self, byte: u8) -> bool {
        byte == b'\n' || byte == b'\r' || self.delimiter.separates(byte)
    }

    fn cell_end(&self, at: usize) -> usize {
        at + self.text.as_bytes()[at..].iter().take_while(|&&byte| !self.ends_cell(byte)).count()
    }

    fn unquoted(&self, open: usize, close: usize, end: usize) -> Cow<'a, str> {
        let inside = self.text[open + 1..close].trim();
        if !self.text[close + 1..end].trim().is_empty() {
            self.text[open..end].trim().into()
        } else if inside.contains('"') {
            inside.replace("\"\"", "\"").into()
        } else {
            inside.into()
        }
    }

    /// The next quote that is not doubled.
    fn closing_quote(&self, open: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let mut at = open + 1;
        loop {
            at += memchr(b'"', &bytes[at..])?;
            if bytes.get(at + 1) != Some(&b'"') {
                return Some(at);
            }
            at += 2;
        }
    }

    /// Judges the quote at `open`, in a line that ends at `last`.
    fn quote(&self, open: usize, last: usize, warily: bool) -> Quote {
        let Some(close) = self.closing_quote(open).filter(|close| close - open <= MAX_LINE_BYTES) else {
            return Quote::Letter;
        };
        let end = self.cell_end(close + 1);
        let closes_cell = self.text[close + 1..end].trim().is_empty();
        let are_ditto_marks =
            [open + 1, close - 1].iter().all(|&at| self.ends_cell(self.text.as_bytes()[at]));
        if close < last {
            if warily && (are_ditto_marks || !closes_cell) {
                Quote::Letter
            } else {
                Quote::Pair { close, end }
            }
        } else if !closes_cell {
            Quote::Letter
        } else if !self.spans_rows(open, close) {
            Quote::Pair { close, end }
        } else if are_ditto_marks {
            Quote::Letter
        } else {
            Quote::Stray
        }
    }

    /// Whether the lines between two quotes look like rows, and not like one note.
    fn spans_rows(&self, open: usize, close: usize) -> bool {
        let cells = |line: &'a str| -> Vec<Field> {
            let cells = self.delimiter.split(line).take(MAX_COLUMNS);
            cells.map(|cell| Field::Text(cell.trim_matches('"').into())).collect()
        };
        let line_start = |at: usize| self.text[..at].rfind(['\n', '\r']).map_or(0, |end| end + 1);
        let first = line_start(open)..line_end(self.text, open);
        let last = line_start(close)..line_end(self.text, close);
        let mut between = self.text[first.end..last.start].split(['\n', '\r']).map(cells);
        let Some(shape) = self.shape else {
            // It is enough that a pair does not hide the table from the search for its shape.
            return between.any(|cells| cells.len() > 1 && cells.iter().any(Field::is_value));
        };
        let fits = |line: Range<usize>| shape.fits(&cells(&self.text[line]));
        // A real note leaves its row's values outside the quotes, on the first line or on the last.
        let hides_a_value = shape.suited(&cells(&self.text[last.start..close])) > 0;
        between.any(|cells| shape.fits(&cells)) || fits(last) && (hides_a_value || fits(first))
    }
}
