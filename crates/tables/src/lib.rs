//! A user's file as named columns.
//!
//! A [`Table`] settles the file's layout from its first and last rows, and keeps the cells as they are. Columns
//! become numbers only when they are asked for, so a column of notes never gets in the way. No row is dropped
//! in silence: a cell is a number, a missing value, or an error with its line, and [`Lines`] says how every
//! other line was taken. Text, workbooks and columns in memory share one reader for each [`Kind`].
//!
//! ```
//! use tables::{Column, Kind, Options, Table};
//!
//! let options = Options::default();
//! let table = Table::parse("soil.csv", "depth (m);zinc\n0,5;210\n1,5;180\n", &options)?;
//! let depth = table.find(&Column::Name("depth".into()))?;
//! assert_eq!(table.read(&[(depth, Kind::Numbers)], &options)?[0].numbers, [0.5, 1.5]);
//! # Ok::<(), tables::TableError>(())
//! ```

mod advice;
mod cell;
mod columns;
mod containers;
mod content;
mod dates;
mod decoding;
mod delimiter;
mod document;
mod elapsed;
mod field;
mod heading;
mod layout;
mod limits;
mod memory;
mod missing;
mod names;
mod numbers;
mod open_document;
mod options;
mod plain;
mod records;
mod row;
mod shape;
mod sheet;
mod table;
mod times;
mod units;
mod values;
mod words;
mod workbook;

pub use cell::Decimal;
pub use dates::{Order, parse_date};
pub use decoding::{Encoding, decode, encoding};
pub use document::Lines;
pub use memory::{Cell, Cells};
pub use names::Roles;
pub use options::Options;
pub use series::{Column, DateFormat, Measure, date_ticks, nearest};
pub use table::{Table, TableError};
pub use values::{Kind, Values};
