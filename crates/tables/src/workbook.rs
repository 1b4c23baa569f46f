//! The sheet of a workbook that holds the table.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{
    Data, DataRef, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, XlsOptions, Xlsb, Xlsx,
};
use jiff::civil::DateTime;
use series::time::{DAY, MICROSECOND, Moment};
use zip::ZipArchive;

use crate::dates::{self, Order};
use crate::field::Class;
use crate::limits::{self, NO_MEMORY};
use crate::sheet::{Placed, Sheet};
use crate::{Cell, cell, elapsed, open_document};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// The longest that a clock is taken to run on. Excel gives a later time a date in 1901.
const CLOCK_DAYS: f64 = 366.0;
/// Lists that grow by doubling take up to this many times their contents while they move.
const GROWTH: usize = 3;

fn unopened(error: impl Display) -> String {
    format!("cannot be opened as a workbook: {error}")
}

/// The size of the largest part. The sizes that an archive declares may be false, so it is unpacked to see.
fn largest_part(archive: &mut ZipArchive<Cursor<&[u8]>>, allowance: usize) -> Result<usize, String> {
    let mut left = allowance as u64;
    let mut largest = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unopened)?;
        let size = io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(unopened)?;
        left = left.checked_sub(size).ok_or_else(limits::over_allowance)?;
        largest = largest.max(size);
    }
    Ok(largest as usize)
}

fn open(bytes: &[u8], allowance: usize) -> Result<Workbook<'_>, String> {
    let file = Cursor::new(bytes);
    let ask_for = |size: usize| limits::has_room(size.saturating_mul(GROWTH)).then_some(()).ok_or(NO_MEMORY);
    if !bytes.starts_with(b"PK") {
        let mut options = XlsOptions::default();
        options.max_cells = allowance / size_of::<Data>();
        return Xls::new_with_options(file, options).map(Sheets::Xls).map_err(unopened);
    }
    let mut archive = ZipArchive::new(file.clone()).map_err(unopened)?;
    let has = |part: &str| archive.index_for_name(part).is_some();
    let is_open_document = has("content.xml");
    let is_binary = has("xl/workbook.bin");
    if !(is_open_document || has("_rels/.rels") || has("xl/workbook.xml")) {
        return Err("is a zip archive, not a table or a workbook. Unpack it first".into());
    }
    ask_for(largest_part(&mut archive, allowance)?)?;
    if is_open_document {
        let content = archive.by_name("content.xml").map_err(unopened)?;
        let size = open_document::memory_needed(content).map_err(unopened)?;
        if size > allowance {
            return Err("has cells too far apart, or repeated too often, to be held in memory. \
                        Delete stray cells, or save it as xlsx"
                .into());
        }
        ask_for(size)?;
        Ods::new(file).map(Sheets::Ods).map_err(unopened)
    } else if is_binary {
        Xlsb::new(file).map(Sheets::Xlsb).map_err(unopened)
    } else {
        Xlsx::new(file).map(Sheets::Xlsx).map_err(unopened)
    }
}

/// The sheet that is `wanted`, or else the only visible one that could hold the table.
pub(crate) fn sheet(bytes: &[u8], wanted: Option<&str>) -> Result<Sheet, String> {
    let allowance = limits::allowance(bytes.len());
    let mut workbook = open(bytes, allowance)?;
    let all = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let visible = all.clone().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let listed: Vec<String> = visible.clone().map(|sheet| format!("`{}`", sheet.name)).collect();
    let choose = match listed.len() {
        0 => "has no visible sheet. Name a hidden one in `data.sheet`".into(),
        _ => format!("has the sheets {}. Name one in `data.sheet`", listed.join(", ")),
    };
    let candidates: Vec<String> = match wanted {
        Some(wanted) => all.map(|sheet| sheet.name.clone()).filter(|name| name == wanted).collect(),
        None => visible.map(|sheet| sheet.name.clone()).collect(),
    };
    if let [only] = &candidates[..] {
        return read(&mut workbook, only, allowance)
            .map_err(|cause| format!("has the sheet `{only}`, which cannot be read: {cause}"));
    }
    // A page of notes may well have a date, so sheets with numbers come first.
    let mut with_numbers = Vec::new();
    let mut with_times = Vec::new();
    for name in &candidates {
        let sheet = read(&mut workbook, name, allowance)
            .map_err(|cause| format!("{choose}. `{name}` cannot be read: {cause}"))?;
        if sheet.fields().any(|field| field.class() == Some(Class::Number)) {
            with_numbers.push(sheet);
        } else if with_times.len() < 2 && sheet.fields().any(|field| field.is_value()) {
            with_times.push(sheet);
        }
        if with_numbers.len() > 1 {
            break;
        }
    }
    let best = if with_numbers.is_empty() { with_times } else { with_numbers };
    <[Sheet; 1]>::try_from(best).map(|[only]| only).map_err(|_| choose)
}

