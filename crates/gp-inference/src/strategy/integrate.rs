//! What the strategies with a marginal likelihood share: integrating each model, and weighing them by evidence.

use std::sync::Arc;

use gp_posterior::Failure;
use grid_inference::{
    FixedGrid, Integrator, LogDensity, Posterior, Sketch, Weighted, integrate_all, log_sum_exp,
};

use ndarray::Axis;

use super::member::{Detail, Estimate, Inferred, Member, NoEstimate, Report};
use super::modes;
use crate::conditioned::{Marginal, Thinned};
use crate::model::Rival;
use crate::problem::Problem;
use crate::search::{Objective, Prepared};
use crate::{Error, Method, Progress, Result};

/// A likelihood of this many nanoseconds has so many rows that predictions are close to linear in the
/// hyperparameters, as they are under the Vecchia solver.
const MANY_ROWS_COST: f64 = 1e7;
/// A season of this cost has so many rows and columns that the same holds, and its predictions are far slower.
const SLOW_SEASON_COST: f64 = 1e5;
/// Such a model is thinned as if it had this share, since few settings give its mixture.
const NEARLY_LINEAR_SHARE: f64 = 0.04;

/// A posterior over settings, each with its likelihood.
pub(super) struct Integrated {
    pub posterior: Posterior,
    pub marginal: Arc<dyn Marginal>,
    is_nearly_linear: bool,
    /// Whether a prediction is so slow that two settings must do.
    is_vast: bool,
}

impl Integrated {
    pub fn new(model: &Prepared, posterior: Posterior) -> Self {
        let marginal = model.marginal.clone();
        let is_nearly_linear =
            marginal.plan().is_some() || model.is_approximate && marginal.cost() > MANY_ROWS_COST;
        let is_slow_season =
            model.candidate().variant.has(Rival::Seasons) && marginal.cost() > SLOW_SEASON_COST;
        Self {
            posterior,
            is_vast: is_slow_season || is_nearly_linear && marginal.cost() > MANY_ROWS_COST,
            marginal,
            is_nearly_linear,
        }
    }
}

impl Estimate for Integrated {
    fn report(&self) -> Report<'_> {
        (&self.posterior).into()
    }

    fn nodes(&self) -> &Weighted {
        &self.posterior.nodes
    }

    fn samples(&self) -> &Weighted {
        &self.posterior.samples
    }

    fn mode_of(&self) -> &[usize] {
        &self.posterior.mode_of
    }

    fn thinned(&self, member: &Member, detail: Detail) -> Option<Thinned> {
        let share = member.probability.min(if self.is_nearly_linear { NEARLY_LINEAR_SHARE } else { 1.0 });
        // Variants differ more from each other than within themselves.
        let has_tails = detail == Detail::Full && member.candidate().variant.is_plain();
        let (points, weights) = if self.is_vast && !member.candidate().variant.is_plain() {
            self.nodes().widest_pair()?
        } else {
            let (rows, weights): (Vec<usize>, Vec<f64>) =
                self.posterior.thin(share, f64::from(has_tails)).into_iter().unzip();
            (self.nodes().points.select(Axis(0), &rows), weights)
        };
        let mut thinned = Thinned {
            candidate: member.candidate().clone(),
            conditioned: self.marginal.clone(),
            settings: member.coordinates.settings(points.view()),
            weights: weights.into_iter().map(|weight| weight * member.probability).collect(),
            pool: member.coordinates.settings_at(&self.samples().points, &self.pool(member)),
        };
        thinned.spread_jumps();
        Some(thinned)
    }

    fn integral(&self) -> Option<(&Posterior, &dyn Marginal)> {
        Some((&self.posterior, &*self.marginal))
    }
}

/// Each model's posterior by this method. `None` where no likelihood could be computed.
pub(super) fn integrate(
    models: &[Prepared],
    method: &Method,
    seed: u64,
    progress: &dyn Progress,
) -> Result<Vec<Option<Posterior>>> {
    with_integrators(models, method, progress, |pairs| integrate_all(pairs, seed))
}

