//! Adaptive importance sampling from a mixture of Student-t distributions.

use grid_inference::{Context, Integrator, LogDensity, Posterior, Score, Weighted, log_sum_exp};
use ndarray::{Array2, Axis, concatenate};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::mixture::Mixture;
use crate::pareto::{pareto_k, pareto_k_limit};
use crate::scan::Scan;
use crate::weighted::{self, effective_size};

/// Draws in rounds, and refits its proposal to all the draws so far after each.
#[derive(Clone, Copy, Debug)]
pub struct Importance;

const MOST_ROUNDS: usize = 40;
/// It gives up once each effective draw would take more than this many.
const MOST_WASTE: f64 = 40.0;
/// The same for a dear density in up to four coordinates.
const MOST_WASTE_IF_DEAR: f64 = 6.0;
/// The same after a scan, whose draws stay inefficient however long it goes on.
const MOST_WASTE_AFTER_SCAN: f64 = 12.0;
/// A round this efficient has a proposal that is not worth improving.
const EFFICIENT: f64 = 0.6;
/// This effective size places a median within 0.06 standard deviations, and needs no warning.
const ENOUGH_AFTER_SCAN: f64 = 400.0;
const MOST_SPLITS: usize = 7;

struct Round {
    points: Array2<f64>,
    scores: Vec<Score>,
    /// The log of the density over the proposal's.
    log_ratios: Vec<f64>,
    /// How much its estimate counts beside those of other rounds.
    credit: f64,
}

fn normalised(log_weights: &[f64]) -> Vec<f64> {
    let total = log_sum_exp(log_weights.iter().copied());
    log_weights.iter().map(|weight| (weight - total).exp()).collect()
}

/// Each round estimates the integral by itself, and counts in proportion to its credit.
fn log_masses(rounds: &[Round]) -> Vec<f64> {
    let total: f64 = rounds.iter().map(|round| round.credit).sum();
    let masses = rounds.iter().flat_map(|round| {
        let share = (round.credit / total.max(f64::MIN_POSITIVE) / round.scores.len() as f64).ln();
        round.log_ratios.iter().map(move |ratio| ratio + share)
    });
    masses.collect()
}

/// Weights flattened just enough to have this effective size, so that a poor start moves toward the mass.
fn tempered(log_masses: &[f64], size: f64) -> Vec<f64> {
    let weights =
        |step| normalised(&log_masses.iter().map(|mass| mass * 0.8f64.powi(step)).collect::<Vec<_>>());
    (0..30).map(weights).find(|weights| effective_size(weights) >= size).unwrap_or_else(|| weights(30))
}

impl Integrator for Importance {
    fn name(&self) -> &'static str {
        "importance"
    }

    fn about(&self) -> &'static str {
        "adaptive importance sampling, checked by its Pareto k"
    }

    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior> {
        self.sample(density, context, Scan::of(density, context.peaks).as_ref())
    }
}

