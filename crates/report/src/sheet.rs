//! CSV files whose numbers read back exactly, and whose text stays text in a spreadsheet.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// No more columns than this are named by the user.
const USER_COLUMNS: usize = 64;

pub(crate) struct Sheet<W: Write> {
    writer: csv::Writer<W>,
    digits: zmij::Buffer,
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_formula && !text.parse::<f64>().is_ok_and(f64::is_finite) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Keeps the kind of a system's error, such as a closed pipe.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(inner) => io::Error::new(inner.kind(), error),
        _ => error.into(),
    }
}

impl Sheet<File> {
    pub fn create(path: &Path, header: &[impl AsRef<str>]) -> io::Result<Self> {
        Self::new(File::create(path)?, header)
    }
}

impl<W: Write> Sheet<W> {
    pub fn headless(out: W) -> Self {
        Self {
            writer: csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out),
            digits: zmij::Buffer::new(),
        }
    }

    pub fn new(out: W, header: &[impl AsRef<str>]) -> io::Result<Self> {
        let mut sheet = Self::headless(out);
        // A user's column may share its name with one of ours, which come later and keep theirs.
        for (k, name) in header.iter().map(AsRef::as_ref).enumerate() {
            let is_taken = k < USER_COLUMNS && header[k + 1..].iter().any(|later| later.as_ref() == name);
            sheet.text(&if is_taken { format!("{name} (input)") } else { name.into() })?;
        }
        sheet.end_row()?;
        Ok(sheet)
    }

    pub fn text(&mut self, text: &str) -> io::Result<()> {
        self.writer.write_field(&*inert(text)).map_err(cause)
    }

    /// A date of our own making, which may start with the minus of a year.
    pub fn date(&mut self, date: &str) -> io::Result<()> {
        self.writer.write_field(date).map_err(cause)
    }

    /// NaN leaves its cell empty.
    pub fn numbers(&mut self, values: impl IntoIterator<Item = f64>) -> io::Result<()> {
        for value in values {
            let digits = if value.is_nan() { "" } else { self.digits.format(value) };
            self.writer.write_field(digits.strip_suffix(".0").unwrap_or(digits)).map_err(cause)?;
        }
        Ok(())
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        self.writer.write_record(None::<&[u8]>).map_err(cause)
    }

    pub fn row(&mut self, values: impl IntoIterator<Item = f64>) -> io::Result<()> {
        self.numbers(values)?;
        self.end_row()
    }

    pub fn finish(self) -> io::Result<W> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}
