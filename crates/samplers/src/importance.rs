//! Adaptive importance sampling from a mixture of Student-t distributions.

use grid_inference::{Context, Cost, Integrator, LogDensity, Posterior, Score, Weighted, log_sum_exp};
use ndarray::{Array2, Axis, concatenate};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::mixture::Mixture;
use crate::pareto::{pareto_k, pareto_k_limit};
use crate::scan::Scan;
use crate::weighted::{self, Checked, effective_size};

/// Draws in rounds, and refits its proposal to all the draws so far after each.
#[derive(Clone, Copy, Debug)]
pub struct Importance;

/// Ends a run whose proposal has stopped improving.
const MOST_ROUNDS: usize = 40;
/// It gives up once each effective draw would take more than this many.
const MOST_WASTE: f64 = 40.0;
/// The same for a density of prohibitive cost in up to four coordinates.
const MOST_WASTE_IF_PROHIBITIVE: f64 = 6.0;
/// The same after a scan, whose draws stay inefficient however long it goes on.
const MOST_WASTE_AFTER_SCAN: f64 = 12.0;
/// A round this efficient has a proposal that is not worth improving.
const EFFICIENT: f64 = 0.6;
/// This effective size places a median within 0.06 standard deviations, and needs no warning.
const ENOUGH_AFTER_SCAN: f64 = 400.0;
/// The most components that are added to the proposal. Each makes every draw slower to weigh.
const MOST_SPLITS: usize = 7;
/// The effective draws that it takes to learn one number of a component.
const DRAWS_PER_NUMBER: f64 = 4.0;
/// Beyond this many coordinates that allowance grows in proportion, since proposals fit less well.
const WASTE_DIMENSION: f64 = 4.0;
/// This share of the wanted size needs no warning: the error is then under twice what was aimed for.
const ENOUGH: f64 = 0.3;
/// Each step of tempering multiplies the log weights by this.
const TEMPERING: f64 = 0.8;
/// After this many steps the log weights are about a thousandth of what they were.
const TEMPERING_STEPS: i32 = 30;
/// The smallest round, so that its effective size means something.
const FEWEST_DRAWS: f64 = 200.0;
/// It grows by this for each coordinate, since there is more to learn.
const DRAWS_PER_AXIS: f64 = 30.0;
/// The effective draws for each coordinate that a refit needs, to estimate a covariance.
const TEMPERED_SIZE_PER_AXIS: f64 = 8.0;
/// Few at a time, so that new components settle before they are split again.
const SPLITS_PER_ROUND: usize = 2;
/// Steps of expectation-maximisation in each round. The next round goes on from them, so a few are enough.
const REFITS: usize = 4;
/// A round aims a little past the wanted size, so that it is more often the last.
const OVERSHOOT: f64 = 1.1;
/// A round is at least this many times the size of the last, whose efficiency is only an estimate.
const LEAST_GROWTH: f64 = 0.5;
/// It is at most this many times that size, so that a poor proposal is refitted before it wastes much.
const MOST_GROWTH: f64 = 1.5;
/// Stands for an infinite Pareto k, so that the diagnostic is a finite number.
const LARGEST_REPORTED_K: f64 = 99.0;
/// A refit sees about this many points for each coordinate at most, which bounds its cost.
const RESAMPLED_PER_AXIS: f64 = 600.0;

struct Round {
    points: Array2<f64>,
    scores: Vec<Score>,
    /// The log of the density over the proposal's.
    log_ratios: Vec<f64>,
    /// How much its estimate counts beside those of other rounds.
    weight: f64,
}

fn normalised(log_weights: &[f64]) -> Vec<f64> {
    let total = log_sum_exp(log_weights.iter().copied());
    log_weights.iter().map(|weight| (weight - total).exp()).collect()
}

/// Each round estimates the integral by itself, and counts in proportion to its weight.
fn log_masses(rounds: &[Round]) -> Vec<f64> {
    let total: f64 = rounds.iter().map(|round| round.weight).sum();
    let masses = rounds.iter().flat_map(|round| {
        let share = (round.weight / total.max(f64::MIN_POSITIVE) / round.scores.len() as f64).ln();
        round.log_ratios.iter().map(move |ratio| ratio + share)
    });
    masses.collect()
}

/// Weights flattened just enough to have this effective size, so that a poor start moves toward the mass.
fn tempered(log_masses: &[f64], size: f64) -> Vec<f64> {
    let weights =
        |step| normalised(&log_masses.iter().map(|mass| mass * TEMPERING.powi(step)).collect::<Vec<_>>());
    (0..TEMPERING_STEPS)
        .map(weights)
        .find(|weights| effective_size(weights) >= size)
        .unwrap_or_else(|| weights(TEMPERING_STEPS))
}

impl Integrator for Importance {
    fn name(&self) -> &'static str {
        "importance"
    }

    fn about(&self) -> &'static str {
        "adaptive importance sampling, checked by its Pareto k"
    }

    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior> {
        Some(self.sample(density, context, Scan::of(density, context.peaks).as_ref())?.posterior)
    }
}

