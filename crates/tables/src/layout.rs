//! Settles a file's delimiter, header, decimal mark and end from its first and last rows.

use std::collections::BTreeMap;

use crate::cell::{self, Decimal};
use crate::content::Content;
use crate::delimiter::Delimiter;
use crate::field::{Class, Field};
use crate::heading::{self, Header};
use crate::row::{Flaw, Place, Row, Rows};
use crate::shape::Shape;

/// Enough to get past any heading, and to see what each column holds.
pub(crate) const SAMPLE_ROWS: usize = 400;
/// Bounds the sample's memory where rows are very wide, or comments endless.
const SAMPLE_CELLS: usize = 1_000_000;

/// What is known of a table's columns before they are read.
pub(crate) struct Outline {
    /// The likeliest first.
    pub headers: Vec<Header>,
    /// Whether each column holds no more text than values.
    pub numeric: Vec<bool>,
    /// Whether the first column only labels the rows.
    pub indexed: bool,
    /// The mark that the first rows imply in each column.
    pub decimals: Vec<Option<Decimal>>,
}

impl Outline {
    pub fn new(headers: Vec<Header>, shape: &Shape, data: &[&Row], indexed: bool) -> Self {
        let decimal =
            |column: usize| data.iter().find_map(|row| cell::implied_decimal(row.get(column).as_text()?));
        let numeric = shape.numeric.clone();
        let decimals = (0..shape.width()).map(|column| decimal(column).filter(|_| numeric[column])).collect();
        Self { headers, numeric, indexed, decimals }
    }
}

/// Where a file's rows are, and how they are split.
pub(crate) struct Layout {
    pub delimiter: Delimiter,
    pub shape: Shape,
    /// The first line that is not skipped.
    pub top: Place,
    /// The first row of data.
    pub start: Place,
    /// The offset of a block below the table, or else of the file's end.
    pub end: usize,
}

/// Why no table was found.
pub(crate) enum NoTable {
    Empty,
    NoValues,
    TooLong { line: usize },
}

fn sample<'a>(mut rows: Box<dyn Rows<'a> + 'a>) -> Vec<Row<'a>> {
    let mut sample = Vec::new();
    let mut row = Row::default();
    let mut counted = 0;
    let mut cells = 0;
    while counted < SAMPLE_ROWS && cells < SAMPLE_CELLS && rows.read(&mut row) {
        counted += usize::from(!row.has_comment_mark());
        cells += row.cells.len();
        sample.push(row.clone());
    }
    sample
}

/// How well a delimiter splits the first rows.
struct Reading<'a> {
    delimiter: &'a Delimiter,
    /// The one that puts the most characters into values, and how many that is.
    width: usize,
    characters: usize,
    /// Whether a row of that width has only words.
    has_names: bool,
}

impl<'a> Reading<'a> {
    /// `None` if there are no values.
    fn of(delimiter: &'a Delimiter, rows: &[Row]) -> Option<Self> {
        let weight = |cell: &Field| match cell.class() {
            None => 0,
            // A time between spaces may be only a piece of a cell, such as `Mon 12:00 PST`.
            Some(Class::Elapsed) if delimiter.is_aligned() => 1,
            Some(_) => cell.text().len(),
        };
        let mut characters = BTreeMap::new();
        for row in rows.iter().filter(|row| !row.has_comment_mark()) {
            *characters.entry(row.width).or_insert(0) += row.cells.iter().map(weight).sum::<usize>();
        }
        let (width, characters) = characters.into_iter().max_by_key(|&(_, count)| count)?;
        let has_names = rows.iter().any(|row| row.width == width && row.cells.iter().all(Field::is_word));
        (characters > 0).then_some(Self { delimiter, width, characters, has_names })
    }
}

fn refuse_long_lines(rows: &[Row]) -> Result<(), NoTable> {
    let long = rows.iter().find(|row| row.flaw == Some(Flaw::TooLong));
    long.map_or(Ok(()), |row| Err(NoTable::TooLong { line: row.start.line }))
}