/// Calls `work` with each model's density and its integrator.
pub(super) fn with_integrators<T>(
    models: &[Prepared],
    method: &Method,
    progress: &dyn Progress,
    work: impl FnOnce(&[(&dyn LogDensity, &dyn Integrator)]) -> T,
) -> Result<T> {
    let densities: Vec<_> =
        models.iter().map(|model| model.density(Objective::Posterior, progress)).collect();
    let grids: Vec<FixedGrid> = models.iter().map(|model| model.coordinates.fixed_grid()).collect();
    let mut pairs: Vec<(&dyn LogDensity, &dyn Integrator)> = Vec::new();
    for ((model, density), grid) in models.iter().zip(&densities).zip(&grids) {
        let integrator: &dyn Integrator = if let Method::Integrator(own) = method { &**own } else { grid };
        let free = density.dimension();
        let most = integrator.max_dimension();
        if integrator.is_automatic() && free > 1 && !model.candidate().variant.is_plain() {
            pairs.push((density, &Sketch));
        } else if free <= most {
            pairs.push((density, integrator));
        } else if model.candidate().is_on_trial {
            // The user did not ask for this kernel, and a method must not decide whether it is in the model.
            pairs.push((density, &samplers::Auto));
        } else {
            let problem = format!(
                "`{}` takes up to {most} free hyperparameters, and this model has {free}",
                integrator.name()
            );
            return Err(Error::at("inference.method", problem));
        }
    }
    Ok(work(&pairs))
}

/// The log of the sum of their evidences, and each one's share of it.
pub(super) fn shares(posteriors: &[Option<Posterior>]) -> (f64, Vec<f64>) {
    let evidence =
        |posterior: &Option<Posterior>| posterior.as_ref().map_or(f64::NEG_INFINITY, |own| own.log_evidence);
    let total = log_sum_exp(posteriors.iter().map(evidence));
    (total, posteriors.iter().map(|posterior| (evidence(posterior) - total).exp()).collect())
}

/// Weighs the models, and finds their modes. `estimate` makes the estimate of the model with each index.
pub(super) fn weigh(
    problem: &Problem,
    models: Vec<Prepared>,
    posteriors: Vec<Option<Posterior>>,
    progress: &dyn Progress,
    mut estimate: impl FnMut(usize, Integrated) -> Box<dyn Estimate>,
) -> Result<Inferred> {
    let (total, probabilities) = shares(&posteriors);
    if !total.is_finite() {
        return Err(no_likelihood(&models));
    }
    let weighed = models.iter().zip(&posteriors).zip(&probabilities);
    let weighed: Vec<modes::Weighed> = weighed
        .filter_map(|((model, posterior), &probability)| {
            Some(modes::Weighed { model, posterior: posterior.as_ref()?, probability })
        })
        .collect();
    let modes = modes::modes(&weighed, progress);
    let joint_map = problem.inference.joint_map.then(|| modes::joint_map(&weighed, progress)).flatten();
    // The odds of variants are left as they are, so that tidy data keep the evidence of the plain models.
    let plain = models.iter().filter(|model| model.candidate().variant.is_plain()).count();
    let log_evidence = Some(total - (plain.max(1) as f64).ln());
    let member = |(index, (model, posterior)): (usize, (Prepared, Option<Posterior>))| Member {
        estimate: posterior
            .map(|posterior| estimate(index, Integrated::new(&model, posterior)))
            .ok_or(model.failure().map_or(NoEstimate::OutsidePriors, NoEstimate::Numerical)),
        solver: model.marginal.solver(),
        probability: probabilities[index],
        evaluations: model.evaluations(),
        work: model.evaluations() as f64 * model.marginal.worst_cost(),
        coordinates: model.coordinates,
    };
    let members = models.into_iter().zip(posteriors).enumerate().map(member).collect();
    Ok(Inferred { members, log_evidence, modes, joint_map, ..Inferred::default() })
}

/// The same for posteriors that are used as they are.
pub(super) fn weigh_integrated(
    problem: &Problem,
    models: Vec<Prepared>,
    posteriors: Vec<Option<Posterior>>,
    progress: &dyn Progress,
) -> Result<Inferred> {
    weigh(problem, models, posteriors, progress, |_, integrated| Box::new(integrated))
}

fn no_likelihood(models: &[Prepared]) -> Error {
    match models.iter().find_map(Prepared::failure) {
        None => Error::at("inference.grid", "the priors give no probability to any point of it"),
        Some(Failure::NotPositiveDefinite) => Error::at(
            "kernel",
            "the covariance could not be factorised at any setting that was tried. \
             The amplitude is too large beside the noise: free them, or allow more noise",
        ),
        Some(cause) => Error::at(
            "kernel",
            format!(
                "no setting that was tried has a likelihood: {cause}. Free the fixed values, or widen the priors"
            ),
        ),
    }
}
