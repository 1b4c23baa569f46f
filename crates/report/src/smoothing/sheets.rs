//! A fit's CSV files.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use experiment::{Curve, Drawn, Fit, Smoothing};

use crate::sheet::Sheet;

pub(super) fn write(smoothing: &Smoothing, folder: &Path) -> io::Result<()> {
    let inputs = &smoothing.fit.data().inputs;
    write_curve(inputs, &smoothing.predicted.curve, File::create(folder.join("curve.csv"))?)?;
    write_draws(inputs, &smoothing.predicted, &folder.join("draws.csv"))?;
    write_settings(&smoothing.fit, &folder.join("hyperparameters.csv"))
}

fn write_curve(inputs: &[String], curve: &Curve, out: impl Write) -> io::Result<()> {
    let extras = [("joint_map", &curve.joint_map), ("truth", &curve.truth)];
    let extras: Vec<_> =
        extras.into_iter().filter_map(|(name, values)| Some((name, values.as_ref()?))).collect();
    let own = ["mean", "sd", "q025", "q975", "obs_sd", "obs_q025", "obs_q975"]
        .into_iter()
        .chain(extras.iter().map(|extra| extra.0));
    let mut sheet = Sheet::new(out, &inputs.iter().map(String::as_str).chain(own).collect::<Vec<_>>())?;
    for (row, (function, observation)) in curve.function.iter().zip(&curve.observation).enumerate() {
        sheet.numbers(curve.points.row(row).iter().copied())?;
        sheet.numbers([function.mean, function.sd, function.q025, function.q975])?;
        sheet.numbers([observation.sd, observation.q025, observation.q975])?;
        sheet.row(extras.iter().map(|(_, values)| values[row]))?;
    }
    sheet.finish()
}

fn write_draws(inputs: &[String], Drawn { curve, draws }: &Drawn, path: &Path) -> io::Result<()> {
    let header: Vec<String> =
        inputs.iter().cloned().chain((1..=draws.ncols()).map(|k| format!("draw_{k}"))).collect();
    let mut sheet = Sheet::create(path, &header)?;
    for (point, draws) in curve.points.rows().into_iter().zip(draws.rows()) {
        sheet.row(point.iter().chain(draws).copied())?;
    }
    sheet.finish()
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
    sheet.finish()
}