/// The delimiter that puts the most characters into values, and the shape of the rows that it gives.
fn best_reading(content: &Content, top: Place, is_one_column: bool) -> Result<(Delimiter, Shape), NoTable> {
    let candidates = match content {
        Content::Text(text) if !is_one_column => Delimiter::candidates(&text[top.offset..]),
        _ => vec![Delimiter::Absent],
    };
    let rows = |delimiter| sample(content.rows(delimiter, None, top, content.end()));
    let mut readings: Vec<Reading> =
        candidates.iter().filter_map(|delimiter| Reading::of(delimiter, &rows(delimiter))).collect();
    // Spaces split tab-separated cells too, and would find the numbers in labels such as `plot 12`.
    if readings
        .iter()
        .any(|reading| *reading.delimiter == Delimiter::Mark(b'\t') && reading.width > 1 && reading.has_names)
    {
        readings.retain(|reading| reading.has_names || !reading.delimiter.is_aligned());
    }
    let best = readings.iter().rev().max_by_key(|reading| (reading.width > 1, reading.characters));
    let Some(&Reading { delimiter, width, .. }) = best else {
        let rows = rows(&candidates[0]);
        refuse_long_lines(&rows)?;
        return Err(if rows.is_empty() { NoTable::Empty } else { NoTable::NoValues });
    };
    let rows = rows(delimiter);
    let has_value = |row: &&Row| row.width == width && row.cells.iter().any(|cell| cell.is_value());
    let full: Vec<&Row> = rows.iter().filter(has_value).collect();
    // The earlier half may be heading.
    Ok((delimiter.clone(), Shape::of(&full[full.len() / 2..], width)))
}

/// Where a closing block starts: after a blank line, with nothing from there on that could be a row.
fn closing_block<'a>(mut rows: Box<dyn Rows<'a> + 'a>, shape: &Shape) -> Option<usize> {
    let mut row = Row::default();
    let mut block = None;
    let mut next_line = usize::MAX;
    let mut is_after_blank = false;
    while rows.read(&mut row) {
        is_after_blank |= row.start.line > next_line;
        next_line = row.next_line();
        if !shape.is_comment(&row) {
            block = match block {
                Some(_) => block.filter(|_| !shape.may_be_row(&row)),
                None => (is_after_blank && shape.is_foreign(&row)).then_some(row.start.offset),
            };
            is_after_blank = false;
        }
    }
    block
}

impl Layout {
    pub fn of(content: &Content, top: Place, is_one_column: bool) -> Result<(Self, Outline), NoTable> {
        let (delimiter, shape) = best_reading(content, top, is_one_column)?;
        let from = |place| content.rows(&delimiter, Some(&shape), place, content.end());
        let rows = sample(from(top));
        refuse_long_lines(&rows)?;
        let rows = &rows[heading::settings(&rows, &shape)..];
        let (above, below) = rows.split_at(heading::first_data_row(rows, &shape).ok_or(NoTable::NoValues)?);
        let start = below[0].start;
        let end = closing_block(from(content.tail(start)), &shape).unwrap_or(content.end());

        let width = shape.width();
        let is_data = |row: &&Row| row.width == width && row.start.offset < end && !row.has_comment_mark();
        let data: Vec<&Row> = below.iter().filter(is_data).collect();
        // R's write.table quotes its row labels, and leaves their column out of the header.
        let is_quoted =
            matches!(content, Content::Text(text) if text[start.offset..].trim_start().starts_with('"'));
        let has_labels = !shape.numeric[0] || is_quoted;
        let ends_empty = data.iter().all(|row| row.get(width - 1).is_empty());
        let unnamed = if ends_empty { Some(width - 1) } else { (has_labels && width > 2).then_some(0) };
        let headers = heading::headers(above, width, delimiter.is_aligned(), unnamed);
        let indexed = width > 2
            && headers.first().is_some_and(|header| ["", "Unnamed: 0"].contains(&&*header.names[0]))
            && (!shape.numeric[0] || data.iter().all(|row| row.get(0).text().parse::<u32>().is_ok()));
        let outline = Outline::new(headers, &shape, &data, indexed);
        Ok((Self { delimiter, shape, top, start, end }, outline))
    }
}
