//! A fit's CSV files. A batch joins the same rows of many fits, each behind its group's label.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use experiment::{Columns, Curve, Drawn, Fit, Series, Smoothing};
use gp_inference::Data;
use rayon::prelude::*;
use series::DateFormat;

use crate::sheet::Sheet;

/// How a column's numbers are written.
enum Format {
    Number,
    Date(DateFormat),
    Label(Arc<[String]>),
}

/// Named columns of equal length.
pub(crate) struct Rows(Vec<(String, Vec<f64>, Format)>);

impl Rows {
    fn of_points(data: &Data, curve: &Curve) -> Self {
        let input = |(k, input): (usize, &Series)| input.with_values(curve.points.column(k).to_vec());
        let others = curve.others.iter().filter(|other| !data.inputs.contains(&other.name)).cloned();
        Self::of_series(data.given.x.iter().enumerate().map(input).chain(others))
    }

    fn of_series(columns: impl Iterator<Item = Series>) -> Self {
        let column = |series: Series| {
            let format = series.date_format(&series.values).map(Format::Date);
            let format = format.or(series.labels.clone().map(Format::Label)).unwrap_or(Format::Number);
            (series.title(), series.values, format)
        };
        Self(columns.map(column).collect())
    }

    /// A fit's own columns, under the names by which its config finds them.
    pub fn kept(columns: &Columns) -> Self {
        let mut rows = Self::of_series(columns.all().cloned());
        rows.0.iter_mut().zip(columns.all()).for_each(|((title, ..), series)| title.clone_from(&series.name));
        // Names that could pass for a row of data are safe in a comment, which may serve as the header.
        if columns
            .all()
            .any(|series| !series.name.starts_with(char::is_alphabetic) || series.name.parse::<f64>().is_ok())
        {
            rows.0[0].0.insert(0, '#');
        }
        rows
    }

    fn with(mut self, columns: impl IntoIterator<Item = (impl Into<String>, Vec<f64>)>) -> Self {
        self.0.extend(columns.into_iter().map(|(name, values)| (name.into(), values, Format::Number)));
        self
    }

    pub fn curve(data: &Data, curve: &Curve) -> Self {
        Self::of_points(data, curve).with(curve.columns())
    }

    pub fn draws(data: &Data, Drawn { curve, draws }: &Drawn) -> Self {
        Self::of_points(data, curve)
            .with(draws.columns().into_iter().zip(1..).map(|(draw, k)| (format!("draw_{k}"), draw.to_vec())))
    }

    pub fn residuals(Smoothing { fit, residuals, .. }: &Smoothing, has_excluded: bool) -> Self {
        let given = &fit.data().given;
        let mut excluded = vec![0.0; given.y.values.len() * usize::from(has_excluded)];
        fit.data().excluded.iter().for_each(|&row| excluded[row as usize] = 1.0);
        let columns = [
            ("fitted", residuals.fitted.clone()),
            (
                "residual",
                given.y.values.iter().zip(&residuals.fitted).map(|(y, fitted)| y - fitted).collect(),
            ),
            ("loo_mean", residuals.loo_mean.clone()),
            ("loo_sd", residuals.loo_sd.clone()),
            ("loo_z", residuals.loo_z.clone()),
            ("outlier", residuals.loo_z.iter().map(|z| f64::from(z.abs() > residuals.threshold)).collect()),
        ];
        Self::of_series(given.x.iter().chain([&given.y]).cloned())
            .with(columns)
            .with(has_excluded.then_some(("excluded", excluded)))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|(name, ..)| name.clone()).collect()
    }

    /// These of its rows as CSV, each behind the label if there is one.
    pub fn text(&self, rows: Range<usize>, label: Option<&str>) -> io::Result<Vec<u8>> {
        let mut sheet = Sheet::headless(Vec::new());
        for row in rows.start..rows.end.min(self.0[0].1.len()) {
            label.map_or(Ok(()), |label| sheet.text(label))?;
            for (_, values, format) in &self.0 {
                match format {
                    Format::Number => sheet.numbers([values[row]])?,
                    Format::Date(format) => sheet.date(&format.text(values[row]))?,
                    Format::Label(labels) => sheet.text(&labels[values[row] as usize])?,
                }
            }
            sheet.end_row()?;
        }
        sheet.finish()
    }

    pub fn write(&self, out: impl Write) -> io::Result<()> {
        /// The rows that one thread formats at a time.
        const RUN: usize = 4096;
        /// The runs that are held in memory at once.
        const RUNS: usize = 16;
        let mut out = Sheet::new(out, &self.names())?.finish()?;
        let starts: Vec<usize> = (0..self.0[0].1.len()).step_by(RUN).collect();
        for starts in starts.chunks(RUNS) {
            let texts = starts
                .par_iter()
                .map(|&start| self.text(start..start + RUN, None))
                .collect::<io::Result<Vec<_>>>()?;
            texts.iter().try_for_each(|text| out.write_all(text))?;
        }
        out.flush()
    }
}

pub(super) fn write(smoothing: &Smoothing, folder: &Path) -> io::Result<()> {
    let data = smoothing.fit.data();
    let file = |name: &str| File::create(folder.join(name));
    let residuals = || Rows::residuals(smoothing, !data.excluded.is_empty()).write(file("residuals.csv")?);
    let (residuals, rest) = rayon::join(residuals, || {
        Rows::curve(data, &smoothing.predicted.curve).write(file("curve.csv")?)?;
        Rows::draws(data, &smoothing.predicted).write(file("draws.csv")?)?;
        write_settings(&smoothing.fit, &folder.join("hyperparameters.csv"))
    });
    residuals.and(rest)
}

fn write_settings(fit: &Fit, path: &Path) -> io::Result<()> {
    let settings = fit.settings();
    let names = settings.names.iter().map(String::as_str);
    let terms = ["log_prior", "log_likelihood", "log_fit", "log_volume", "weight"];
    let mut sheet =
        Sheet::create(path, &["kernel"].into_iter().chain(names).chain(terms).collect::<Vec<_>>())?;
    for row in settings.rows {
        sheet.text(row.kernel)?;
        sheet.numbers(row.values)?;
        sheet.row([row.log_prior, row.log_likelihood, row.log_fit, row.log_volume, row.weight])?;
    }
    sheet.finish().map(drop)
}