fn read(workbook: &mut Workbook, name: &str, allowance: usize) -> Result<Sheet, String> {
    let mut cells = Collector { allowance, ..Collector::default() };
    match workbook {
        Sheets::Xlsx(workbook) => {
            let mut reader = workbook.worksheet_cells_reader(name).map_err(|error| error.to_string())?;
            cells.drain(|| reader.next_cell())?;
        }
        Sheets::Xlsb(workbook) => {
            let mut reader = workbook.worksheet_cells_reader(name).map_err(|error| error.to_string())?;
            cells.drain(|| reader.next_cell())?;
        }
        // These were read whole when the workbook was opened.
        Sheets::Xls(_) | Sheets::Ods(_) => {
            let range = workbook.worksheet_range(name).map_err(|error| error.to_string())?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                cells.push((top + row as u32, left + column as u32), data.clone())?;
            }
        }
    }
    cells.finish().ok_or_else(|| format!("it {NO_MEMORY}"))
}

#[derive(Default)]
struct Collector {
    cells: Vec<Placed>,
    allowance: usize,
    /// The bytes taken so far, and those known to be free.
    used: usize,
    granted: usize,
    /// The columns that have a time without a date.
    clocks: HashSet<u32>,
    /// The indices and days of cells that are either dates in 1900 or clock times past midnight.
    early: Vec<(usize, f64)>,
}

impl Collector {
    fn drain<'a, E: Display>(
        &mut self,
        mut next: impl FnMut() -> Result<Option<calamine::Cell<DataRef<'a>>>, E>,
    ) -> Result<(), String> {
        while let Some(cell) = next().map_err(|error| error.to_string())? {
            self.push(cell.get_position(), cell.get_value().clone().into())?;
        }
        Ok(())
    }

    fn push(&mut self, (row, column): (u32, u32), data: Data) -> Result<(), String> {
        if let Data::DateTime(time) = &data
            && time.is_datetime()
        {
            if time.as_f64() < 1.0 {
                self.clocks.insert(column);
            } else if time.as_f64() < CLOCK_DAYS {
                self.early.push((self.cells.len(), time.as_f64()));
            }
        }
        let cell = typed(data);
        if cell.field().is_empty() {
            return Ok(());
        }
        // Many cells can share one long text in the file.
        self.used += size_of::<Placed>() + if let Cell::Text(text) = &cell { text.len() } else { 0 };
        if self.used > self.allowance || column as usize >= limits::MAX_COLUMNS {
            return Err(format!("it {}", limits::over_allowance()));
        }
        if self.used > self.granted {
            self.granted = 2 * self.used;
            if !limits::has_room(GROWTH * self.used) {
                return Err(format!("it {NO_MEMORY}"));
            }
        }
        self.cells.push(Placed { row, column, cell });
        Ok(())
    }

    fn finish(mut self) -> Option<Sheet> {
        for (index, days) in self.early {
            if self.clocks.contains(&self.cells[index].column) {
                self.cells[index].cell = elapsed_days(days);
            }
        }
        Sheet::new(self.cells)
    }
}

fn typed(data: Data) -> Cell {
    let moment = |Moment { nanoseconds, is_utc }| Cell::Moment { nanoseconds, is_utc };
    match data {
        Data::Empty => Cell::Empty,
        Data::Int(value) => Cell::Integer(value.into()),
        Data::Float(value) => Cell::Number(value),
        Data::Bool(value) => Cell::Boolean(value),
        Data::String(text) => Cell::Text(text.replace(['\n', '\r'], " ")),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => elapsed_days(time.as_f64()),
        Data::DateTime(time) => {
            civil(time).map_or_else(|| Cell::Text("#VALUE!".into()), |at| moment(Moment::local(at)))
        }
        Data::DateTimeIso(text) => dates::moment(&text, Order::DayFirst).map_or(Cell::Text(text), moment),
        Data::DurationIso(text) => elapsed::nanoseconds(&text, None)
            .map_or(Cell::Text(text), |nanoseconds| Cell::Elapsed { nanoseconds }),
        Data::Error(error) => Cell::Text(match error.to_string() {
            name if cell::is_error(&name) || cell::is_missing(&name) => name,
            // Whatever its name, it must not pass for a comment.
            name => format!("Err:{name}"),
        }),
    }
}

/// Finer digits than microseconds come from storing days in binary.
fn elapsed_days(days: f64) -> Cell {
    let microseconds = (days * (DAY / MICROSECOND) as f64).round() as i64;
    Cell::Elapsed { nanoseconds: i128::from(microseconds) * MICROSECOND }
}

/// `None` for Excel's 29 February 1900, which never was.
fn civil(time: ExcelDateTime) -> Option<DateTime> {
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let nanosecond = i32::from(milli) * 1_000_000;
    DateTime::new(year as i16, month as i8, day as i8, hour as i8, minute as i8, second as i8, nanosecond)
        .ok()
}
