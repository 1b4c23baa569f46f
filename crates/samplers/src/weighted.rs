//! What the two samplers share: which peaks count, how many draws are enough, and draws as a posterior.

use grid_inference::{Context, LogDensity, Peak, Posterior, Score};
use ndarray::Array2;

/// Peaks with less than this log share of the mass are left out.
const MINOR_PEAK: f64 = -9.0;

pub(crate) fn main_peaks<'a>(context: &Context<'a>) -> Option<Vec<&'a Peak>> {
    let highest = context.peaks.first()?.log_mass();
    Some(context.peaks.iter().filter(|peak| peak.log_mass() > highest + MINOR_PEAK).collect())
}

/// The effective sample size to aim for. 1,000 places a median within 0.04 standard deviations.
pub(crate) fn wanted_size(density: &dyn LogDensity, share: f64) -> f64 {
    let size = match (density.is_dear(), density.is_costly()) {
        // Sampling the function too is a reference for the other methods, so its own error must be small.
        _ if density.latent() > 0 => 2500.0,
        (true, _) => 400.0,
        (_, true) => 1000.0,
        _ => 5000.0,
    };
    (size * share).max(200.0)
}

pub(crate) fn effective_size(weights: &[f64]) -> f64 {
    let size =
        weights.iter().sum::<f64>().powi(2) / weights.iter().map(|weight| weight * weight).sum::<f64>();
    if size.is_finite() { size } else { 0.0 }
}

/// Draws with the same owner form a mode.
pub(crate) fn posterior(
    method: &'static str,
    owners: &[usize],
    points: Array2<f64>,
    scores: Vec<Score>,
    log_masses: &[f64],
) -> Option<Posterior> {
    let mut tops = vec![None; owners.iter().max()? + 1];
    for (draw, &owner) in owners.iter().enumerate() {
        if tops[owner].is_none_or(|top: usize| scores[draw].log_density > scores[top].log_density) {
            tops[owner] = Some(draw);
        }
    }
    let top_of: Vec<usize> = owners.iter().filter_map(|&owner| tops[owner]).collect();
    Posterior::new(method, points, scores, log_masses, &top_of)
}
