//! Workbooks and columns in memory, against text.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};
use tables::{Cell, Cells, Kind, Lines, Measure, Options, Table};

use crate::common::{assert_refused, column_of, memory_column, numbers, table, text_column};

const MINUTE: i128 = 60_000_000_000;
const DAY: i128 = 1440 * MINUTE;
/// Excel's number for 1 January 1970.
const EXCEL_1970: f64 = 25569.0;

fn write(sheet: &mut Worksheet, row: u32, column: u16, cell: &Cell) {
    let days = |nanoseconds: i128| nanoseconds as f64 / DAY as f64;
    let format = |code| Format::new().set_num_format(code);
    match *cell {
        Cell::Empty => return,
        Cell::Number(value) => sheet.write(row, column, value),
        Cell::Integer(value) => sheet.write(row, column, value as f64),
        Cell::Boolean(value) => sheet.write(row, column, value),
        Cell::Text(ref text) => sheet.write(row, column, text),
        Cell::Moment { nanoseconds, .. } => {
            let serial = EXCEL_1970 + days(nanoseconds);
            // Excel counts a 29 February 1900, as day 60.
            sheet.write_with_format(row, column, serial - f64::from(serial <= 60.0), &format("yyyy-mm-dd"))
        }
        Cell::Elapsed { nanoseconds } => {
            sheet.write_with_format(row, column, days(nanoseconds), &format("h:mm"))
        }
    }
    .unwrap();
}

/// The columns `v`, with these cells, and `w`.
fn workbook(cells: &[Cell], beside: &Cell) -> Workbook {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["v", "w"]).unwrap();
    for (row, cell) in (1..).zip(cells) {
        write(sheet, row, 0, cell);
        write(sheet, row, 1, beside);
    }
    workbook
}

fn saved(mut workbook: Workbook) -> Vec<u8> {
    workbook.save_to_buffer().unwrap()
}

fn text(text: &str) -> Cell {
    Cell::Text(text.into())
}

#[test]
fn text_workbooks_and_memory_agree() {
    let moment = |days: i128| Cell::Moment { nanoseconds: days * DAY, is_utc: false };
    let elapsed = |minutes: i128| Cell::Elapsed { nanoseconds: minutes * MINUTE };
    let cases = [
        (
            Kind::Numbers,
            ["1.5", "NA", "2"],
            [Cell::Number(1.5), Cell::Empty, Cell::Integer(2)],
            [1.5, f64::NAN, 2.0],
        ),
        (
            Kind::Numbers,
            ["1,5", " 2 ", "1.200"],
            [text("1,5"), Cell::Integer(2), Cell::Number(1200.0)],
            [1.5, 2.0, 1200.0],
        ),
        (Kind::YesNo, ["Yes", "f", "1"], [true, false, true].map(Cell::Boolean), [1.0, 0.0, 1.0]),
        (
            Kind::Labels,
            ["1", "", "2.5"],
            [Cell::Number(1.0), Cell::Empty, Cell::Number(2.5)],
            [0.0, 1.0, 2.0],
        ),
        (
            Kind::NumbersOrTimes,
            ["1900-01-01", "1900-02-01", "2020-01-01"],
            [-25567, -25536, 18262].map(moment),
            [-25567.0, -25536.0, 18262.0],
        ),
        (
            Kind::NumbersOrTimes,
            ["23:30:00", "24:00:00", "24:30:00"],
            [1410, 1440, 1470].map(elapsed),
            [23.5, 24.0, 24.5],
        ),
    ];
    for (kind, texts, typed, expected) in cases {
        let in_memory = |cells: [Cell; 3]| memory_column(Cells::Mixed(cells.into()), kind).unwrap();
        let in_workbook = |cells: [Cell; 3]| {
            column_of(&table(saved(workbook(&cells, &Cell::Number(0.5)))), "v", kind).unwrap()
        };
        let from_text = text_column("v", &texts, kind).unwrap();
        // Compared as text, in which NaN equals itself.
        assert_eq!(format!("{:?}", from_text.numbers), format!("{expected:?}"));
        for read in [
            in_memory(texts.map(text)),
            in_workbook(texts.map(text)),
            in_memory(typed.clone()),
            in_workbook(typed),
        ] {
            assert_eq!(format!("{read:?}"), format!("{from_text:?}"));
        }
    }
}

#[test]
fn columns_in_memory() {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<Table>();
    let ids = vec![
        Cell::Integer(9_007_199_254_740_993),
        Cell::Number(9_007_199_254_740_992.0),
        Cell::Number(f64::NAN),
    ];
    let labels = memory_column(Cells::Mixed(ids), Kind::Labels).unwrap().labels;
    assert_eq!(labels, ["9007199254740993", "9007199254740992", ""]);
    let days = Cells::Moments { ticks: vec![i64::MIN, 3], nanoseconds_per_tick: DAY as i64, is_utc: true };
    let read = memory_column(days, Kind::NumbersOrTimes).unwrap();
    assert!(
        read.numbers[0].is_nan() && read.numbers[1] == 3.0 && read.measure == Measure::Date { is_utc: true }
    );
    let infinite = Cells::Numbers(vec![1.0, f64::NAN, f64::INFINITY]);
    assert_refused(memory_column(infinite, Kind::Numbers), "`v`, at index 2: `inf` is not a finite number");
    let far = Cells::Mixed(vec![Cell::Moment { nanoseconds: i128::MAX, is_utc: false }]);
    assert_refused(memory_column(far, Kind::NumbersOrTimes), "out of range");
    let uneven =
        [("x", 30), ("y", 29)].map(|(name, length)| (name.into(), Cells::Numbers(vec![0.0; length])));
    assert_refused(Table::of_columns(uneven.into()).map(drop), "`x` has 30 values, and `y` has 29");
}

