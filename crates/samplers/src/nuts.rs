//! The No-U-Turn sampler on several chains, with the evidence by bridge sampling.

use grid_inference::{Context, Integrator, LogDensity, Posterior, Weighted};
use ndarray::{Array2, Axis, concatenate, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::bridge;
use crate::chain::{self, Effort};
use crate::diagnostics::Diagnostics;
use crate::mixture::{Component, Mixture};
use crate::weighted::{self, Checked};

/// Samples each separate region of mass, and weighs the regions by their evidence.
#[derive(Clone, Copy, Debug)]
pub struct Nuts;

/// The fewest that Vehtari et al. (2021) recommend.
const CHAINS: usize = 4;
/// Their limit on R-hat.
const WORST_R_HAT: f64 = 1.01;
/// Their limit on the effective size: a hundred for each chain.
const LEAST_SIZE: f64 = 400.0;
/// Each attempt that fails is followed by one with smaller steps, or more draws, or both.
const ACCEPTANCES: [f64; 3] = [0.85, 0.95, 0.99];
/// The first halves of the chains hold this many draws for each effective one wanted, since draws are
/// correlated.
const HALF_DRAWS_PER_SIZE: f64 = 0.75;
/// Shorter half-chains would seldom reach [`LEAST_SIZE`].
const SHORTEST_HALF: usize = 150;
/// Short, since the peak's curvature has already made the density nearly round.
const WARM_UP: usize = 200;
/// A region with a smaller share changes no result by enough to be sampled twice.
const RETRIED_SHARE: f64 = 0.02;
/// A region this far below the whole in log evidence holds under 5% of it, and raises no warning.
const CHECKED_DROP: f64 = 3.0;

struct Sample {
    points: Array2<f64>,
    diagnostics: Diagnostics,
    divergences: usize,
    is_out_of_budget: bool,
}

impl Sample {
    fn has_mixed(&self) -> bool {
        let Diagnostics { r_hat, bulk_size, tail_size } = self.diagnostics;
        r_hat < WORST_R_HAT && bulk_size.min(tail_size) >= LEAST_SIZE
    }

    fn passes(&self) -> bool {
        self.has_mixed() && self.divergences == 0
    }
}

/// The gradients that each chain may take. Half of the budget is left for further attempts and regions.
fn affordable_gradients(density: &dyn LogDensity, frame: &Component) -> usize {
    let mut centre = Array2::zeros((1, density.dimension() + density.latent()));
    frame.place(&mut centre);
    // Chains that watched the budget while they shared it would stop at places that depend on the threads.
    let before = density.budget();
    density.gradients(centre.view());
    before / before.saturating_sub(density.budget()).max(1) / (2 * CHAINS)
}

fn sample_region(
    density: &dyn LogDensity,
    mut frame: Component,
    wanted: f64,
    attempts: usize,
    rng: &mut Xoshiro256PlusPlus,
) -> Option<Sample> {
    // Each chain is split in two for R-hat, so its length is even.
    let draws = ((HALF_DRAWS_PER_SIZE * wanted / CHAINS as f64) as usize).max(SHORTEST_HALF) * 2;
    let mut effort = Effort { warm_up: WARM_UP, draws, acceptance: ACCEPTANCES[0], gradients: 0 };
    let mut earlier: Option<Sample> = None;
    let mut acceptances = ACCEPTANCES.into_iter().skip(1);
    for attempt in 1.. {
        effort.gradients = affordable_gradients(density, &frame);
        let seeds: [u64; CHAINS] = rng.random();
        let chains = seeds
            .into_par_iter()
            .map(|seed| chain::sample(density, &frame, effort, seed))
            .collect::<Option<Vec<_>>>()?;
        let length = chains.iter().map(|chain| chain.points.nrows()).min()? / 2 * 2;
        let is_out_of_budget = length < effort.draws;
        if let Some(longer) = earlier.filter(|earlier| earlier.points.nrows() > CHAINS * length) {
            return Some(Sample { is_out_of_budget: true, ..longer });
        }
        let views: Vec<_> = chains.iter().map(|chain| chain.points.slice(s![..length, ..])).collect();
        let points = concatenate(Axis(0), &views).ok()?;
        let divergences = chains.iter().map(|chain| chain.divergences).sum();
        let own = points.slice(s![.., ..density.dimension()]).to_owned();
        let checked = concatenate(Axis(1), &[own.view(), density.monitored(points.view()).view()]).ok()?;
        let sample = Sample {
            diagnostics: Diagnostics::of(checked.view(), CHAINS),
            divergences,
            points,
            is_out_of_budget,
        };
        if sample.passes() || attempt == attempts || is_out_of_budget {
            return Some(sample);
        }
        frame = Component::matching(&Weighted::new(own, vec![1.0; sample.points.nrows()])).unwrap_or(frame);
        if divergences > 0 {
            effort.acceptance = acceptances.next().unwrap_or(effort.acceptance);
        }
        effort.draws *= if sample.has_mixed() { 1 } else { 2 };
        earlier = Some(sample);
    }
    None
}

impl Integrator for Nuts {
    fn name(&self) -> &'static str {
        "nuts"
    }

    fn about(&self) -> &'static str {
        "four chains of the No-U-Turn sampler, checked by R-hat and divergences"
    }

    fn takes_latent(&self) -> bool {
        true
    }

    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior> {
        Some(self.sample(density, context)?.posterior)
    }
}

