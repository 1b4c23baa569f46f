//! The text inside a gzip file or a workbook.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use calamine::{Data, DataType, Reader};

/// The most bytes that a compressed file may unpack to.
const MAX_UNPACKED: u64 = 8 << 30;

/// How a file's bytes stand for letters.
pub type Encoding = &'static encoding_rs::Encoding;

/// The encoding with this name, such as "windows-1252".
pub fn encoding(label: &str) -> Option<Encoding> {
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
}

/// A file's text: UTF-8, or UTF-16 where a byte-order mark says so.
pub fn decode(bytes: Vec<u8>) -> String {
    match encoding_rs::UTF_8.decode(&bytes).0 {
        // Copying a large file would take longer than checking it twice.
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).unwrap_or_default(),
        text => text.into_owned(),
    }
}

pub(crate) fn text(bytes: Vec<u8>, sheet: Option<&str>) -> Result<String, String> {
    match bytes[..] {
        [0x1f, 0x8b, ..] => {
            let mut unpacked = Vec::new();
            let read =
                flate2::read::MultiGzDecoder::new(&bytes[..]).take(MAX_UNPACKED).read_to_end(&mut unpacked);
            match read.map_err(|error| format!("is a damaged gzip file: {error}"))? as u64 {
                MAX_UNPACKED => Err(format!("unpacks to more than {} GB", MAX_UNPACKED >> 30)),
                _ => Ok(decode(unpacked)),
            }
        }
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => sheet_text(&bytes, sheet),
        _ => Ok(decode(bytes)),
    }
}

/// A sheet as tab-separated text, whose lines are the sheet's rows.
fn sheet_text(bytes: &[u8], wanted: Option<&str>) -> Result<String, String> {
    let workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes));
    let mut sheets =
        workbook.map_err(|error| format!("cannot be opened as a workbook: {error}"))?.worksheets();
    let names = sheets.iter().map(|(name, _)| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let holds_numbers =
        |cells: &calamine::Range<Data>| cells.used_cells().any(|(_, _, cell)| cell.as_f64().is_some());
    sheets.retain(|(name, cells)| wanted.map_or_else(|| holds_numbers(cells), |wanted| wanted == name));
    let [(_, cells)] = &sheets[..] else {
        return Err(format!("has the sheets {names}. Name one in `data.sheet`"));
    };
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    for row in cells.rows() {
        text += &(row.iter().map(cell_text).collect::<Vec<_>>().join("\t") + "\n");
    }
    Ok(text)
}

fn cell_text(cell: &Data) -> String {
    match cell {
        Data::DateTime(moment) if moment.is_datetime() && moment.as_f64() >= 1.0 => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        Data::DateTime(duration) => duration.as_f64().to_string(),
        Data::String(text) => format!("\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r'], " ")),
        other => other.to_string(),
    }
}
