//! What an OpenDocument spreadsheet would take in memory.
//!
//! Its reader fills the whole rectangle around a sheet's cells, and a few bytes can repeat a cell a billion times.

use std::io::{BufReader, Read};

use calamine::Data;
use quick_xml::events::{BytesStart, Event};

/// In floating point, which cannot overflow.
#[derive(Clone, Copy, Default)]
struct Extent {
    rows: f64,
    columns: f64,
}

impl Extent {
    fn cells(self) -> f64 {
        self.rows * self.columns
    }
}

fn repeats(element: &BytesStart, attribute: &str) -> f64 {
    let count = element.try_get_attribute(attribute).ok().flatten();
    count.and_then(|count| count.value.parse::<u64>().ok()).map_or(1.0, |count| count as f64)
}

fn is_filled(cell: &BytesStart) -> bool {
    cell.attributes()
        .flatten()
        .any(|attribute| attribute.key.0.contains("value") || attribute.key.0 == "table:formula")
}

/// The bytes for all the sheets in `content.xml`.
pub(crate) fn memory_needed(content: impl Read) -> Result<usize, quick_xml::Error> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut bytes = 0.0;
    let mut reached = Extent::default();
    // Up to the last filled cell.
    let mut used = Extent::default();
    // What the current cell stands for.
    let mut repeated = Extent::default();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(row) if row.name().0 == "table:table-row" => {
                repeated = Extent { rows: repeats(&row, "table:number-rows-repeated"), columns: 0.0 };
                reached = Extent { rows: reached.rows + repeated.rows, columns: 0.0 };
            }
            Event::Start(cell) if cell.name().0.ends_with("table-cell") => {
                repeated.columns = repeats(&cell, "table:number-columns-repeated");
                reached.columns += repeated.columns;
                if is_filled(&cell) {
                    used = Extent { rows: reached.rows, columns: used.columns.max(reached.columns) };
                    // One copy of its attributes is no more than the file has.
                    bytes += cell.len() as f64 * (repeated.cells() - 1.0);
                }
            }
            Event::Text(text) => bytes += text.trim().len() as f64 * repeated.cells(),
            Event::End(table) if table.name().0 == "table:table" => {
                bytes += used.cells() * size_of::<Data>() as f64;
                [reached, used, repeated] = [Extent::default(); 3];
            }
            Event::Eof => return Ok(bytes as usize),
            _ => {}
        }
    }
}
