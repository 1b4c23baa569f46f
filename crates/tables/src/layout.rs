//! Settles a file's delimiter, header and decimal mark from its first rows.

use crate::cell::{self, Decimal};
use crate::records::{Records, SPACES};

/// In order of preference.
const DELIMITERS: [u8; 5] = [b'\t', b';', b',', b'|', SPACES];
const NO_DELIMITER: u8 = 0;
const SAMPLE_ROWS: usize = 400;

pub(crate) struct Layout {
    pub delimiter: u8,
    /// How many characters of the first rows this reading puts into values.
    pub score: usize,
    /// The number of columns.
    pub width: usize,
    /// Rows above the data that can name the columns, the likeliest first.
    pub headers: Vec<Vec<String>>,
    /// Where the first row of data starts.
    pub start: usize,
    /// Whether each column holds mostly values, not text.
    pub numeric: Vec<bool>,
    /// Whether the first column only labels the rows.
    pub indexed: bool,
    /// The mark that the first rows imply in each column.
    pub decimals: Vec<Option<Decimal>>,
}

struct SampleRow {
    offset: usize,
    cells: Vec<String>,
}

impl SampleRow {
    fn is_comment(&self) -> bool {
        is_comment(&self.cells[0])
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

pub(crate) fn is_comment(first_cell: &str) -> bool {
    first_cell.starts_with('#') && !cell::is_missing(first_cell)
}

fn sample(text: &str, delimiter: u8) -> Vec<SampleRow> {
    let (mut records, mut rows, mut counted) = (Records::new(text, delimiter), Vec::<SampleRow>::new(), 0);
    while let Some(row) = records.next_row().filter(|_| counted < SAMPLE_ROWS) {
        let row = SampleRow { offset: row.offset(), cells: row.cells().map(String::from).collect() };
        counted += usize::from(!row.is_comment());
        rows.push(row);
    }
    rows
}

/// The width that puts the most characters into values, and how many that is.
fn best_width(rows: &[SampleRow]) -> (usize, usize) {
    let mut characters = std::collections::BTreeMap::new();
    for row in rows.iter().filter(|row| !row.is_comment()) {
        let numbers = row.cells.iter().filter(|cell| cell::is_value(cell));
        *characters.entry(row.cells.len()).or_insert(0) += numbers.map(String::len).sum::<usize>();
    }
    characters.into_iter().max_by_key(|&(_, count)| count).unwrap_or((0, 0))
}

impl Layout {
    /// `None` if no row holds a number.
    pub fn of(text: &str, is_one_column: bool) -> Option<Self> {
        let readings =
            if is_one_column { &[NO_DELIMITER][..] } else { &DELIMITERS }.iter().rev().map(|&delimiter| {
                let rows = sample(text, delimiter);
                (delimiter, best_width(&rows), rows)
            });
        let (delimiter, (width, score), rows) = readings
            .filter(|(_, (_, characters), _)| *characters > 0)
            .max_by_key(|(_, (width, characters), _)| (*width > 1, *characters))?;
        let full: Vec<&SampleRow> = rows.iter().filter(|row| row.cells.len() == width).collect();
        let numeric: Vec<bool> = (0..width)
            .map(|column| {
                let later = full[full.len() / 2..].iter().map(|row| &row.cells[column]);
                let (numbers, text): (Vec<_>, Vec<_>) =
                    later.filter(|cell| !cell::is_missing(cell)).partition(|cell| cell::is_value(cell));
                numbers.len() >= text.len()
            })
            .collect();
        let first = first_data_row(&rows, &numeric)?;
        let data: Vec<&SampleRow> =
            rows[first..].iter().filter(|row| row.cells.len() == width && !row.is_comment()).collect();
        // R's write.table quotes its row labels, and leaves their column out of the header.
        let has_labels = !numeric[0] || text[rows[first].offset..].trim_start().starts_with('"');
        let ends_empty = data.iter().all(|row| row.cells[width - 1].is_empty());
        let unnamed = if ends_empty { Some(width - 1) } else { (has_labels && width > 2).then_some(0) };
        let headers = headers(&rows[..first], width, delimiter, unnamed);
        let is_row_number = |row: &&SampleRow| row.cells[0].parse::<u32>().is_ok();
        let indexed = width > 2
            && headers.first().is_some_and(|names| ["", "Unnamed: 0"].contains(&&*names[0]))
            && (!numeric[0] || data.iter().all(is_row_number));
        let decimal = |column: usize| data.iter().find_map(|row| cell::implied_decimal(&row.cells[column]));
        let decimals = (0..width).map(|column| decimal(column).filter(|_| numeric[column])).collect();
        Some(Self { delimiter, score, width, headers, start: rows[first].offset, numeric, indexed, decimals })
    }
}

fn first_data_row(rows: &[SampleRow], numeric: &[bool]) -> Option<usize> {
    let mut has_header = false;
    rows.iter().position(|row| {
        if row.is_comment() && numeric[0] {
            return false;
        }
        let values = row.cells.iter().zip(numeric).filter(|(_, numeric)| **numeric).map(|(cell, _)| cell);
        let (numbers, text): (Vec<_>, Vec<_>) =
            values.filter(|cell| !cell::is_missing(cell)).partition(|cell| cell::is_value(cell));
        let is_full = row.cells.len() == numeric.len();
        // pandas numbers the columns that have no names.
        let is_counting = numeric.len() > 2
            && row.cells[0].is_empty()
            && row.cells[1..].iter().enumerate().all(|(k, cell)| *cell == k.to_string());
        let is_clean = text.is_empty() && !is_counting;
        // Below a header, a row with any number is data, so that a typo in it is reported.
        let is_data = !numbers.is_empty() && if has_header { is_clean || is_full } else { is_clean };
        has_header |=
            is_full && numbers.is_empty() && row.filled() + 1 >= numeric.len().max(3) && !row.is_comment();
        is_data
    })
}

/// A header that is one name short lacks that of the column `unnamed`.
fn headers(above: &[SampleRow], width: usize, delimiter: u8, unnamed: Option<usize>) -> Vec<Vec<String>> {
    let names = |row: &SampleRow| {
        let mut cells = row.cells.clone();
        if row.is_comment() {
            cells[0] = cells[0].trim_start_matches('#').trim().into();
            cells.retain(|cell| delimiter != SPACES || !cell.is_empty());
        }
        if let Some(column) = unnamed.filter(|_| cells.len() + 1 == width && !row.is_comment()) {
            cells.insert(column, String::new());
        }
        let is_rule = cells.concat().chars().all(|mark| "-=:+".contains(mark));
        (cells.len() == width && !is_rule).then_some(cells)
    };
    let is_unit = |cell: &String| cell.is_empty() || cell.starts_with(['(', '[']);
    let plain = above.iter().rev().filter(|row| !row.is_comment());
    let mut headers: Vec<Vec<String>> =
        plain.chain(above.last().filter(|row| row.is_comment())).filter_map(names).collect();
    headers.sort_by_key(|cells| cells.iter().all(is_unit));
    headers
}
