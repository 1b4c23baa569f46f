//! What an OpenDocument spreadsheet would take in memory.
//!
//! Its reader fills the whole rectangle around a sheet's cells, and a few bytes can repeat a cell a billion times.

use std::io::{BufReader, Read};

use calamine::Data;
use quick_xml::events::{BytesStart, Event};

fn repeats(element: &BytesStart, attribute: &str) -> f64 {
    let count = element.try_get_attribute(attribute).ok().flatten();
    count.and_then(|count| count.value.parse::<u64>().ok()).map_or(1.0, |count| count as f64)
}

fn is_filled(cell: &BytesStart) -> bool {
    cell.attributes()
        .flatten()
        .any(|attribute| attribute.key.0.contains("value") || attribute.key.0 == "table:formula")
}

/// The bytes for all the sheets in `content.xml`. Counts are floating-point, which cannot overflow.
pub(crate) fn memory_needed(content: impl Read) -> Result<usize, quick_xml::Error> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut bytes = 0.0;
    // Rows and columns so far, those up to the last filled cell, and those that the current cell stands for.
    let [mut reached, mut used, mut repeated] = [[0.0_f64; 2]; 3];
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(row) if row.name().0 == "table:table-row" => {
                repeated = [repeats(&row, "table:number-rows-repeated"), 0.0];
                reached = [reached[0] + repeated[0], 0.0];
            }
            Event::Start(cell) if cell.name().0.ends_with("table-cell") => {
                repeated[1] = repeats(&cell, "table:number-columns-repeated");
                reached[1] += repeated[1];
                if is_filled(&cell) {
                    used = [reached[0], used[1].max(reached[1])];
                    // One copy of its attributes is no more than the file has.
                    bytes += cell.len() as f64 * (repeated[0] * repeated[1] - 1.0);
                }
            }
            Event::Text(text) => bytes += text.trim().len() as f64 * repeated[0] * repeated[1],
            Event::End(table) if table.name().0 == "table:table" => {
                bytes += used[0] * used[1] * size_of::<Data>() as f64;
                [reached, used, repeated] = [[0.0; 2]; 3];
            }
            Event::Eof => return Ok(bytes as usize),
            _ => {}
        }
    }
}
