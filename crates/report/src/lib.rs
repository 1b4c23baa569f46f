//! Finished results as CSV, JSON, SVG and HTML.
//!
//! ```
//! use experiment::{Registry, Source};
//! use report::{Destination, Draft};
//!
//! let scratch = tempfile::tempdir()?;
//! let destination = Destination::new(&scratch.path().join("sine"), &[])?;
//! let mut draft = Draft::new(&destination);
//! let source = Source::parse("the config", "data.simulate = { function = 'sine', n = 30 }")?;
//! let run = experiment::run(source, &Registry::builtin(), &(), &mut draft)?;
//! assert!(draft.save(&run, "A sine")?.report.exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each task describes its results once, as a page with figures and tables. The same description gives the report,
//! the separate figures and the terminal's text. A folder is built aside and then swapped in.

mod batch;
mod draft;
mod folder;
mod groups;
mod lessons;
mod page;
mod plot;
mod sheet;
mod smoothing;
mod staging;
mod sweep;

use std::io::{self, Write};

pub use draft::{Draft, Saved};
pub use folder::{Destination, Files, REPORT};
use gp_inference::{Curve, Data};
pub use groups::Digest;
pub use staging::abandon_runs;

/// Writes a curve as `curve.csv` has it.
pub fn write_curve(data: &Data, curve: &Curve, out: impl Write) -> io::Result<()> {
    smoothing::Rows::curve(data, curve).write(out)
}
