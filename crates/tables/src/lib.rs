//! A user's file as named columns.
//!
//! A [`Table`] settles the file's layout from its first rows, and keeps the text. Columns become numbers only
//! when they are asked for, so a column of notes never gets in the way. No row is dropped in silence: a cell
//! is a number, a missing value, or an error with its line.

mod cell;
mod columns;
mod containers;
mod dates;
mod layout;
mod measure;
mod memory;
mod names;
mod plain;
mod records;
mod table;

pub use cell::Decimal;
pub use columns::{Kind, Values};
pub use containers::{Encoding, decode, encoding};
pub use dates::{DateFormat, Order, date_ticks, parse_date};
pub use measure::Measure;
pub use memory::{Cell, Cells};
pub use names::{Column, Roles, nearest};
pub use table::{Lines, Options, Table, TableError};
