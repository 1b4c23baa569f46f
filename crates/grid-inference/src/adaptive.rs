//! The adaptive grid: a lattice for each separate region of mass, refined until it resolves the density.

use crate::flood::{Flood, Limits, MAX_DIMENSION};
use crate::lattice::Lattice;
use crate::{
    Context, Convergence, Cost, Integrator, LogDensity, Peak, Posterior, gaussian, log_sum_exp, quadrature,
};

/// Integrates up to four coordinates, with no settings.
#[derive(Clone, Copy, Debug)]
pub struct AdaptiveGrid;

/// Peaks with less than this log share of the mass get no lattice.
const MINOR_PEAK: f64 = -11.0;
/// The most that (step / standard deviation)² may average along an axis. The error in a Gaussian's mass is
/// then under 0.2%.
const COARSEST: f64 = 2.7;
/// A complete lattice is refined no further after this many attempts.
const ATTEMPTS: usize = 7;
/// One in this many parts of the budget is left for a method that may follow.
const RESERVE_PARTS: usize = 3;
/// An incomplete one gets more, since it misses mass and not only precision.
const MOST_ATTEMPTS: usize = 3 * ATTEMPTS;
/// About this share of the mass lies beyond a lattice.
const MASS_LEFT_OUT: f64 = 1e-3;
/// Each coordinate spreads that mass over more nodes, so each node may hold this much less of it.
const EDGE_NODE_SHARE: f64 = 0.25;
/// A model with a smaller share than this may leave out more, in proportion.
const FULL_CARE_SHARE: f64 = 0.1;
/// A model that hardly counts leaves out up to this many times as much.
const MOST_SLACK: f64 = 30.0;
/// A density with a pilot has so many data that its tails hardly change the curve.
const SLACK_WITH_PILOT: f64 = 10.0;
/// Times [`NODES_PER_AXIS`] for each coordinate, this bounds the size of a lattice.
const BASE_NODES: usize = 2000;
/// The bound grows more slowly than a lattice does, since a sampler can take over in more dimensions.
const NODES_PER_AXIS: usize = 3;
/// A lattice this far below the whole in log mass holds under 2% of it, and may stay unresolved.
const UNRESOLVED_DROP: f64 = 4.0;
/// Nodes this far below the whole in log mass add nothing to an average.
const WEIGHTLESS_DROP: f64 = 15.0;
/// Peaks within this of the whole in log mass must each be resolved.
const CHECKED_PEAK_DROP: f64 = 5.0;
/// Discounts the curvature at a peak, which may be sharper than that over its mass.
const PEAK_DISCOUNT: f64 = 0.7;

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
        if let [peak] = peaks[..]
            && density.profile().cost >= Cost::Costly
            && let Some(posterior) = gaussian::integrate(self.name(), density, peak, share)
        {
            return Some(posterior);
        }
        let dimension = density.dimension() as i32;
        let mut floods = Vec::<Flood>::new();
        let mut lattices = Vec::new();
        let mut resolved = true;
        let least_slack = if density.pilot().is_some() { SLACK_WITH_PILOT } else { 1.0 };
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
                negligible: MASS_LEFT_OUT
                    * EDGE_NODE_SHARE.powi(dimension)
                    * (FULL_CARE_SHARE / share).clamp(least_slack, MOST_SLACK),
                max_nodes: BASE_NODES * NODES_PER_AXIS.pow(dimension as u32),
                reserve,
            };
            let mut flood = Flood::new(peak, density, share);
            let (lattice, fine) = resolve(&mut flood, density, &peaks, &limits);
            log_found = log_sum_exp(lattice.log_masses().chain([log_found]));
            resolved &= fine || log_sum_exp(lattice.log_masses()) + share.ln() < log_found - UNRESOLVED_DROP;
            lattices.push(lattice);
            floods.push(flood);
        }
        let mut posterior = quadrature::posterior(self.name(), &lattices, share)?;
        if !resolved {
            if density.budget() <= reserve {
                posterior.convergence = Convergence::OutOfBudget;
            }
            let warning = "The posterior has sharp edges or narrow ridges that the adaptive grid did not fully resolve, \
                           so the hyperparameters' intervals and the evidence are approximate.";
            posterior.doubt(warning);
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
        let must_end = attempt >= MOST_ATTEMPTS || density.budget() <= limits.reserve;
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
    for (node, log_mass) in
        lattice.log_masses().enumerate().filter(|(_, mass)| *mass > log_total - WEIGHTLESS_DROP)
    {
        let weight = (log_mass - log_total).exp();
        for (axis, sum) in coarseness.iter_mut().enumerate() {
            let [before, after] = lattice.changes(node, axis);
            *sum -= weight * (before + after);
        }
    }
    // A narrow peak can fall between nodes, where the average cannot see it.
    for peak in peaks.iter().filter(|peak| peak.log_mass() > log_total - CHECKED_PEAK_DROP) {
        for (value, step) in coarseness.iter_mut().zip(lattice.steps.columns()) {
            *value = value.max(PEAK_DISCOUNT * peak.squared_length(step));
        }
    }
    coarseness
}