impl Importance {
    /// Starts from the peaks, and from a scan if there is one.
    pub(crate) fn sample(
        &self,
        density: &dyn LogDensity,
        context: Context,
        scan: Option<&Scan>,
    ) -> Option<Posterior> {
        let context = Context { peaks: scan.map_or(context.peaks, Scan::peaks), ..context };
        let (peaks, dimension) = (weighted::main_peaks(&context)?, density.dimension() as f64);
        let (wanted, mut rng) =
            (weighted::wanted_size(density, context.share), Xoshiro256PlusPlus::seed_from_u64(context.seed));
        let nearest = Mixture::on_peaks(&peaks);
        let mut proposal = scan.map_or_else(|| nearest.clone(), |scan| scan.proposal(&peaks));
        let most_components = proposal.0.len() + if scan.is_some() { 0 } else { MOST_SPLITS };
        let mut rounds = Vec::<Round>::new();
        let most_waste = match scan {
            Some(_) => MOST_WASTE_AFTER_SCAN,
            None if density.is_dear() => MOST_WASTE_IF_DEAR * (dimension / 4.0).max(1.0),
            None => MOST_WASTE,
        };
        let enough = if scan.is_some() { ENOUGH_AFTER_SCAN.min(0.3 * wanted) } else { 0.3 * wanted };
        // A round too small to meet a scan's rarer peaks would look more efficient than it is.
        let fewest = if scan.is_some() { wanted } else { 200.0 + 30.0 * dimension };
        let mut count = fewest;
        loop {
            let defended = proposal.defended();
            let points = defended.draw(count as usize, &mut rng);
            let scores = density.evaluate(points.view());
            let proposed = defended.log_densities(points.view());
            let log_ratios: Vec<f64> =
                scores.iter().zip(proposed).map(|(score, proposed)| score.log_density - proposed).collect();
            let size = effective_size(&normalised(&log_ratios));
            let efficiency = size / count;
            // Among many peaks, the round that meets a rare heavy one is the least efficient, and must not count less.
            // The first has learnt nothing yet, and counts only until there is another.
            let credit = match scan {
                Some(_) if rounds.is_empty() => 1.0,
                Some(_) => count,
                None => size,
            };
            rounds.push(Round { points, scores, log_ratios, credit });
            let (log_masses, views) =
                (log_masses(&rounds), rounds.iter().map(|round| round.points.view()).collect::<Vec<_>>());
            let (points, weights) = (concatenate(Axis(0), &views).ok()?, normalised(&log_masses));
            let (size, k) = (effective_size(&weights), pareto_k(&weights));
            let is_reliable = k < pareto_k_limit(weights.len());
            let must_end = rounds.len() == MOST_ROUNDS
                || weights.len() as f64 > most_waste * wanted
                || density.budget() == 0;
            if size >= wanted && is_reliable || must_end {
                let scores = rounds.into_iter().flat_map(|round| round.scores).collect();
                let owners =
                    scan.map_or_else(|| nearest.owners(points.view()), |scan| scan.owners(points.view()));
                let mut posterior = weighted::posterior(self.name(), &owners, points, scores, &log_masses)?;
                posterior.is_cut_short = density.budget() == 0 && !(size >= wanted && is_reliable);
                posterior.diagnostics =
                    vec![("effective_sample_size", size.round()), ("pareto_k", k.min(99.0))];
                posterior.warnings.extend((!is_reliable || size < enough).then(|| warning(size, k)));
                return Some(posterior);
            }
            // With no weight anywhere yet, there is nothing to learn from.
            if (efficiency < EFFICIENT || !is_reliable) && size > 0.0 {
                let sample = resampled(&points, &tempered(&log_masses, 8.0 * dimension));
                // A component has about dimension²/2 numbers to learn, and each takes several effective draws.
                let affordable = (size / (2.0 * dimension * (dimension + 3.0))) as usize;
                for _ in (proposal.0.len()..affordable.min(most_components)).take(2) {
                    proposal.grow();
                }
                (0..4).for_each(|_| proposal.refit(&sample));
            }
            count = (1.1 * (wanted - size) / efficiency)
                .clamp(0.5 * count, 1.5 * count)
                .min(density.budget() as f64)
                .max(fewest);
        }
    }
}

/// A few thousand of the points that stand for all. Those with small weights are thinned, and weigh more.
fn resampled(points: &Array2<f64>, weights: &[f64]) -> Weighted {
    let least = (600.0 * points.ncols() as f64).recip();
    let (mut rows, mut kept, mut due) = (Vec::new(), Vec::new(), 0.5 * least);
    for (row, &weight) in weights.iter().enumerate() {
        due += weight.min(least);
        if due >= least {
            due -= least;
            rows.push(row);
            kept.push(weight.max(least));
        }
    }
    Weighted::new(points.select(Axis(0), &rows), kept)
}

fn warning(size: f64, k: f64) -> String {
    format!(
        "Importance sampling reached an effective sample size of {size:.0} with a Pareto k of {k:.2}, \
         so the intervals and the evidence are rough."
    )
}
