//! Short ways to read a table.

use std::fmt::Debug;

use tables::{Cells, Column, Kind, Options, Table, TableError, Values};

pub fn table(bytes: impl AsRef<[u8]>) -> Table {
    Table::parse("file", bytes.as_ref(), &Options::default()).unwrap()
}

pub fn column_of(table: &Table, name: &str, kind: Kind) -> Result<Values, TableError> {
    let column = table.find(&Column::Name(name.into()))?;
    Ok(table.read(&[(column, kind)], &Options::default())?.remove(0))
}

pub fn numbers(bytes: impl AsRef<[u8]>, name: &str) -> Result<Vec<f64>, TableError> {
    let table = Table::parse("file", bytes.as_ref(), &Options::default())?;
    Ok(column_of(&table, name, Kind::NumbersOrTimes)?.numbers)
}

/// Reads these cells from a file, under this name and beside a column of numbers.
pub fn text_column(name: &str, cells: &[&str], kind: Kind) -> Result<Values, TableError> {
    let rows: String = cells.iter().map(|cell| format!("1.5\t{cell}\n")).collect();
    column_of(&table(format!("other\t{name}\n{rows}")), name, kind)
}

pub fn memory_column(cells: Cells, kind: Kind) -> Result<Values, TableError> {
    column_of(&Table::of_columns(vec![("v".into(), cells)])?, "v", kind)
}

#[track_caller]
pub fn assert_refused<T: Debug>(outcome: Result<T, TableError>, words: &str) {
    assert!(outcome.as_ref().is_err_and(|error| error.to_string().contains(words)), "{outcome:?}");
}
