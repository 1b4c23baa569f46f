//! Named columns of numbers in memory.
//!
//! A [`Series`] is one column, with a [`Measure`] that says whether its numbers count dates, elapsed time or
//! something of the user's own. [`Columns`] gives each series its role in a fit. Nothing here knows of files.
//!
//! ```
//! use series::{Columns, Measure};
//!
//! let mut data = Columns::xy([0.0, 31.0, 59.0], [3.1, 4.0, 7.2]);
//! data.x[0].measure = Measure::Date { is_utc: false };
//!
//! let later = data.select(&[1, 2]);
//! let dates = &later.x[0];
//! let format = dates.date_format(&dates.values).unwrap();
//! assert_eq!(format.text(dates.values[0]), "1970-02-01");
//! assert_eq!(later.y.values, [4.0, 7.2]);
//! ```

mod columns;
mod date_format;
pub mod figures;
mod measure;
mod names;
pub mod time;

pub use columns::{Columns, Series};
pub use date_format::{DateFormat, date_ticks};
pub use measure::Measure;
pub use names::{Column, nearest, suggestion};
