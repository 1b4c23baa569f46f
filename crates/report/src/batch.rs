//! The files and the page of many series, written as their fits come in.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use experiment::figures::rounded;
use experiment::{Batch, Layout, Progress, Smoothing};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use crate::page::{Page, Section, Table, digest_warnings};
use crate::plot::{Figure, Panel};
use crate::sheet::Sheet;
use crate::smoothing::{Rows, line, subject};

/// Groups are fitted and written in runs of about this many rows.
const ROWS_AT_ONCE: usize = 50_000;
const MOST_PLOTS: usize = 48;
const MOST_LISTED: usize = 200;
const FILES: [&str; 3] = ["curve.csv", "residuals.csv", "draws.csv"];

/// All that is kept of a group's fit.
struct Digest {
    /// The header and the rows for each of [`FILES`] that is written.
    sheets: Vec<(Vec<String>, Vec<u8>)>,
    numbers: IndexMap<String, f64>,
    warnings: Vec<String>,
    plot: Option<Panel>,
}

/// A row of `summary.csv`, with its numbers in the order of the columns found so far.
type Row = Result<(Vec<f64>, Vec<String>), String>;

fn digest(label: &str, smoothing: &Smoothing, is_plotted: bool) -> io::Result<Digest> {
    let (data, predicted) = (smoothing.fit.data(), &smoothing.predicted);
    let tables = [
        Rows::curve(data, &predicted.curve),
        Rows::residuals(smoothing, smoothing.fit.ensemble().config().excludes_rows()),
    ];
    let wants_draws = smoothing.fit.ensemble().config().draws() > 0;
    let sheet = |rows: Rows| Ok((rows.names(), rows.text(0..usize::MAX, Some(label))?));
    let can_plot = smoothing.layout == Layout::Line
        && data.inputs.len() == 1
        && predicted.curve.points.iter().is_sorted();
    Ok(Digest {
        sheets: tables
            .into_iter()
            .chain(wants_draws.then(|| Rows::draws(data, predicted)))
            .map(sheet)
            .collect::<io::Result<_>>()?,
        numbers: smoothing.summary.numbers(),
        warnings: smoothing.summary.warnings.clone(),
        plot: (is_plotted && can_plot).then(|| line(smoothing, predicted, 200).titled(label)),
    })
}

pub(crate) fn write(batch: &Batch, folder: &Path, progress: &dyn Progress) -> io::Result<(Page, Value)> {
    let (mut files, mut names) = (Vec::<(Vec<String>, BufWriter<File>)>::new(), IndexSet::<String>::new());
    let (mut rows, mut plots) = (Vec::<Row>::new(), Vec::new());
    progress.stage("fitting", Some((batch.labels.len(), "groups")));
    while rows.len() < batch.labels.len() {
        if progress.is_cancelled() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let sizes = (rows.len()..batch.labels.len())
            .scan(0, |sum, group| Some(std::mem::replace(sum, *sum + batch.size(group).max(200))));
        let groups = rows.len()..rows.len() + sizes.take_while(|&before| before < ROWS_AT_ONCE).count();
        for outcome in batch.fit(groups, progress, |group, fitted| {
            fitted.map(|fitted| digest(&batch.labels[group], &fitted, group < MOST_PLOTS))
        }) {
            rows.push(match outcome {
                Err(error) => Err(error.to_string()),
                Ok(digest) => {
                    let Digest { sheets, numbers, warnings, plot } = digest?;
                    append(&mut files, sheets, &batch.by, folder)?;
                    plots.extend(plot);
                    names.extend(numbers.keys().cloned());
                    Ok((
                        names.iter().map(|name| numbers.get(name).copied().unwrap_or(f64::NAN)).collect(),
                        warnings,
                    ))
                }
            });
        }
    }
    files.iter_mut().try_for_each(|(_, file)| file.flush())?;
    let failed: Vec<&String> = rows.iter().filter_map(|row| row.as_ref().err()).collect();
    if let Some(first) = failed.first().filter(|_| failed.len() == rows.len()) {
        return Err(io::Error::other(experiment::Error::Input(format!(
            "no group could be fitted. The first, `{}`: {first}",
            batch.labels[0]
        ))));
    }
    write_summary(batch, &names, &rows, &folder.join("summary.csv"))?;
    let failures = failed.first().map(|first| {
        format!("{} of the groups could not be fitted: see summary.csv. The first: {first}", failed.len())
    });
    let fitted = batch
        .labels
        .iter()
        .zip(&rows)
        .filter_map(|(label, row)| Some((format!("{} {label}", batch.by), &row.as_ref().ok()?.1[..])));
    let (reading, columns) = (batch.reading(), batch.columns().into());
    let warnings: Vec<String> = reading
        .warnings
        .iter()
        .cloned()
        .chain(failures)
        .chain(digest_warnings(fitted, "summary.csv"))
        .collect();
    let subject = subject(&columns, batch.columns().y.values.len(), reading);
    let summary = json!({
        "task": "smooth", "by": batch.by, "groups": rows.len(), "failed": failed.len(), "columns": columns,
        "checksum": reading.checksum, "lines": reading.lines, "warnings": warnings
    });
    let lead = format!(
        "Fitted {} of {} groups of {}. summary.csv has a row for each.",
        rows.len() - failed.len(),
        rows.len(),
        batch.by
    );
    Ok((Page { subject, lead, warnings, sections: sections(batch, &names, &rows, plots)? }, summary))
}

