//! What the two samplers share: which peaks count, how many draws are enough, and draws as a posterior.

use grid_inference::{Context, Convergence, Cost, LogDensity, Peak, Posterior, Score};
use ndarray::Array2;

/// Peaks with less than this log share of the mass are left out.
const MINOR_PEAK: f64 = -9.0;
/// This effective sample size places a median within 0.02 standard deviations.
const SIZE_IF_CHEAP: f64 = 5000.0;
/// This one places it within 0.04.
const SIZE_IF_COSTLY: f64 = 1000.0;
/// This one places it within about 0.06.
const SIZE_IF_PROHIBITIVE: f64 = 400.0;
/// Sampling the function too is a reference for the other methods, so its own error must be small.
const SIZE_WITH_LATENT: f64 = 2500.0;
/// Even a model with a small share needs enough draws for its diagnostics.
const LEAST_SIZE: f64 = 200.0;

/// A method's result, and whether its checks passed. They may pass although the budget ran out.
pub(crate) struct Checked {
    pub posterior: Posterior,
    pub passes: bool,
}

impl Checked {
    /// `failure` is the warning about a check that failed, if one did.
    pub fn new(mut posterior: Posterior, failure: Option<String>, is_out_of_budget: bool) -> Self {
        let passes = failure.is_none();
        if let Some(warning) = failure {
            posterior.doubt(warning);
        }
        if is_out_of_budget {
            posterior.convergence = Convergence::OutOfBudget;
        }
        Self { posterior, passes }
    }
}

pub(crate) fn main_peaks<'a>(context: &Context<'a>) -> Option<Vec<&'a Peak>> {
    let highest = context.peaks.first()?.log_mass();
    Some(context.peaks.iter().filter(|peak| peak.log_mass() > highest + MINOR_PEAK).collect())
}

/// The effective sample size to aim for.
pub(crate) fn wanted_size(density: &dyn LogDensity, share: f64) -> f64 {
    let size = match density.profile().cost {
        _ if density.latent() > 0 => SIZE_WITH_LATENT,
        Cost::Prohibitive => SIZE_IF_PROHIBITIVE,
        Cost::Costly => SIZE_IF_COSTLY,
        Cost::Cheap => SIZE_IF_CHEAP,
    };
    (size * share).max(LEAST_SIZE)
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
