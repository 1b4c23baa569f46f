//! The evidence from posterior draws, by Meng and Wong's optimal bridge.

use grid_inference::{LogDensity, Score, Weighted, log_sum_exp};
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::mixture::{Component, Mixture};

/// The iteration converges in a few steps, unless the proposal hardly overlaps the draws.
const MOST_ITERATIONS: usize = 100;
/// A change in the log evidence that is far below its Monte Carlo error.
const TOLERANCE: f64 = 1e-6;

/// The log of the density's integral over the region that `draws` cover.
pub(crate) fn log_evidence(
    density: &dyn LogDensity,
    draws: ArrayView2<f64>,
    scores: &[Score],
    rng: &mut impl Rng,
) -> Option<f64> {
    // Fitting the proposal to the draws that also test it would bias the estimate.
    let half = draws.nrows() / 2;
    let proposal = Mixture(vec![Component::matching(&Weighted::new(
        draws.slice(s![..half, ..density.dimension()]).to_owned(),
        vec![1.0; half],
    ))?]);
    let log_ratios = |points: ArrayView2<f64>, scores: &[Score]| -> Vec<f64> {
        let log_normal = |z: &f64| -0.5 * (z * z + std::f64::consts::TAU.ln());
        let latent = points
            .rows()
            .into_iter()
            .map(|point| point.iter().skip(density.dimension()).map(log_normal).sum::<f64>());
        let proposed = proposal.log_densities(points).into_iter().zip(latent);
        scores.iter().zip(proposed).map(|(score, (own, latent))| score.log_density - own - latent).collect()
    };
    let own = proposal.draw(draws.nrows() - half, rng);
    let latent = Array2::from_shape_simple_fn((own.nrows(), density.latent()), || rng.sample(StandardNormal));
    let proposed = concatenate(Axis(1), &[own.view(), latent.view()]).ok()?;
    let from_proposal = log_ratios(proposed.view(), &density.evaluate(proposed.view()));
    let from_posterior = log_ratios(draws.slice(s![half.., ..]), &scores[half..]);
    let mut estimate = log_sum_exp(from_proposal.iter().copied()) - (from_proposal.len() as f64).ln();
    for _ in 0..MOST_ITERATIONS {
        let mean_logistic = |ratios: &[f64], sign: f64| {
            ratios.iter().map(|ratio| (1.0 + (sign * (estimate - ratio)).exp()).recip()).sum::<f64>()
                / ratios.len() as f64
        };
        let change = (mean_logistic(&from_proposal, 1.0) / mean_logistic(&from_posterior, -1.0)).ln();
        estimate += change;
        if change.abs() < TOLERANCE {
            break;
        }
    }
    estimate.is_finite().then_some(estimate)
}
