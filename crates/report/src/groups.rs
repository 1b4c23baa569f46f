//! The curves of a batch's groups, joined into one file of each kind as their fits come in.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use experiment::{Group, Layout, Smoothing};

use crate::plot::Panel;
use crate::sheet::Sheet;
use crate::smoothing::{Rows, line};

/// The panels that fit on a page.
pub(crate) const MOST_PLOTS: usize = 48;
/// The data that so small a panel can show.
const MOST_DOTS: usize = 200;
const FILES: [&str; 3] = ["curve.csv", "residuals.csv", "draws.csv"];

/// A group's fit, ready to be written.
pub struct Digest {
    /// The header and the rows for each of [`FILES`] that is written.
    sheets: Vec<(Vec<String>, Vec<u8>)>,
    plot: Option<Panel>,
}

impl Digest {
    pub(crate) fn of(Group { by, label, index }: Group, smoothing: &Smoothing) -> io::Result<Self> {
        let Smoothing { fit, predicted, .. } = smoothing;
        let data = fit.data();
        let tables =
            [Rows::curve(data, &predicted.curve), Rows::residuals(smoothing, fit.config().excludes_rows())];
        let draws = (fit.config().draws() > 0).then(|| Rows::draws(data, predicted));
        let sheet = |rows: Rows| {
            Ok(([vec![by.into()], rows.names()].concat(), rows.text(0..usize::MAX, Some(label))?))
        };
        let can_plot = smoothing.layout == Layout::Line
            && data.inputs.len() == 1
            && predicted.curve.points.iter().is_sorted();
        Ok(Self {
            sheets: tables.into_iter().chain(draws).map(sheet).collect::<io::Result<_>>()?,
            plot: (index < MOST_PLOTS && can_plot)
                .then(|| line(smoothing, predicted, MOST_DOTS).titled(label)),
        })
    }
}

/// The open files, each with its header, and the first groups' panels.
#[derive(Default)]
pub(crate) struct Groups {
    files: Vec<(Vec<String>, BufWriter<File>)>,
    plots: Vec<Panel>,
}

impl Groups {
    pub fn append(&mut self, Digest { sheets, plot }: Digest, folder: &Path) -> io::Result<()> {
        self.plots.extend(plot);
        for (k, (header, bytes)) in sheets.into_iter().enumerate() {
            if k == self.files.len() {
                let sheet = Sheet::new(BufWriter::new(File::create(folder.join(FILES[k]))?), &header)?;
                self.files.push((header.clone(), sheet.finish()?));
            }
            let (first_header, file) = &mut self.files[k];
            if *first_header != header {
                return Err(io::Error::other(format!("the groups have different columns in {}", FILES[k])));
            }
            file.write_all(&bytes)?;
        }
        Ok(())
    }

    /// Closes the files, and gives the panels.
    pub fn finish(mut self) -> io::Result<Vec<Panel>> {
        self.files.iter_mut().try_for_each(|(_, file)| file.flush())?;
        Ok(self.plots)
    }
}
