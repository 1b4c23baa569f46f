//! The files and the page of a fit.

mod answers;
mod curve;
mod departures;
mod hyperparameters;
mod map;
mod sheets;

use std::io;
use std::path::Path;

pub(crate) use curve::line;
use experiment::figures::{digits_for, percent, rounded};
use experiment::{ColumnNames, Layout, Reading, Smoothing, Summary};
use serde_json::Value;
pub(crate) use sheets::Rows;

use crate::page::{Page, Section, Table};

const MOST_MODES: usize = 12;

pub(crate) fn write(smoothing: &Smoothing, folder: &Path) -> io::Result<(Page, Value)> {
    let (written, page) = rayon::join(|| sheets::write(smoothing, folder), || page(smoothing));
    written?;
    Ok((page?, serde_json::to_value(&smoothing.summary)?))
}

fn page(smoothing: &Smoothing) -> io::Result<Page> {
    let summary = &smoothing.summary;
    let caption = match smoothing.layout {
        Layout::Line => {
            "At each point, the band holds the true value with 95% probability. It includes the uncertainty about how smooth the curve is. \
             Each draw is one curve that the data allow."
        }
        Layout::Map(..) => {
            "The data where they lie, and the mean and standard deviation of the field. The mean is smoother than the truth. A draw shows how rough that may be."
        }
        Layout::Slices(_) => {
            "The function and its 95% band along each input, with the others at their medians."
        }
    };
    let adjusted = if smoothing.is_adjusted() {
        " The function is for average covariates, and the data are shown with the covariates' effects taken out."
    } else {
        ""
    };
    let caption = [caption, adjusted].concat();
    let function = match smoothing.layout {
        Layout::Line => curve::figure(smoothing),
        Layout::Map(columns, rows) => map::figure(smoothing, (columns, rows)),
        Layout::Slices(length) => curve::slices(smoothing, length),
    };
    let mut sections = vec![Section::new("The function", caption).figure("curve.svg", &function)?];
    sections.extend(departures::noise(smoothing)?);
    sections.extend(departures::jumps(smoothing));
    sections.extend(relevance(summary));
    sections.extend(accuracy(summary));
    sections.extend(answers::sections(smoothing)?);
    if !summary.hyperparameters.is_empty() {
        let text = "Each posterior beside its prior, as densities over the logarithm. \
                    Where the two look alike, the data say little.";
        let densities: Vec<_> = smoothing.fit.marginals().iter().map(|marginal| marginal.density()).collect();
        let figure = hyperparameters::densities(&densities, summary);
        sections.push(
            Section::new("Hyperparameters", text)
                .figure("hyperparameters.svg", &figure)?
                .main_table(statistics(summary)),
        );
    }
    if let Some(figure) = hyperparameters::fit_and_volume(smoothing) {
        let text = "The log likelihood is the sum of two terms. The fit says how well the best curve matches the data. \
                    The volume says what share of the prior's curves match about as well. \
                    The joint MAP sees only the fit and the prior; the posterior weighs all three.";
        sections.push(Section::new("Fit and volume", text).figure("fit-and-volume.svg", &figure)?);
    }
    sections.extend(departures::models(summary));
    sections.extend(modes(summary));
    sections.push(Section::new("The run", "").table(details(summary)));
    let subject = subject(&summary.columns, summary.n, &summary.reading);
    Ok(Page { subject, lead: summary.finding.clone(), warnings: summary.warnings.clone(), sections })
}

/// Which columns were taken for what, and how many rows.
pub(crate) fn subject(ColumnNames { x, y, err }: &ColumnNames, rows: usize, reading: &Reading) -> String {
    let err = err.as_ref().map_or(String::new(), |err| format!(", error bars = {err}"));
    let comments = match reading.lines.map_or(0, |lines| lines.comments) {
        0 => String::new(),
        1 => " and 1 line of comment".into(),
        count => format!(" and {count} lines of comment"),
    };
    format!("x = {}, y = {y}{err}: {rows} rows{comments}.", x.join(" and "))
}

