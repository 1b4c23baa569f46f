//! The table and the figure of a sweep.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use experiment::figures::rounded;
use experiment::{Estimate, Sweep, Trial};
use serde_json::{Value, json};

use crate::page::{Page, Section, Table, digest_warnings};
use crate::plot::{BLUE, Figure, LONGEST_TEXT, Mark, Panel, Scale, Shape};
use crate::sheet::Sheet;

/// The figure and the terminal show these, where they were measured. `sweep.csv` has all.
const SHOWN: [&str; 10] = [
    "log_evidence",
    "loo_elpd",
    "rmse",
    "coverage",
    "seconds",
    "evaluations",
    "kernel.period.median",
    "kernel.scale.median",
    "kernel.amplitude.median",
    "likelihood.noise.median",
];
const MOST_ROWS: usize = 60;

fn label(trial: &Trial) -> String {
    trial.values.join(", ")
}

/// Labels for a figure, which has room for few letters. One that is cut could look like another, so then all are
/// numbered in the table's order.
fn short_labels(trials: &[&Trial]) -> Vec<String> {
    let labels: Vec<String> = trials
        .iter()
        .map(|trial| {
            label(trial)
                .replace(['{', '}', '"'], "")
                .replace("prior = ", "")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    let shown: HashSet<String> =
        labels.iter().map(|label| label.chars().take(LONGEST_TEXT).collect()).collect();
    if shown.len() == labels.len() {
        labels
    } else {
        labels.iter().zip(1..).map(|(label, row)| format!("{row}. {label}")).collect()
    }
}

pub(crate) fn write(sweep: &Sweep, folder: &Path) -> io::Result<(Page, Value)> {
    let mut measures: Vec<&str> = Vec::new();
    for name in sweep.trials.iter().flat_map(|trial| trial.measures.keys()) {
        measures.extend((!measures.contains(&&**name)).then_some(&**name));
    }
    write_sheet(sweep, &measures, &folder.join("sweep.csv"))?;
    let shown: Vec<&str> = SHOWN.into_iter().filter(|name| measures.contains(name)).collect();
    let mut ranked: Vec<&Trial> = sweep.trials.iter().collect();
    let evidence = |trial: &Trial| {
        trial.measures.get("log_evidence").map_or(f64::NEG_INFINITY, |estimate| estimate.mean)
    };
    ranked.sort_by(|a, b| evidence(b).total_cmp(&evidence(a)));
    let trials =
        if ranked.len() > MOST_ROWS { ranked[..MOST_ROWS].to_vec() } else { sweep.trials.iter().collect() };
    let mut text = match sweep.repeats {
        1 => "Each combination was run once.".to_string(),
        repeats => format!(
            "Each combination was run on the same {repeats} data sets. Bars show one standard error each way."
        ),
    };
    text.extend(
        (ranked.len() > MOST_ROWS).then(|| format!(" These are the {MOST_ROWS} with the highest evidence.")),
    );
    let section = Section::new("Comparison", text).figure("sweep.svg", &figure(&trials, &shown))?;
    let sections = vec![section.main_table(table(sweep, &trials, &shown))];
    let failed = sweep
        .trials
        .iter()
        .filter_map(|trial| Some(format!("{} failed: {}", label(trial), trial.error.as_ref()?)));
    let warned = sweep.trials.iter().map(|trial| (label(trial), &trial.warnings[..]));
    let (warnings, count): (Vec<String>, _) =
        (failed.chain(digest_warnings(warned, "sweep.csv")).collect(), sweep.trials.len());
    let findings: Vec<String> = (0..sweep.keys.len()).filter_map(|key| finding(sweep, key)).collect();
    let lead = [format!("There are {count} combinations.")]
        .into_iter()
        .chain(findings)
        .collect::<Vec<_>>()
        .join(" ");
    let summary = json!({
        "task": "sweep", "keys": sweep.keys, "combinations": count, "repeats": sweep.repeats,
        "checksum": sweep.reading.checksum, "finding": lead, "warnings": warnings
    });
    Ok((Page { lead, warnings, sections, ..Page::default() }, summary))
}

/// What the evidence says of one swept key.
fn finding(sweep: &Sweep, key: usize) -> Option<String> {
    /// A smaller difference in log evidence is a factor of under three.
    const CLEAR: f64 = 1.0;
    let name = &sweep.keys[key];
    let ranking = sweep.ranking(key)?;
    let (best, top) = ranking.first()?;
    let Some(behind) = ranking.iter().position(|(_, own)| top - own >= CLEAR) else {
        return Some(format!("`{name}` makes no clear difference to the evidence."));
    };
    let next = ranking[behind].0;
    let lead = top - ranking[behind].1;
    Some(match behind {
        1 => format!("For `{name}`, {best} has the highest evidence, {lead:.1} in the log above {next}."),
        _ => format!(
            "For `{name}`, {best} has the highest evidence, with {} close behind, and is {lead:.1} in the log above {next}.",
            ranking[1..behind].iter().map(|(value, _)| *value).collect::<Vec<_>>().join(" and ")
        ),
    })
}

fn write_sheet(sweep: &Sweep, measures: &[&str], path: &Path) -> io::Result<()> {
    let per_measure = if sweep.repeats > 1 { 2 } else { 1 };
    let columns = measures
        .iter()
        .flat_map(|name| [name.to_string(), format!("{name}_se")].into_iter().take(per_measure));
    let mut sheet = Sheet::create(
        path,
        &sweep
            .keys
            .iter()
            .cloned()
            .chain(columns)
            .chain(["warnings".into(), "error".into()])
            .collect::<Vec<_>>(),
    )?;
    for trial in &sweep.trials {
        trial.values.iter().try_for_each(|value| sheet.text(value))?;
        for name in measures {
            let cells = trial
                .measures
                .get(*name)
                .map_or([f64::NAN; 2], |estimate| [estimate.mean, estimate.standard_error]);
            sheet.numbers(cells.into_iter().take(per_measure))?;
        }
        sheet.text(&trial.warnings.join(" "))?;
        sheet.text(trial.error.as_deref().unwrap_or(""))?;
        sheet.end_row()?;
    }
    sheet.finish().map(drop)
}

fn table(sweep: &Sweep, trials: &[&Trial], shown: &[&str]) -> Table {
    let shown = &shown[..shown.len().min(6)];
    let cell = |name: &str, Estimate { mean, .. }: &Estimate| match name {
        "log_evidence" | "loo_elpd" => format!("{mean:.2}"),
        _ => rounded(*mean, 3),
    };
    let rows = trials.iter().map(|trial| {
        let cells = shown
            .iter()
            .map(|name| trial.measures.get(*name).map_or(String::new(), |estimate| cell(name, estimate)));
        trial.values.iter().cloned().chain(cells).collect()
    });
    Table::new(&sweep.keys.iter().map(String::as_str).chain(shown.iter().copied()).collect::<Vec<_>>(), rows)
}

fn figure(trials: &[&Trial], shown: &[&str]) -> Figure {
    const COLUMNS: usize = 3;
    let labels = short_labels(trials);
    let panel = |(index, name): (usize, &&str)| {
        let measured = trials
            .iter()
            .enumerate()
            .filter_map(|(row, trial)| Some((row as f64, trial.measures.get(*name)?)));
        let bars = measured.clone().filter(|(_, estimate)| estimate.standard_error.is_finite());
        let bars: Vec<_> = bars
            .map(|(row, e)| [(e.mean - e.standard_error, row), (e.mean + e.standard_error, row)])
            .collect();
        let dots: Vec<_> = measured.map(|(row, estimate)| (estimate.mean, row)).collect();
        let values = dots.iter().chain(bars.iter().flatten()).map(|(value, _)| *value);
        let across = if matches!(*name, "seconds" | "evaluations") {
            Scale::log(name, values)
        } else {
            Scale::linear(name, values)
        };
        let names =
            labels.iter().map(|label| if index % COLUMNS == 0 { label.clone() } else { String::new() });
        let marks =
            vec![Mark::new(Shape::Segments(bars), BLUE, 1.5), Mark::new(Shape::Dots(dots), BLUE, 3.5)];
        Panel::new(across.padded(0.1), Scale::names(names.collect()), marks)
    };
    Figure {
        panels: shown.iter().enumerate().map(panel).collect(),
        columns: COLUMNS,
        height: 22.0 * trials.len().max(3) as f64,
    }
}
