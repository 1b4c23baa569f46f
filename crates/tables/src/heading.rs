//! Tells the lines above a table from its rows, and finds the header among them.

use crate::field::Field;
use crate::row::Row;
use crate::shape::Shape;
use crate::{cell, units};

/// A line that can name the columns.
pub(crate) struct Header {
    pub line: usize,
    pub names: Vec<String>,
}

fn texts(row: &Row) -> Vec<String> {
    (0..row.width).map(|column| row.get(column).text().into_owned()).collect()
}

fn is_rule(cells: &[String]) -> bool {
    cells.concat().chars().all(|mark| "-=:+".contains(mark))
}

fn is_header(row: &Row, shape: &Shape) -> bool {
    row.width == shape.width()
        && shape.tally(&row.cells).values == 0
        && row.filled().count() + 1 >= shape.width().max(3).min(shape.width() + 1)
        && !row.has_comment_mark()
}

/// One that could not be a row of missing values.
fn is_worded_header(row: &Row, shape: &Shape) -> bool {
    is_header(row, shape) && shape.tally(&row.cells).words > 0
}

/// How many rows are an instrument's settings: names with a value or two, above a blank line and a header.
pub(crate) fn settings(rows: &[Row], shape: &Shape) -> usize {
    let is_setting = |row: &&Row| {
        let is_named = row.filled().count() == 1 || row.filled().next().is_some_and(Field::is_word);
        row.has_comment_mark() || is_named && 2 * shape.suited(&row.cells) <= shape.value_columns()
    };
    let count = rows.iter().take_while(is_setting).count();
    let has_value = |row: &Row| !row.has_comment_mark() && shape.tally(&row.cells).values > 0;
    let Some(first) = rows[..count].iter().position(has_value) else { return 0 };
    // Below a header, rows with few values are only sparse.
    if rows[..first].iter().any(|row| is_worded_header(row, shape)) {
        return 0;
    }
    let starts_table =
        |&k: &usize| rows[k].start.line > rows[k - 1].next_line() && is_worded_header(&rows[k], shape);
    (first + 1..count).rfind(starts_table).unwrap_or(0)
}

/// The first row of data, even if it has a typo, so that the typo is reported.
pub(crate) fn first_data_row(rows: &[Row], shape: &Shape) -> Option<usize> {
    let mut has_header = false;
    let certain = rows.iter().position(|row| {
        let tally = shape.tally(&row.cells);
        // pandas numbers the columns that have no names.
        let is_counting = shape.width() > 2
            && row.get(0).is_empty()
            && (1..row.width).all(|column| row.get(column).text() == (column - 1).to_string());
        let is_clean = tally.words + tally.spoilt == 0 && !is_counting;
        let is_data = tally.values > 0 && (is_clean || has_header && row.width == shape.width());
        has_header |= is_header(row, shape);
        is_data && !shape.is_comment(row)
    })?;
    let header = rows.iter().position(|row| is_worded_header(row, shape));
    let is_spoilt = |&k: &usize| {
        is_spoilt_row(&rows[k], shape, header.is_some_and(|header| header < k), &rows[certain..])
    };
    let above = (0..certain).rev().filter(|&k| !shape.is_comment(&rows[k]));
    Some(above.take_while(is_spoilt).last().unwrap_or(certain))
}

/// Whether a line just above the `data` is more like one of them than like a heading.
fn is_spoilt_row(row: &Row, shape: &Shape, is_under_header: bool, data: &[Row]) -> bool {
    let tally = shape.tally(&row.cells);
    let is_full = row.width == shape.width();
    let texts = texts(row);
    let describes_columns =
        is_rule(&texts) || units::are_notes(&texts) || is_under_header && units::have_a_ratio(&texts);
    if describes_columns || row.has_comment_mark() && !cell::is_overflow(&texts[0]) {
        return false;
    }
    let has_error = row.cells.iter().any(|cell| cell.is_text(cell::is_error));
    let has_only_slips = tally.words == 0
        && if tally.spoilt > 0 {
            is_under_header || has_error || is_full && tally.values > 0
        } else {
            is_under_header && is_full
        };
    let starts_as_data =
        shape.suits(0, row.get(0)) && (is_under_header || is_full && tally.words <= tally.values);
    let recurs = |column: usize| {
        !shape.numeric[column]
            && !row.get(column).is_empty()
            && data.iter().any(|other| other.get(column) == row.get(column))
    };
    let has_a_label_of_the_data =
        is_full && (is_under_header || tally.values > 0) && (0..shape.width()).any(recurs);
    has_only_slips || starts_as_data || has_a_label_of_the_data
}

/// The rows `above` the data that can name the columns, the likeliest first.
///
/// A header that is one name short lacks that of the column `unnamed`.
pub(crate) fn headers(above: &[Row], width: usize, is_aligned: bool, unnamed: Option<usize>) -> Vec<Header> {
    let header = |row: &Row| {
        let mut names = texts(row);
        if row.has_comment_mark() {
            names[0] = names[0].trim_start_matches('#').trim().into();
            names.retain(|name| !is_aligned || !name.is_empty());
        } else if let Some(column) = unnamed.filter(|_| names.len() + 1 == width) {
            names.insert(column, String::new());
        }
        (names.len() == width && !is_rule(&names)).then_some(Header { line: row.start.line, names })
    };
    let plain = above.iter().rev().filter(|row| !row.has_comment_mark());
    let last_comment = above.last().filter(|row| row.has_comment_mark());
    let mut headers: Vec<Header> = plain.chain(last_comment).filter_map(header).collect();
    if let [lower, upper, ..] = &headers[..]
        && upper.line + 1 == lower.line
        && units::are_units(&lower.names)
        && upper.names.iter().skip(1).all(|name| !name.is_empty())
    {
        headers.swap(0, 1);
    }
    headers.sort_by_key(|header| units::are_notes(&header.names));
    headers
}