fn append(
    files: &mut Vec<(Vec<String>, BufWriter<File>)>,
    sheets: Vec<(Vec<String>, Vec<u8>)>,
    by: &str,
    folder: &Path,
) -> io::Result<()> {
    for (k, (names, bytes)) in sheets.into_iter().enumerate() {
        if k == files.len() {
            let sheet = Sheet::new(
                BufWriter::new(File::create(folder.join(FILES[k]))?),
                &[&[by.to_string()], &names[..]].concat(),
            )?;
            files.push((names.clone(), sheet.finish()?));
        }
        if files[k].0 != names {
            return Err(io::Error::other(format!("the groups have different columns in {}", FILES[k])));
        }
        files[k].1.write_all(&bytes)?;
    }
    Ok(())
}

fn write_summary(batch: &Batch, names: &IndexSet<String>, rows: &[Row], path: &Path) -> io::Result<()> {
    let header = [&batch.by].into_iter().chain(names).map(String::as_str).chain(["warnings", "error"]);
    let mut sheet = Sheet::create(path, &header.collect::<Vec<_>>())?;
    for (label, row) in batch.labels.iter().zip(rows) {
        let (numbers, notes) = match row {
            Ok((numbers, warnings)) => (&numbers[..], [warnings.join(" "), String::new()]),
            Err(error) => (&[][..], [String::new(), error.clone()]),
        };
        sheet.text(label)?;
        sheet.numbers(numbers.iter().copied().chain(std::iter::repeat(f64::NAN)).take(names.len()))?;
        notes.iter().try_for_each(|note| sheet.text(note))?;
        sheet.end_row()?;
    }
    sheet.finish().map(drop)
}

fn sections(
    batch: &Batch,
    names: &IndexSet<String>,
    rows: &[Row],
    plots: Vec<Panel>,
) -> io::Result<Vec<Section>> {
    let first =
        |most: usize| if rows.len() > most { format!("The first {most} groups.") } else { String::new() };
    let shown: Vec<usize> = (0..names.len()).filter(|&k| names[k].ends_with(".median")).take(4).collect();
    let header =
        [&batch.by].into_iter().chain(shown.iter().map(|&k| &names[k])).map(String::as_str).chain(["error"]);
    let listed = batch.labels.iter().zip(rows).take(MOST_LISTED).map(|(label, row)| {
        let number = |&k: &usize| {
            row.as_ref()
                .ok()
                .and_then(|(numbers, _)| numbers.get(k))
                .filter(|value| value.is_finite())
                .map_or(String::new(), |value| rounded(*value, 4))
        };
        [label.clone()]
            .into_iter()
            .chain(shown.iter().map(number))
            .chain([row.clone().err().unwrap_or_default()])
            .collect()
    });
    let table =
        Section::new("Groups", first(MOST_LISTED)).table(Table::new(&header.collect::<Vec<_>>(), listed));
    let figure = (!plots.is_empty())
        .then(|| Section::new("Curves", first(MOST_PLOTS)).figure("curves.svg", &Figure::grid(plots, 120.0)));
    Ok(figure.transpose()?.into_iter().chain([table]).collect())
}