impl Importance {
    /// Starts from the peaks, and from a scan if there is one.
    pub(crate) fn sample(
        &self,
        density: &dyn LogDensity,
        context: Context,
        scan: Option<&Scan>,
    ) -> Option<Checked> {
        let context = Context { peaks: scan.map_or(context.peaks, Scan::peaks), ..context };
        let peaks = weighted::main_peaks(&context)?;
        let dimension = density.dimension() as f64;
        let wanted = weighted::wanted_size(density, context.share);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(context.seed);
        let nearest = Mixture::on_peaks(&peaks);
        let mut proposal = scan.map_or_else(|| nearest.clone(), |scan| scan.proposal(&peaks));
        let most_components = proposal.0.len() + if scan.is_some() { 0 } else { MOST_SPLITS };
        let mut rounds = Vec::<Round>::new();
        let most_waste = match scan {
            Some(_) => MOST_WASTE_AFTER_SCAN,
            None if density.profile().cost == Cost::Prohibitive => {
                MOST_WASTE_IF_PROHIBITIVE * (dimension / WASTE_DIMENSION).max(1.0)
            }
            None => MOST_WASTE,
        };
        let enough = if scan.is_some() { ENOUGH_AFTER_SCAN.min(ENOUGH * wanted) } else { ENOUGH * wanted };
        // A round too small to meet a scan's rarer peaks would look more efficient than it is.
        let fewest = if scan.is_some() { wanted } else { FEWEST_DRAWS + DRAWS_PER_AXIS * dimension };
        let mut count = fewest;
        loop {
            let defensive = proposal.defensive();
            let points = defensive.draw(count as usize, &mut rng);
            let scores = density.evaluate(points.view());
            let proposed = defensive.log_densities(points.view());
            let log_ratios: Vec<f64> =
                scores.iter().zip(proposed).map(|(score, proposed)| score.log_density - proposed).collect();
            let size = effective_size(&normalised(&log_ratios));
            let efficiency = size / count;
            // Among many peaks, the round that meets a rare heavy one is the least efficient, and must not count less.
            // The first has learnt nothing yet, and counts only until there is another.
            let weight = match scan {
                Some(_) if rounds.is_empty() => 1.0,
                Some(_) => count,
                None => size,
            };
            rounds.push(Round { points, scores, log_ratios, weight });
            let log_masses = log_masses(&rounds);
            let views = rounds.iter().map(|round| round.points.view()).collect::<Vec<_>>();
            let points = concatenate(Axis(0), &views).ok()?;
            let weights = normalised(&log_masses);
            let size = effective_size(&weights);
            let k = pareto_k(&weights);
            let is_reliable = k < pareto_k_limit(weights.len());
            let must_end = rounds.len() == MOST_ROUNDS
                || weights.len() as f64 > most_waste * wanted
                || density.budget() == 0;
            if size >= wanted && is_reliable || must_end {
                let scores = rounds.into_iter().flat_map(|round| round.scores).collect();
                let owners =
                    scan.map_or_else(|| nearest.owners(points.view()), |scan| scan.owners(points.view()));
                let mut posterior = weighted::posterior(self.name(), &owners, points, scores, &log_masses)?;
                let is_out_of_budget = density.budget() == 0 && !(size >= wanted && is_reliable);
                posterior.diagnostics =
                    vec![("effective_sample_size", size.round()), ("pareto_k", k.min(LARGEST_REPORTED_K))];
                let failure = (!is_reliable || size < enough).then(|| warning(size, k));
                return Some(Checked::new(posterior, failure, is_out_of_budget));
            }
            // With no weight anywhere yet, there is nothing to learn from.
            if (efficiency < EFFICIENT || !is_reliable) && size > 0.0 {
                let sample = resampled(&points, &tempered(&log_masses, TEMPERED_SIZE_PER_AXIS * dimension));
                // A component's centre and scale matrix hold dimension · (dimension + 3) / 2 numbers.
                let affordable = (size / (DRAWS_PER_NUMBER * 0.5 * dimension * (dimension + 3.0))) as usize;
                for _ in (proposal.0.len()..affordable.min(most_components)).take(SPLITS_PER_ROUND) {
                    proposal.grow();
                }
                (0..REFITS).for_each(|_| proposal.refit(&sample));
            }
            count = (OVERSHOOT * (wanted - size) / efficiency)
                .clamp(LEAST_GROWTH * count, MOST_GROWTH * count)
                .min(density.budget() as f64)
                .max(fewest);
        }
    }
}

/// A few thousand of the points that stand for all. Those with small weights are thinned, and weigh more.
fn resampled(points: &Array2<f64>, weights: &[f64]) -> Weighted {
    let least = (RESAMPLED_PER_AXIS * points.ncols() as f64).recip();
    let mut rows = Vec::new();
    let mut kept = Vec::new();
    let mut due = 0.5 * least;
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
