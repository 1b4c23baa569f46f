//! Signs that the integration over the hyperparameters fell short, or learned little.

use grid_inference::Convergence;

use super::caution::Caution;
use crate::fit::NEGLIGIBLE;
use crate::model::Choice;
use crate::{Fit, MarginalPosterior};

/// A posterior that holds less information than this, in nats, is hardly constrained. So much would narrow a
/// normal prior to 55% of its width.
const UNCONSTRAINED: f64 = 0.25;
/// The bins of equal posterior mass over which that is measured.
const BINS: usize = 12;
/// A grid's end within this share of a prior's cut was typed as the same number.
const AT_CUT: f64 = 1e-6;
/// A grid's value with more of the posterior than this has no neighbours to show its width.
const TOO_COARSE: f64 = 0.6;

impl Fit {
    /// What to beware of in the inference, given its [`Fit::marginals`].
    pub fn cautions(&self, marginals: &[MarginalPosterior]) -> Vec<Caution> {
        let mut cautions = Vec::new();
        for member in &self.inferred.members {
            let failed = |cause: &dyn ToString| Caution::NoLikelihood {
                kernel: member.candidate().name.clone(),
                cause: cause.to_string(),
            };
            cautions.extend(member.estimate.as_ref().err().map(|cause| failed(cause)));
        }
        for report in self.reported().map(|(_, estimate)| estimate.report()) {
            let out_of_budget =
                (report.convergence == Convergence::OutOfBudget).then_some(Caution::OutOfBudget);
            for caution in report.warnings.iter().cloned().map(Caution::Method).chain(out_of_budget) {
                if !cautions.contains(&caution) {
                    cautions.push(caution);
                }
            }
        }
        for marginal in marginals {
            let name = || marginal.name.clone();
            cautions.extend(grid_faults(marginal));
            cautions.extend(is_unconstrained(marginal).then(|| Caution::Unconstrained { name: name() }));
            cautions.extend(marginal.peak_share.map(|share| Caution::SeveralPeaks { name: name(), share }));
        }
        cautions.extend(self.noise_floor(marginals));
        cautions
    }

    fn noise_floor(&self, marginals: &[MarginalPosterior]) -> Option<Caution> {
        let dataset = &self.data().dataset;
        let candidate = self.inferred.members.first()?.candidate();
        let lowest = |noise: &crate::candidates::Hyperparameter| match noise.choice {
            Choice::Fixed(noise) => Some(noise),
            // The prior ends at the floor, so a posterior that is pressed against it lies a little above.
            Choice::Free(_) => {
                Some(marginals.iter().find(|own| own.name == noise.name())?.statistics.q025 / 2.0)
            }
        };
        let noise = candidate.parameters[candidate.model.layout.noise.clone()]
            .iter()
            .filter_map(lowest)
            .reduce(f64::min)?;
        let err = dataset.err.as_ref().map_or(0.0, |err| err.iter().copied().fold(f64::INFINITY, f64::min));
        (noise.hypot(err) < dataset.noise_floor()).then(|| Caution::NoiseFloor(dataset.noise_floor()))
    }
}

fn is_unconstrained(own: &MarginalPosterior) -> bool {
    // Narrow peaks may be spread as evenly as the prior is. And a hyperparameter that most models lack hardly matters.
    if own.peak_share.is_some()
        || own.holders.iter().map(|holder| holder.member.probability).sum::<f64>() < 0.5
    {
        return false;
    }
    let prior = own.prior();
    let below = |edge: usize| match edge {
        0 | BINS => (edge / BINS) as f64,
        _ => prior.cdf(prior.restored(own.marginal.quantile(edge as f64 / BINS as f64))),
    };
    let edges: Vec<f64> = (0..=BINS).map(below).collect();
    let information =
        edges.array_windows().map(|[a, b]| -((b - a) * BINS as f64).ln()).sum::<f64>() / BINS as f64;
    information < UNCONSTRAINED
}

fn grid_faults(own: &MarginalPosterior) -> Vec<Caution> {
    let Some(axis) = own.grid_axis() else { return Vec::new() };
    let mut losses = [0.0; 2];
    let mut total = 0.0;
    let mut largest = 0.0;
    for holder in &own.holders {
        let Some((posterior, _)) = holder.estimate.integral() else { continue };
        let probability = holder.member.probability;
        let grid = holder.member.coordinates.fixed_grid();
        let edges = grid.edge_losses(posterior, holder.axis);
        losses = [0, 1].map(|end| losses[end] + probability * edges[end].fraction);
        largest += probability
            * grid.marginal(posterior, holder.axis).into_iter().fold(0.0, f64::max)
            * axis.steps.step();
        total += probability;
    }
    let (least, most) = own.prior().support();
    let ends = [axis.value(axis.steps.from), axis.value(axis.steps.to)];
    let prior_goes_on = [ends[0] - least > AT_CUT * ends[0].abs(), most - ends[1] > AT_CUT * ends[1].abs()];
    let name = || own.name.clone();
    let cut = (0..2).filter(|&end| prior_goes_on[end] && losses[end] > NEGLIGIBLE * total);
    cut.map(|end| Caution::GridCutsOff {
        name: name(),
        end: ends[end],
        is_upper: end == 1,
        share: losses[end] / total,
    })
    .chain((largest > TOO_COARSE * total).then(|| Caution::GridTooCoarse { name: name() }))
    .collect()
}