impl Nuts {
    pub(crate) fn sample(&self, density: &dyn LogDensity, context: Context) -> Option<Checked> {
        let peaks = weighted::main_peaks(&context)?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(context.seed);
        let nearest = Mixture::on_peaks(&peaks);
        let mut visited = vec![false; peaks.len()];
        let mut samples = Vec::new();
        let mut scores = Vec::new();
        let mut log_masses = Vec::new();
        let mut has_unvisited = false;
        for (index, peak) in peaks.iter().enumerate() {
            if visited[index] {
                continue;
            } else if index > 0 && density.budget() == 0 {
                has_unvisited = true;
                break;
            }
            let share = context.share * (peak.log_mass() - peaks[0].log_mass()).exp();
            let attempts = if share > RETRIED_SHARE { ACCEPTANCES.len() } else { 1 };
            let sample = sample_region(
                density,
                Component::at_peak(peak, 1.0),
                weighted::wanted_size(density, share),
                attempts,
                &mut rng,
            )?;
            // Chains that reach a peak have already given it its weight, and counting it again would double it.
            let owners = nearest.owners(sample.points.view());
            let revisits = owners.iter().filter(|&&owner| visited[owner]).count();
            owners.into_iter().for_each(|owner| visited[owner] = true);
            if revisits > 0 {
                continue;
            }
            let own_scores = density.evaluate(sample.points.view());
            let log_evidence = bridge::log_evidence(density, sample.points.view(), &own_scores, &mut rng)?;
            log_masses.extend(vec![log_evidence - (own_scores.len() as f64).ln(); own_scores.len()]);
            scores.extend(own_scores);
            samples.push((sample, log_evidence));
        }
        let points =
            concatenate(Axis(0), &samples.iter().map(|(sample, _)| sample.points.view()).collect::<Vec<_>>())
                .ok()?;
        let mut posterior =
            weighted::posterior(self.name(), &nearest.owners(points.view()), points, scores, &log_masses)?;
        samples.sort_by(|a, b| b.1.total_cmp(&a.1));
        let major = samples.iter().filter(|(_, evidence)| *evidence > posterior.log_evidence - CHECKED_DROP);
        let (worst, _) = major.clone().find(|(sample, _)| !sample.passes()).unwrap_or(samples.first()?);
        let Diagnostics { r_hat, bulk_size, tail_size } = worst.diagnostics;
        let divergences = worst.divergences;
        let is_out_of_budget = has_unvisited || worst.is_out_of_budget && !worst.passes();
        posterior.diagnostics = vec![
            ("chains", CHAINS as f64),
            ("effective_sample_size", bulk_size.round()),
            ("tail_effective_sample_size", tail_size.round()),
            ("r_hat", r_hat),
            ("divergences", divergences as f64),
        ];
        let failure = (!worst.passes()).then(|| {
            let size = bulk_size.min(tail_size);
            format!(
                "NUTS ended with an R-hat of {r_hat:.3}, an effective sample size of {size:.0} and {divergences} \
                 divergences, so the intervals may be wrong. Narrower priors or fewer free hyperparameters help."
            )
        });
        Some(Checked::new(posterior, failure, is_out_of_budget))
    }
}
