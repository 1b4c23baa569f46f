//! Expectation propagation: carries each model from Gaussian pseudo-observations to the real likelihood.

use std::sync::Arc;

use gp_posterior::{ExpectationPropagation, Sites};
use likelihoods::Observed;
use ndarray::Array2;

use super::integrate::{integrate, weigh_integrated};
use super::member::{Inferred, Strategy};
use super::vecchia::{Deviations, Vecchia};
use crate::candidates::Candidate;
use crate::conditioned::{Gaussian, Propagated};
use crate::problem::Problem;
use crate::search::{Prepared, pilot_data};
use crate::{Error, Progress, Result};

/// Up to this many rows, a model can afford to look for its peaks afresh. From there on its sites may be frozen.
const FEW_ROWS: usize = 2000;
/// The most times that the pseudo-observations are improved. The peak seldom moves after the second.
const ROUNDS: usize = 4;
/// Freezing is tried this many standard deviations from the peak, which covers the posterior's bulk.
const REACH: f64 = 2.0;
/// Sites are frozen if that changes no log likelihood there by this much.
const FROZEN_ERROR: f64 = 0.1;

pub(super) struct Propagation {
    /// The approximation of its solver, if that is not exact.
    pub vecchia: Option<Vecchia>,
}

impl Strategy for Propagation {
    fn infer(
        &self,
        problem: &Problem,
        candidates: Vec<Candidate>,
        progress: &dyn Progress,
    ) -> Result<Inferred> {
        let (models, deviations) = self.prepare(problem, candidates, progress)?;
        let mut posteriors = integrate(&models, &problem.inference.method, problem.inference.seed, progress)?;
        deviations.describe(&models, &mut posteriors);
        weigh_integrated(problem, models, posteriors, progress)
    }
}

impl Propagation {
    /// The models under their real likelihood, with their peaks.
    pub fn prepare(
        &self,
        problem: &Problem,
        candidates: Vec<Candidate>,
        progress: &dyn Progress,
    ) -> Result<(Vec<Prepared>, Deviations)> {
        let searched = &problem.for_search();
        let mut models = match self.vecchia {
            Some(vecchia) => vecchia.prepare(searched, candidates, progress)?,
            None => on_exact_solvers(searched, candidates, progress)?,
        };
        let steps = Steps::new(problem, progress);
        let sites = models.iter_mut().map(|model| steps.improve(model)).collect::<Result<Vec<_>>>()?;
        let deviations =
            self.vecchia.map(|vecchia| vecchia.refine(&mut models, searched, progress)).unwrap_or_default();
        let mut rival = f64::NEG_INFINITY;
        for (model, sites) in models.iter_mut().zip(sites) {
            steps.make_real(model, sites, rival)?;
            rival = rival.max(model.height());
        }
        Ok((models.into_iter().map(|model| model.for_method(problem)).collect::<Result<_>>()?, deviations))
    }
}

fn on_exact_solvers(
    problem: &Problem,
    candidates: Vec<Candidate>,
    progress: &dyn Progress,
) -> Result<Vec<Prepared>> {
    let pilots = pilot_data(&problem.data.dataset);
    let search = |candidate| {
        let mut model = Prepared::new(candidate, problem, &pilots)?;
        model.search(progress);
        Ok(model)
    };
    candidates.into_iter().map(search).collect()
}

struct Steps<'a> {
    problem: &'a Problem,
    observed: Arc<Observed>,
    progress: &'a dyn Progress,
}

impl<'a> Steps<'a> {
    fn new(problem: &'a Problem, progress: &'a dyn Progress) -> Self {
        Self { problem, observed: problem.data.observed(), progress }
    }

    fn has_few_rows(&self) -> bool {
        self.observed.y.len() <= FEW_ROWS
    }

    /// The model under its real likelihood, anchored at its peak.
    fn at_top(&self, model: &Prepared, sites: Option<Sites>) -> Result<Propagated> {
        let Problem { data, inference, .. } = self.problem;
        let candidate = model.candidate().clone();
        let Gaussian { process, plan } = Gaussian::new(
            &candidate.model,
            &data.dataset,
            &inference.solver,
            model.marginal.plan().cloned(),
        )?;
        let propagation = ExpectationPropagation::new(
            &process,
            self.observed.clone(),
            &model.top_setting().to_vec(),
            sites,
        );
        let propagation = propagation.map_err(|cause| {
            let what = format!(
                "the {} likelihood could not be approximated under {}",
                data.family.name(),
                candidate.name
            );
            Error::numerical(what, cause)
        })?;
        Ok(Propagated { propagation, plan, candidate, data: data.clone() })
    }

    /// Takes the sites at the peak as the pseudo-observations, and follows the peak, a few times. That is as quick as
    /// a Gaussian fit, but sites cannot speak for a likelihood's own hyperparameters.
    fn improve(&self, model: &mut Prepared) -> Result<Option<Sites>> {
        let mut sites = None;
        for round in 0..ROUNDS {
            if model.candidate().has_scatter_parameters() || self.progress.is_cancelled() {
                break;
            }
            let Propagated { propagation, plan, .. } = self.at_top(model, sites)?;
            let before = model.top();
            sites = Some(propagation.anchor().clone());
            let searches_afresh = round == 0 && self.has_few_rows() && plan.is_none();
            model.adopt(
                Gaussian { process: propagation.anchored().clone(), plan },
                f64::NEG_INFINITY,
                self.progress,
            );
            if searches_afresh {
                model.search(self.progress);
            }
            if model.peaks.first().is_none_or(|peak| peak.squared_length((&peak.at - &before).view()) < 1.0) {
                break;
            }
        }
        Ok(sites)
    }

    /// Gives the model its real likelihood, and finds the peaks of that. `rival` is the best log density so far.
    fn make_real(&self, model: &mut Prepared, sites: Option<Sites>, rival: f64) -> Result<()> {
        let mut real = self.at_top(model, sites)?;
        if !self.has_few_rows() && !model.candidate().has_scatter_parameters() {
            real.propagation = frozen_if_close(real.propagation, model);
        }
        let anchor = (!real.propagation.is_frozen()).then(|| real.propagation.anchor().clone());
        if self.observed.family.has_heavy_tails() && self.has_few_rows() && !model.peaks.is_empty() {
            // Outliers may have led the Gaussian search to a short scale.
            model.replace(real);
            model.search_from(&[model.first_guess()], self.progress);
        } else {
            model.adopt(real, rival, self.progress);
        }
        if let Some(Ok(nearer)) = anchor.map(|anchor| self.at_top(model, Some(anchor))) {
            model.replace(nearer);
        }
        Ok(())
    }
}

fn frozen_if_close(propagation: ExpectationPropagation, model: &Prepared) -> ExpectationPropagation {
    let top = model.top();
    let root = model.top_root();
    let points = Array2::from_shape_fn((2 * root.ncols(), top.len()), |(row, axis)| {
        top[axis] + [REACH, -REACH][row % 2] * root[(axis, row / 2)]
    });
    let settings = model.coordinates.settings(points.view());
    let real = propagation.likelihoods(settings.view());
    let frozen = propagation.with_frozen_sites(true);
    let agrees = frozen.likelihoods(settings.view()).into_iter().zip(real).all(|pair| match pair {
        (Ok(own), Ok(real)) => (own.log_likelihood - real.log_likelihood).abs() < FROZEN_ERROR,
        _ => false,
    });
    frozen.with_frozen_sites(agrees)
}