#[test]
fn typed_cells_keep_their_values() {
    let bytes = saved(workbook(&[text("1,5"), text("2,5")], &Cell::Number(3.492)));
    assert_eq!([numbers(&bytes, "v"), numbers(&bytes, "w")], [Ok(vec![1.5, 2.5]), Ok(vec![3.492; 2])]);
}

#[test]
fn an_error_cell_is_no_comment() {
    let mut book = workbook(&[1, 2, 3, 4].map(Cell::Integer), &Cell::Number(0.5));
    book.worksheet_from_index(0).unwrap().write(2, 0, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    assert_refused(numbers(saved(book), "v"), "line 3, column `v`: `#DIV/0!` is a spreadsheet's error");
}

#[test]
fn a_stray_cell_costs_nothing_and_hides_no_sheet() {
    let mut book = workbook(&[1, 2].map(Cell::Integer), &Cell::Number(0.5));
    book.worksheet_from_index(0).unwrap().write(1_048_575, 16_383, ".").unwrap();
    let file = table(book.save_to_buffer().unwrap());
    assert_eq!(file.names(), ["v", "w"]);
    let lines = Lines {
        rows: 2,
        heading: 1,
        comments: 0,
        blank: 1_048_572,
        closing: 1,
        closing_from: Some(1_048_576),
    };
    assert_eq!(file.lines(), lines);
    book.add_worksheet().write_row(0, 0, [1, 2]).unwrap();
    assert_refused(numbers(saved(book), "v"), "`Sheet1`, `Sheet2`. Name one");
}

#[test]
fn hidden_sheets_do_not_count() {
    let mut book = workbook(&[Cell::Moment { nanoseconds: DAY, is_utc: false }], &text("yes"));
    book.add_worksheet().set_hidden(true).write_row(0, 0, [7, 8]).unwrap();
    let bytes = saved(book);
    assert_eq!(column_of(&table(&bytes), "w", Kind::YesNo).unwrap().numbers, [1.0]);
    let hidden = Table::parse("file", bytes, &Options { sheet: Some("Sheet2".into()), ..Options::default() });
    assert_eq!(column_of(&hidden.unwrap(), "2", Kind::Numbers).unwrap().numbers, [8.0]);
}

fn zipped(parts: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A workbook of two sheets, with the first one's contents replaced.
fn with_first_sheet(content: &[u8]) -> Vec<u8> {
    let mut book = workbook(&[Cell::Integer(1)], &Cell::Integer(2));
    book.add_worksheet().write_row(0, 0, [1, 2]).unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(saved(book))).unwrap();
    zipped((0..archive.len()).map(|index| {
        let mut part = archive.by_index(index).unwrap();
        let name = part.enclosed_name().unwrap().to_string_lossy().replace('\\', "/");
        let mut bytes = Vec::new();
        std::io::copy(&mut part, &mut bytes).unwrap();
        let bytes = if name.ends_with("sheet1.xml") { content.to_vec() } else { bytes };
        (name, bytes)
    }))
}

#[test]
fn an_unreadable_sheet_is_named() {
    let bytes = with_first_sheet(b"<worksheet><sheetData><row><c r=\"?\">");
    assert_refused(
        numbers(bytes, "1"),
        "`Sheet1`, `Sheet2`. Name one in `data.sheet`. `Sheet1` cannot be read",
    );
}

#[test]
fn a_workbook_that_unpacks_too_far_is_refused() {
    assert_refused(numbers(with_first_sheet(&vec![b' '; 100_000_001]), "1"), "unpacks to over 100 MB");
}

fn open_document(rows: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><table:table table:name=\"S\">{rows}</table:table></office:document-content>"
    );
    let parts = [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &content),
    ];
    zipped(parts.map(|(name, content)| (name.into(), content.into())))
}

#[test]
fn open_document_times_and_repeats() {
    let row = |repeats: u32, cell: &str| {
        format!(
            "<table:table-row table:number-rows-repeated=\"{repeats}\"><table:table-cell {cell}/></table:table-row>"
        )
    };
    let clock = row(2, "office:value-type=\"time\" office:time-value=\"PT08H30M00S\"");
    let padding = row(1_000_000, "table:number-columns-repeated=\"16000\"");
    assert_eq!(numbers(open_document(&[&*clock, &padding].concat()), "1"), Ok(vec![8.5; 2]));
    let stray = row(1, "table:number-columns-repeated=\"26\" office:value=\"1\"");
    assert_refused(numbers(open_document(&[clock, padding, stray].concat()), "1"), "too far apart");
}

#[test]
fn a_zip_archive_is_no_workbook() {
    assert_refused(numbers(zipped([("a.csv".into(), b"x,y\n1,2\n".into())]), "x"), "is a zip archive");
}
