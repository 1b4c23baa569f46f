//! Splits text into rows of trimmed cells.

use csv::{Reader, ReaderBuilder, StringRecord};

/// The delimiter of aligned columns, where a run of them counts as one.
pub(crate) const SPACES: u8 = b' ';

pub(crate) struct Records<'a> {
    reader: Reader<&'a [u8]>,
    record: StringRecord,
    aligned: bool,
}

/// A row that is not blank.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    record: &'a StringRecord,
    aligned: bool,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        Self { reader, record: StringRecord::new(), aligned: delimiter == SPACES }
    }

    pub fn next_row(&mut self) -> Option<Row<'_>> {
        // Valid text in memory, with any number of cells allowed, gives the reader no way to fail.
        while self.reader.read_record(&mut self.record).ok()? {
            if self.record.iter().any(|cell| !cell.trim().is_empty()) {
                return Some(Row { record: &self.record, aligned: self.aligned });
            }
        }
        None
    }
}

impl<'a> Row<'a> {
    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        self.record.iter().filter(move |cell| !(self.aligned && cell.is_empty())).map(|cell| {
            // The reader sees a quote only as a cell's first byte, and padding may stand before it.
            let cell = cell.trim();
            cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map_or(cell, str::trim)
        })
    }

    /// Where it starts in the text, counting the blank lines before it.
    pub fn offset(self) -> usize {
        self.record.position().map_or(0, |position| position.byte() as usize)
    }
}

/// The line, from 1, of the row at this offset.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..text.len() - text[offset..].trim_start_matches(['\r', '\n']).len()];
    1 + before.matches('\n').count().max(before.matches('\r').count())
}
