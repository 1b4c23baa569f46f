//! What a user can say about a file.

use crate::{Decimal, Encoding, Order};

/// What a user can settle where a file is ambiguous.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Further words or numbers that stand for a missing value.
    pub missing: Vec<String>,
    /// How dates such as 03/04/2020 are read.
    pub dates: Option<Order>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// How many lines at the top are no part of the table.
    pub skip: usize,
    /// Whether each line is one cell, whatever it holds.
    pub is_one_column: bool,
    /// The encoding of text that is not UTF-8.
    pub encoding: Option<Encoding>,
}