fn statistics(summary: &Summary) -> Table {
    let rows = summary.hyperparameters.iter().map(|(name, s)| {
        let digits = digits_for(s.q025, s.median, s.q975);
        let joint = summary
            .joint_map
            .as_ref()
            .map(|map| map.get(name).map_or(String::new(), |value| rounded(*value, digits)));
        let values = [s.median, s.q025, s.q975, s.mode].map(|value| rounded(value, digits));
        [name.clone()].into_iter().chain(values).chain(joint).collect()
    });
    let header = ["hyperparameter", "median", "2.5%", "97.5%", "mode", "joint MAP"];
    Table::new(&header[..5 + usize::from(summary.joint_map.is_some())], rows)
}

fn relevance(summary: &Summary) -> Option<Section> {
    let mut inputs: Vec<_> = summary.relevance.iter().collect();
    inputs.sort_by(|a, b| b.1.total_cmp(a.1));
    let row = |(name, &share): (&String, &f64)| {
        let verdict = match share {
            0.1.. => "much",
            0.01.. => "a little",
            _ => "hardly",
        };
        vec![name.clone(), percent(share), verdict.into()]
    };
    let text = "The share of the function's variance that each input has a part in, alone or with others.";
    let table = Table::new(&["input", "share", "matters"], inputs.into_iter().map(row));
    (!table.rows.is_empty()).then(|| Section::new("Which inputs matter", text).main_table(table))
}

fn accuracy(summary: &Summary) -> Option<Section> {
    let accuracy = summary.accuracy.as_ref()?;
    let text = format!(
        "The data were simulated. The 95% band holds {} of the true curve.",
        percent(accuracy.coverage)
    );
    let name = |key: &str| match key {
        "mean" => "posterior mean",
        "draws" => "a posterior draw",
        _ => "joint MAP",
    };
    let rows = accuracy.rmse.iter().map(|(key, error)| vec![name(key).into(), rounded(*error, 3)]);
    Some(Section::new("Against the truth", text).main_table(Table::new(&["estimate", "RMS error"], rows)))
}

/// One mode for each model is no news, so the table appears only where a model has more.
fn modes(summary: &Summary) -> Option<Section> {
    let modes: Vec<_> = summary
        .modes
        .iter()
        .filter(|mode| mode.probability >= 0.01 && mode.rivals.is_empty())
        .take(MOST_MODES)
        .collect();
    (1..modes.len()).find(|&k| modes[..k].iter().any(|other| other.kernel == modes[k].kernel))?;
    let header: Vec<&str> = ["kernel", "probability"]
        .into_iter()
        .chain(summary.hyperparameters.keys().map(String::as_str))
        .collect();
    let rows = modes.iter().map(|mode| {
        let values = summary.hyperparameters.iter().map(|(name, s)| {
            mode.at
                .get(name)
                .map_or(String::new(), |value| rounded(*value, digits_for(s.q025, s.median, s.q975)))
        });
        [mode.kernel.clone(), percent(mode.probability)].into_iter().chain(values).collect()
    });
    let text = "The data can be read in more than one way. The curve and its band average over all of them.";
    Some(Section::new("Modes", text).table(Table::new(&header, rows)))
}

fn details(summary: &Summary) -> Table {
    let evidence = summary.log_evidence.map_or("none".into(), |evidence| format!("{evidence:.2}"));
    let facts = [
        ("log evidence", evidence),
        ("likelihood", summary.likelihood.into()),
        ("method", summary.method.clone()),
        ("solver", summary.solver.clone()),
        ("likelihoods computed", summary.evaluations.to_string()),
        ("seconds for inference", rounded(summary.seconds.inference, 2)),
    ];
    let diagnostics = summary.diagnostics.iter().map(|(name, value)| {
        (*name, if value.fract() == 0.0 { value.to_string() } else { rounded(*value, 4) })
    });
    let rows = facts.into_iter().chain(diagnostics).map(|(name, value)| vec![name.replace('_', " "), value]);
    Table::new(&["rows fitted", &summary.n.to_string()], rows)
}
