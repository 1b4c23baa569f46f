//! The search for models that suit the data better than the plain ones.
//!
//! Each kind of departure has a proposal: a cheap look at the best model so far, which promises some gain in log
//! evidence. Promising variants are climbed to their peak and weighed by Laplace's approximation, and the best is
//! looked at in turn. All that end near the top are integrated, and averaged with the plain models.

mod base;
mod features;
mod jumps;
mod lead;
mod line;
mod noise;
mod outliers;
mod peaks;
mod places;
mod rotation;
mod scope;
mod search;
mod seasons;
mod skew;
mod trend;
mod two_scales;
mod zoom;

use std::sync::Arc;

pub(crate) use base::solver_of_variants;
use gp_posterior::Dataset;
use grid_inference::{Cost, Integrator, LogDensity, Peak, Posterior, Sketch, integrate_from, log_sum_exp};
use rayon::prelude::*;
use scope::refusal;
pub(crate) use scope::{Scope, is_large_map, suits_model};
use search::{Contender, Search};

use super::screen::log_mass;
use crate::problem::Problem;
use crate::search::{Objective, Prepared};
use crate::{Method, Progress, Result};

/// A variant with less log evidence than the best model by this much is left out. It would hold under 2%.
const WINDOW: f64 = 4.0;
/// The most variants in the average.
const MOST_KEPT: usize = 8;
/// Up to this many coordinates, a lattice is quicker than sampling.
const MOST_FOR_LATTICE: usize = 3;
/// A variant with a smaller share of the posterior is only sketched.
const MAIN_SHARE: f64 = 0.5;
/// Doubt about which variant is right outweighs the error of sampling each, so they get this share of the usual care.
const CARE: f64 = 0.2;

/// The variants that join the average.
#[derive(Default)]
pub(super) struct Found {
    contenders: Vec<Contender>,
    /// The log evidence of these and of the plain models.
    log_total: f64,
    /// Whether the user asked for a rival, and so for this very model.
    is_stated: bool,
    /// The likelihoods that were spent on variants which are not among them.
    pub screened: usize,
    pub has_searched: bool,
}

/// The variants that the data support, given the plain models with their peaks on those data.
pub(super) fn find(
    problem: &Problem,
    scope: &Scope,
    data: &Arc<Dataset>,
    plain: &[Prepared],
    peaks: &[Vec<Peak>],
    progress: &dyn Progress,
) -> Result<Found> {
    let Some(mut search) = Search::new(problem, scope, data, plain, peaks, progress)? else {
        return Ok(Found::default());
    };
    let (mut contenders, spent) = search.run()?;
    contenders.retain(|contender| scope.admits(&contender.model.candidate().variant));
    contenders.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
    let of_plain = match scope.required().next() {
        Some(rival) if contenders.is_empty() => {
            return Err(refusal(rival, "no such model could be fitted to these rows"));
        }
        Some(_) => f64::NEG_INFINITY,
        None => log_sum_exp(peaks.iter().map(|peaks| log_mass(peaks))),
    };
    // Among the models that the user asks for, the required rivals are certain.
    let certain: f64 = scope.required().map(|rival| search.workshop.variants.odds(rival).ln()).sum();
    let kernels = if scope.required().next().is_some() { plain.len() as f64 } else { 1.0 };
    contenders.iter_mut().for_each(|contender| contender.log_weight -= certain + kernels.ln());
    let best = contenders.first().map_or(of_plain, |top| top.log_mass().max(of_plain));
    contenders.retain(|contender| contender.log_mass() > best - WINDOW);
    contenders.truncate(MOST_KEPT);
    let screened = spent - contenders.iter().map(|contender| contender.model.evaluations()).sum::<usize>();
    contenders.extend(places::nearby(&search.workshop, &contenders, progress)?);
    Ok(Found {
        screened,
        log_total: log_sum_exp(contenders.iter().map(Contender::log_mass).chain([of_plain])),
        is_stated: scope.required().next().is_some(),
        has_searched: true,
        contenders,
    })
}

impl Found {
    /// Laplace's estimate, with their prior odds.
    pub fn log_evidence(&self) -> f64 {
        log_sum_exp(self.contenders.iter().map(Contender::log_mass))
    }

    /// Each with the log of its prior odds, for a strategy that has more to do before it integrates.
    pub fn into_models(self) -> impl Iterator<Item = (Prepared, f64)> {
        self.contenders.into_iter().map(|contender| (contender.model, contender.log_weight))
    }

    /// Each with its posterior, whose evidence includes its prior odds.
    pub fn integrate(
        self,
        problem: &Problem,
        progress: &dyn Progress,
    ) -> impl Iterator<Item = (Prepared, Option<Posterior>)> + use<> {
        let posteriors: Vec<_> =
            self.contenders.par_iter().map(|own| self.posterior(own, problem, progress)).collect();
        self.contenders.into_iter().map(|contender| contender.model).zip(posteriors)
    }

    fn posterior(
        &self,
        contender: &Contender,
        problem: &Problem,
        progress: &dyn Progress,
    ) -> Option<Posterior> {
        let model = &contender.model;
        let density = model.density(Objective::Posterior, progress);
        let share = (contender.log_mass() - self.log_total).exp();
        let dimension = density.dimension();
        let is_quick =
            model.candidate().model.kernel.check_markov().is_ok() && density.profile().cost == Cost::Cheap;
        let (integrator, care): (&dyn Integrator, f64) = match &problem.inference.method {
            Method::Integrator(own)
                if (self.is_stated || !own.is_automatic()) && dimension <= own.max_dimension() =>
            {
                (&**own, 1.0)
            }
            _ if dimension <= 1 => (&samplers::Auto, 1.0),
            _ if share < MAIN_SHARE || !is_quick => (&Sketch, CARE),
            _ if dimension <= MOST_FOR_LATTICE => (&samplers::Auto, 1.0),
            _ => (&samplers::Importance, CARE),
        };
        // The evidence of other models that would leave it `care` times its share.
        let elsewhere =
            contender.log_mass() - contender.log_weight + (1.0 / (care * share) - 1.0).max(0.0).ln();
        let peaks = std::slice::from_ref(&model.peaks);
        let posterior =
            integrate_from(&[(&density, integrator)], peaks, elsewhere, problem.inference.seed).pop()??;
        Some(Posterior { log_evidence: posterior.log_evidence + contender.log_weight, ..posterior })
    }
}
