//! Patterns in the leave-one-out residuals.

use super::caution::Caution;
use super::outliers::{has_lone_outliers, is_tied};
use crate::quantile::robust_sd;
use crate::{Data, Residuals};

/// The data are cut into this many parts along each input, to compare their scatter.
const PARTS: usize = 5;
/// A part with fewer rows has no variance to speak of.
const ROWS_A_PART: usize = 5;
/// The 99.99% quantile of χ² with four degrees of freedom.
const UNEVEN: f64 = 23.5;
/// A smaller ratio of noises changes a band too little to mention.
const NOTABLE_RATIO: f64 = 1.5;

/// A correlation must be this many of its standard errors.
const SIGNIFICANT: f64 = 4.0;
/// And this large, since with many rows a trifle is significant.
const NOTABLE_CORRELATION: f64 = 0.15;
/// Residuals whose variance is below this lie well inside the band, whatever their pattern.
const LEAST_VARIANCE: f64 = 0.8;

/// A row's place along an input, and its z.
type Residual = (f64, f64);

pub(super) fn of_residuals(data: &Data, residuals: &Residuals) -> Vec<Caution> {
    let Some(score) = residuals.score else { return Vec::new() };
    let along = |input: usize| {
        let x = &data.given.x[input].values;
        let mut rows = data.dataset.order.clone();
        rows.sort_by(|&a, &b| x[a as usize].total_cmp(&x[b as usize]));
        let z: Vec<Residual> =
            rows.iter().map(|&row| (x[row as usize], residuals.loo_z[row as usize])).collect();
        leans_together(&z).then_some(Caution::MissedPattern { input }).or_else(|| {
            uneven_noise(input, &z, residuals.threshold).filter(|_| {
                data.family.is_gaussian() && !is_tied(data) && !has_lone_outliers(data, residuals)
            })
        })
    };
    let outliers = (score.outliers > 0)
        .then_some(Caution::Outliers { count: score.outliers, threshold: residuals.threshold });
    let influential = (score.unreliable > 0).then_some(Caution::Influential(score.unreliable));
    (0..data.inputs.len()).find_map(along).into_iter().chain(outliers).chain(influential).collect()
}

/// Bartlett's test, with each part's own outliers cut back so that they do not pass for a change of noise.
fn uneven_noise(input: usize, z: &[Residual], cut: f64) -> Option<Caution> {
    let with_variance = |k: usize| {
        let part = &z[k * z.len() / PARTS..(k + 1) * z.len() / PARTS];
        let typical = robust_sd(part.iter().map(|(_, z)| *z));
        (part, part.iter().map(|(_, z)| z.abs().min(cut * typical).powi(2)).sum::<f64>() / part.len() as f64)
    };
    let parts: Vec<(&[Residual], f64)> = (0..PARTS).map(with_variance).collect();
    let pooled =
        parts.iter().map(|(part, variance)| part.len() as f64 * variance).sum::<f64>() / z.len() as f64;
    let statistic: f64 =
        parts.iter().map(|(part, variance)| part.len() as f64 * (pooled / variance).ln()).sum();
    let (quiet, least) = parts.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (loud, most) = parts.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let ratio = (most / least).sqrt();
    let middle = |part: &[Residual]| part[part.len() / 2].0;
    (z.len() >= ROWS_A_PART * PARTS && statistic.is_finite() && statistic > UNEVEN && ratio > NOTABLE_RATIO)
        .then(|| Caution::UnevenNoise {
            input,
            ratio,
            loud: middle(loud),
            quiet: middle(quiet),
            range: (z[0].0, z[z.len() - 1].0),
        })
}

/// Under a right model, neighbours' leave-one-out residuals lean apart, never together.
fn leans_together(z: &[Residual]) -> bool {
    let products: f64 =
        z.windows(2).filter(|pair| pair[0].0 < pair[1].0).map(|pair| pair[0].1 * pair[1].1).sum();
    let correlation =
        products / z.iter().map(|(_, z)| z * z).sum::<f64>().max(LEAST_VARIANCE * z.len() as f64);
    correlation > (SIGNIFICANT / (z.len() as f64).sqrt()).max(NOTABLE_CORRELATION)
}
