//! The adaptive grid: a lattice for each separate region of mass, refined until it resolves the density.

use crate::flood::{Flood, Limits, MAX_DIMENSION};
use crate::lattice::{self, Lattice};
use crate::{Context, Integrator, LogDensity, Peak, Posterior, gaussian, log_sum_exp};

/// Integrates up to four coordinates, with no settings.
#[derive(Clone, Copy, Debug)]
pub struct AdaptiveGrid;

/// Peaks with less than this log share of the mass get no lattice.
const MINOR_PEAK: f64 = -11.0;
/// The most that (step / standard deviation)² may average along an axis. The error in a Gaussian's mass is
/// then under 0.2%.
const COARSEST: f64 = 2.7;
const ATTEMPTS: usize = 7;
/// One in this many parts of the budget is left for a method that may follow.
const RESERVE_PARTS: usize = 3;

impl Integrator for AdaptiveGrid {
    fn name(&self) -> &'static str {
        "adaptive-grid"
    }

    fn about(&self) -> &'static str {
        "a lattice that follows the mass, for up to four free hyperparameters"
    }

    /// The number of nodes grows tenfold with each coordinate, so beyond this a sampler is faster.
    fn max_dimension(&self) -> usize {
        MAX_DIMENSION
    }

    fn integrate(
        &self,
        density: &dyn LogDensity,
        Context { peaks, share, .. }: Context,
    ) -> Option<Posterior> {
        let highest = peaks.first()?.log_mass();
        let peaks: Vec<&Peak> = peaks.iter().filter(|peak| peak.log_mass() > highest + MINOR_PEAK).collect();
        if let ([peak], true) = (&peaks[..], density.is_costly())
            && let Some(posterior) = gaussian::integrate(self.name(), density, peak, share)
        {
            return Some(posterior);
        }
        let dimension = density.dimension() as i32;
        let (mut floods, mut lattices, mut resolved) = (Vec::<Flood>::new(), Vec::new(), true);
        let least_sloppiness = if density.pilot().is_some() { 10.0 } else { 1.0 };
        let mut log_found = f64::NEG_INFINITY;
        let reserve = density.budget() / RESERVE_PARTS;
        for peak in &peaks {
            if floods.iter().any(|flood| flood.covers(peak.at.view())) {
                continue;
            } else if !floods.is_empty() && density.budget() == 0 {
                resolved = false;
                break;
            }
            let limits = Limits {
                taken: &floods,
                log_elsewhere: log_found,
                // About 0.1% of the mass is left out: more for huge data, and up to 3% for a model that hardly counts.
                negligible: 1e-3 * 0.25f64.powi(dimension) * (0.1 / share).clamp(least_sloppiness, 30.0),
                max_nodes: 2000 * 3usize.pow(dimension as u32),
                reserve,
            };
            let mut flood = Flood::new(peak, density, share);
            let (lattice, fine) = resolve(&mut flood, density, &peaks, &limits);
            log_found = log_sum_exp(lattice.log_masses().chain([log_found]));
            resolved &= fine || log_sum_exp(lattice.log_masses()) + share.ln() < log_found - 4.0;
            lattices.push(lattice);
            floods.push(flood);
        }
        let mut posterior = lattice::posterior(self.name(), &lattices, share)?;
        posterior.is_cut_short = !resolved && density.budget() <= reserve;
        if !resolved {
            let warning = "The posterior has sharp edges or narrow ridges that the adaptive grid did not fully resolve, \
                           so the hyperparameters' intervals and the evidence are approximate.";
            posterior.warnings.push(warning.into());
        }
        Some(posterior)
    }
}

/// Grows the lattice, halving steps that are too coarse and doubling those that make it too large.
fn resolve(flood: &mut Flood, density: &dyn LogDensity, peaks: &[&Peak], limits: &Limits) -> (Lattice, bool) {
    let mut coarsened = false;
    for attempt in 1.. {
        let complete = flood.grow(density, limits);
        let lattice = flood.lattice();
        let inside: Vec<&Peak> = peaks.iter().copied().filter(|peak| flood.covers(peak.at.view())).collect();
        let coarseness = coarseness(&lattice, &inside, limits.log_elsewhere);
        let axes = 0..coarseness.len();
        let order = |a: &usize, b: &usize| coarseness[*a].total_cmp(&coarseness[*b]);
        let (Some(finest), Some(coarsest)) = (axes.clone().min_by(order), axes.max_by(order)) else { break };
        let fine = complete && coarseness[coarsest] <= COARSEST;
        let can_refine =
            !coarsened && flood.stride[coarsest] > 1 && 2 * lattice.scores.len() < limits.max_nodes;
        let must_end = attempt >= 3 * ATTEMPTS || density.budget() <= limits.reserve;
        if fine || (complete && (!can_refine || attempt >= ATTEMPTS)) || must_end {
            return (lattice, fine);
        } else if complete {
            flood.stride[coarsest] /= 2;
        } else {
            flood.stride[finest] *= 2;
            coarsened = true;
        }
        inside.iter().for_each(|peak| flood.seed(peak.at.view()));
    }
    (flood.lattice(), true)
}

/// (step / standard deviation)² along each axis: its average over the mass, or its value at a narrow peak.
fn coarseness(lattice: &Lattice, peaks: &[&Peak], log_elsewhere: f64) -> Vec<f64> {
    let log_total = log_sum_exp(lattice.log_masses().chain([log_elsewhere]));
    let mut coarseness = vec![0.0; lattice.steps.ncols()];
    for (node, log_mass) in lattice.log_masses().enumerate().filter(|(_, mass)| *mass > log_total - 15.0) {
        let weight = (log_mass - log_total).exp();
        for (axis, sum) in coarseness.iter_mut().enumerate() {
            let [before, after] = lattice.changes(node, axis);
            *sum -= weight * (before + after);
        }
    }
    // A narrow peak can fall between nodes, where the average cannot see it.
    for peak in peaks.iter().filter(|peak| peak.log_mass() > log_total - 5.0) {
        for (value, step) in coarseness.iter_mut().zip(lattice.steps.columns()) {
            *value = value.max(0.7 * peak.squared_length(step));
        }
    }
    coarseness
}
