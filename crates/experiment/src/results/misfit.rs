//! Signs that the model is wrong, in plain words.

use super::outliers::{has_lone_outliers, is_tied};
use crate::model::spacing::median;
use crate::{Columns, Config, Data, Family, Fit, Residuals, Series, Source, figures};

/// The data are cut into this many parts along each input, to compare their scatter.
const PARTS: usize = 5;
/// The 99.99% quantile of χ² with four degrees of freedom.
const UNEVEN: f64 = 23.5;
/// The median size of a standard normal number.
const NORMAL_MEDIAN_SIZE: f64 = 0.6745;
/// The log evidence by which a log must win before it is advised.
const CLEAR_GAIN: f64 = 5.0;
/// What each row adds to that, since with many rows a slight advantage adds up.
const GAIN_A_ROW: f64 = 0.02;

pub(super) fn of_residuals(data: &Data, residuals: &Residuals) -> Vec<String> {
    let Some(score) = residuals.score else { return Vec::new() };
    let outliers = (score.outliers > 0).then(|| {
        let rows =
            if score.outliers == 1 { "1 row lies".into() } else { format!("{} rows lie", score.outliers) };
        format!(
            "{rows} more than {:.1} standard deviations from what the others predict: see residuals.csv.",
            residuals.threshold
        )
    });
    let unreliable = (score.unreliable > 0).then(|| {
        format!(
            "The fit leans so hard on {} of its rows that their leave-one-out residuals, and the score, are too kind. \
             A larger `inference.budget` fits the model again without each.",
            score.unreliable
        )
    });
    let along = |input: usize| {
        let (x, mut rows) = (&data.given.x[input].values, data.dataset.order.clone());
        rows.sort_by(|&a, &b| x[a as usize].total_cmp(&x[b as usize]));
        let z: Vec<(f64, f64)> =
            rows.iter().map(|&row| (x[row as usize], residuals.loo_z[row as usize])).collect();
        missed_pattern(&data.inputs[input], &z).or_else(|| {
            uneven_noise(data, input, &z, residuals.threshold).filter(|_| {
                data.family == Family::Gaussian && !is_tied(data) && !has_lone_outliers(data, residuals)
            })
        })
    };
    (0..data.inputs.len()).find_map(along).into_iter().chain(outliers).chain(unreliable).collect()
}

/// Bartlett's test, with each part's own outliers cut back so that they do not pass for a change of noise.
fn uneven_noise(data: &Data, input: usize, z: &[(f64, f64)], cut: f64) -> Option<String> {
    let parts: Vec<&[(f64, f64)]> =
        (0..PARTS).map(|k| &z[k * z.len() / PARTS..(k + 1) * z.len() / PARTS]).collect();
    let squares = |part: &[(f64, f64)]| {
        let typical = median(&mut part.iter().map(|(_, z)| z.abs()).collect::<Vec<_>>()) / NORMAL_MEDIAN_SIZE;
        part.iter().map(|(_, z)| z.abs().min(cut * typical).powi(2)).sum::<f64>()
    };
    let variance = |part: &[(f64, f64)]| squares(part) / part.len() as f64;
    let pooled = parts.iter().map(|part| squares(part)).sum::<f64>() / z.len() as f64;
    let statistic: f64 = parts.iter().map(|part| part.len() as f64 * (pooled / variance(part)).ln()).sum();
    let by_variance = |a: &&&[(f64, f64)], b: &&&[(f64, f64)]| variance(a).total_cmp(&variance(b));
    let (quiet, loud) = (parts.iter().min_by(by_variance)?, parts.iter().max_by(by_variance)?);
    let ratio = (variance(loud) / variance(quiet)).sqrt();
    let place = |part: &[(f64, f64)]| match part[part.len() / 2].0 {
        x if data.given.x[input].is_date() || x.fract() == 0.0 => data.position_text(input, x),
        x => figures::rounded(x, figures::digits_for(z[0].0, x, z[z.len() - 1].0)),
    };
    (z.len() >= 5 * PARTS && statistic.is_finite() && statistic > UNEVEN && ratio > 1.5).then(|| {
        format!(
            "The noise changes along {}: it is about {} times larger near {} than near {}. \
             The band is too narrow at the first and too wide at the second.",
            data.inputs[input],
            figures::rounded(ratio.min(1e3), 2),
            place(loud),
            place(quiet)
        )
    })
}

/// Under a right model, neighbours' leave-one-out residuals lean apart, never together.
fn missed_pattern(name: &str, z: &[(f64, f64)]) -> Option<String> {
    let products: f64 =
        z.windows(2).filter(|pair| pair[0].0 < pair[1].0).map(|pair| pair[0].1 * pair[1].1).sum();
    let correlation = products / z.iter().map(|(_, z)| z * z).sum::<f64>().max(0.8 * z.len() as f64);
    (correlation > (4.0 / (z.len() as f64).sqrt()).max(0.15)).then(|| {
        format!("Neighbouring residuals along {name} lean the same way, so the model misses some structure.")
    })
}

/// Compares quick fits of part of the data, with and without each log that their range makes plausible.
pub(super) fn of_scales(fit: &Fit) -> Option<String> {
    let (data, rows) = (&fit.data, &fit.data.dataset.order);
    let spans = |series: &Series, ratio: f64| {
        let (low, high) =
            series.values.iter().fold((f64::INFINITY, 0.0f64), |(low, high), &x| (low.min(x), high.max(x)));
        !series.is_date() && low > 0.0 && high > ratio * low
    };
    let may_log = [
        !data.log_x && data.given.x.iter().all(|input| spans(input, 30.0)),
        !data.log_y && spans(&data.given.y, 4.0),
    ];
    if may_log == [false; 2]
        || fit.members.is_empty()
        || data.family != Family::Gaussian
        || data.inputs.len() > 3
    {
        return None;
    }
    // Runs of neighbours keep the fine structure that every tenth row would lose.
    let stride = rows.len().div_ceil(if data.inputs.len() == 1 { 2000 } else { 160 });
    let sample: Vec<u32> = rows.chunks(20).step_by(stride).flatten().copied().collect();
    let columns = Columns { others: Vec::new(), ..data.given.select(&sample) };
    let evidence = |[log_x, log_y]: [bool; 2]| {
        let (log_x, log_y) = (log_x || data.log_x, log_y || data.log_y);
        let text = format!("kernel.type = 'matern32'\ndata = {{ log_x = {log_x}, log_y = {log_y} }}");
        let config = Config::new(Source::parse("", &text).ok()?, &crate::Registry::builtin()).ok()?;
        Fit::new(config.clone(), Data::new(columns.clone(), &config).ok()?, &()).ok()?.log_evidence
    };
    let plain = evidence([false; 2])?;
    let options = [([true, false], "--log-x"), ([false, true], "--log-y"), ([true, true], "--log-x --log-y")];
    let possible = options.into_iter().filter(|(logs, _)| (0..2).all(|k| may_log[k] || !logs[k]));
    let gains = possible.filter_map(|(logs, flags)| {
        Some((evidence(logs)? - plain, logs.iter().filter(|log| **log).count(), flags))
    });
    let (gain, _, flags) =
        gains.max_by(|a, b| (a.0 - CLEAR_GAIN * a.1 as f64).total_cmp(&(b.0 - CLEAR_GAIN * b.1 as f64)))?;
    (gain > CLEAR_GAIN + GAIN_A_ROW * sample.len() as f64).then(|| format!("A log scale suits these data clearly better, by {gain:.0} in log evidence on a trial fit. Add {flags}."))
}
