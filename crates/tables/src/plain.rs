//! Large files of plain numbers, read on every thread. Anything unusual is left to the general reader.

use rayon::prelude::*;

/// The text is cut into pieces of about this many bytes.
const PIECE: usize = 1 << 18;
/// Each value is held in its piece, which may have grown to twice its length, and then in its column.
pub(crate) const BYTES_A_VALUE: usize = 3 * size_of::<f64>();

/// The `columns` of rows that have `width` cells and no quotes. `None` unless every row is such a one.
///
/// `other` reads a cell that is not simply a number.
pub(crate) fn read(
    text: &str,
    (delimiter, width): (u8, usize),
    columns: &[usize],
    other: &(dyn Fn(&str) -> Option<f64> + Sync),
) -> Option<Vec<Vec<f64>>> {
    let wanted: Vec<Option<usize>> =
        (0..width).map(|column| columns.iter().position(|&wanted| wanted == column)).collect();
    if text.len() < PIECE || text.contains('"') || wanted.iter().flatten().count() < columns.len() {
        return None;
    }
    let mut pieces = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let line_end =
            rest.as_bytes().get(PIECE..).and_then(|later| later.iter().position(|&byte| byte == b'\n'));
        let piece;
        (piece, rest) = rest.split_at(line_end.map_or(rest.len(), |end| PIECE + end + 1));
        pieces.push(piece);
    }
    let read = |piece| read_piece(piece, delimiter, &wanted, columns.len(), other);
    let pieces: Vec<Vec<Vec<f64>>> = pieces.into_par_iter().map(read).collect::<Option<_>>()?;
    Some(
        (0..columns.len())
            .into_par_iter()
            .map(|k| pieces.iter().map(|piece| &piece[k][..]).collect::<Vec<_>>().concat())
            .collect(),
    )
}

fn read_piece(
    text: &str,
    delimiter: u8,
    wanted: &[Option<usize>],
    count: usize,
    other: &(dyn Fn(&str) -> Option<f64> + Sync),
) -> Option<Vec<Vec<f64>>> {
    let bytes = text.as_bytes();
    let mut values = vec![Vec::new(); count];
    let mut at = 0;
    let width = wanted.len();
    let ends_cell =
        |at: usize| bytes.get(at).is_none_or(|&byte| byte == delimiter || byte == b'\n' || byte == b'\r');
    while at < bytes.len() {
        if matches!(bytes[at], b'\n' | b'\r') {
            at += 1;
            continue;
        } else if !(bytes[at].is_ascii_alphanumeric() || matches!(bytes[at], b'-' | b'.')) {
            return None;
        }
        for (column, wanted) in wanted.iter().enumerate() {
            let start = at;
            let number = wanted.and_then(|_| fast_float2::parse_partial::<f64, _>(&bytes[at..]).ok());
            let number = number.filter(|&(value, length)| value.is_finite() && ends_cell(start + length));
            at = number
                .map_or_else(|| (start..).find(|&end| ends_cell(end)), |(_, length)| Some(start + length))?;
            if let Some(k) = *wanted {
                values[k]
                    .push(number.map_or_else(|| other(text[start..at].trim()), |(value, _)| Some(value))?);
            }
            let goes_on = bytes.get(at) == Some(&delimiter);
            if goes_on != (column + 1 < width) {
                return None;
            }
            at += usize::from(goes_on);
        }
    }
    Some(values)
}
