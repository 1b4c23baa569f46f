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
        let cells = self.record.iter().filter(move |cell| !(self.aligned && cell.is_empty())).enumerate();
        // Aligned rows may end in a comment.
        cells.map_while(move |(k, cell)| (!self.aligned || k == 0 || cell != "#").then_some(cell)).map(
            |cell| {
                // The reader sees a quote only as a cell's first byte, and padding may stand before it.
                let cell = cell.trim();
                cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map_or(cell, str::trim)
            },
        )
    }

    /// Where it starts in the text, counting the blank lines before it.
    pub fn offset(self) -> usize {
        self.record.position().map_or(0, |position| position.byte() as usize)
    }
}

/// Finds the lines of rows in their order.
pub(crate) struct LineCounter<'a> {
    text: &'a str,
    counted: usize,
    /// The line feeds and the carriage returns so far. A file ends its lines with either or both.
    ends: [usize; 2],
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, counted: 0, ends: [0; 2] }
    }

    /// The line, from 1, of the row at this offset.
    pub fn line_at(&mut self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let start = offset + bytes[offset..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        for byte in &bytes[std::mem::replace(&mut self.counted, start)..start] {
            self.ends =
                [self.ends[0] + usize::from(*byte == b'\n'), self.ends[1] + usize::from(*byte == b'\r')];
        }
        1 + self.ends[0].max(self.ends[1])
    }
}
