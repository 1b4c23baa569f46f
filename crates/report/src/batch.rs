//! The summary and the page of many series.

use std::io;
use std::path::Path;

use experiment::figures::rounded;
use experiment::{Batch, GroupResult};
use serde_json::{Value, json};

use crate::groups::MOST_PLOTS;
use crate::page::{Page, Section, Table, digest_warnings};
use crate::plot::{Figure, Panel};
use crate::sheet::Sheet;
use crate::smoothing::subject;

/// The page lists this many groups. `summary.csv` has all.
const MOST_LISTED: usize = 200;
/// And this many medians of each, which fit across it.
const MOST_MEDIANS: usize = 4;

pub(crate) fn write(batch: &Batch, plots: Vec<Panel>, folder: &Path) -> io::Result<(Page, Value)> {
    let Batch { by, labels, results, columns, reading, .. } = batch;
    write_summary(batch, &folder.join("summary.csv"))?;
    let failed: Vec<_> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    let failures = failed.first().map(|first| {
        format!("{} of the groups could not be fitted: see summary.csv. The first: {first}", failed.len())
    });
    let fitted = labels
        .iter()
        .zip(results)
        .filter_map(|(label, result)| Some((format!("{by} {label}"), &result.as_ref().ok()?.warnings[..])));
    let warnings: Vec<String> = reading
        .warnings
        .iter()
        .cloned()
        .chain(failures)
        .chain(digest_warnings(fitted, "summary.csv"))
        .collect();
    let summary = json!({
        "task": "smooth", "by": by, "groups": results.len(), "failed": failed.len(), "columns": columns,
        "checksum": reading.checksum, "lines": reading.lines, "warnings": warnings
    });
    let count = results.len();
    let lead =
        format!("Fitted {} of {count} groups of {by}. summary.csv has a row for each.", count - failed.len());
    let subject = subject(columns, batch.rows, reading);
    Ok((Page { subject, lead, warnings, sections: sections(batch, plots)? }, summary))
}

fn write_summary(Batch { by, labels, results, names, .. }: &Batch, path: &Path) -> io::Result<()> {
    let header = [by].into_iter().chain(names).map(String::as_str).chain(["warnings", "error"]);
    let mut sheet = Sheet::create(path, &header.collect::<Vec<_>>())?;
    for (label, result) in labels.iter().zip(results) {
        let (numbers, notes) = match result {
            Ok(GroupResult { numbers, warnings }) => (&numbers[..], [warnings.join(" "), String::new()]),
            Err(error) => (&[][..], [String::new(), error.to_string()]),
        };
        sheet.text(label)?;
        sheet.numbers(numbers.iter().copied().chain(std::iter::repeat(f64::NAN)).take(names.len()))?;
        notes.iter().try_for_each(|note| sheet.text(note))?;
        sheet.end_row()?;
    }
    sheet.finish().map(drop)
}

fn sections(Batch { by, labels, results, names, .. }: &Batch, plots: Vec<Panel>) -> io::Result<Vec<Section>> {
    let first =
        |most: usize| if results.len() > most { format!("The first {most} groups.") } else { String::new() };
    let shown: Vec<usize> =
        (0..names.len()).filter(|&k| names[k].ends_with(".median")).take(MOST_MEDIANS).collect();
    let header =
        [by].into_iter().chain(shown.iter().map(|&k| &names[k])).map(String::as_str).chain(["error"]);
    let listed = labels.iter().zip(results).take(MOST_LISTED).map(|(label, result)| {
        let number = |&k: &usize| {
            let value = result.as_ref().ok().and_then(|found| found.numbers.get(k));
            value.filter(|value| value.is_finite()).map_or(String::new(), |value| rounded(*value, 4))
        };
        let error = result.as_ref().err().map(ToString::to_string).unwrap_or_default();
        [label.clone()].into_iter().chain(shown.iter().map(number)).chain([error]).collect()
    });
    let table =
        Section::new("Groups", first(MOST_LISTED)).table(Table::new(&header.collect::<Vec<_>>(), listed));
    let figure = (!plots.is_empty())
        .then(|| Section::new("Curves", first(MOST_PLOTS)).figure("curves.svg", &Figure::grid(plots, 120.0)));
    Ok(figure.transpose()?.into_iter().chain([table]).collect())
}
