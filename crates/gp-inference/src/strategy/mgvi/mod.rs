//! Metric Gaussian variational inference, for a large field. Rival kernels are weighed by estimates of their evidence.

mod choice;
mod estimate;
mod response;

use std::sync::Arc;

use estimate::{Variational, cavities};
use field_inference::{Hyperparameters, Response};
use gp_posterior::Failure;
use grid_inference::log_sum_exp;
use likelihoods::Observed;
use ndarray::aview1;

use super::member::{Estimate, Inferred, Member, NoEstimate, Strategy};
use super::modes::{MINOR_MODE, place};
use super::vecchia::Survey;
use crate::candidates::Candidate;
use crate::conditioned::{SampledField, distribution};
use crate::problem::Problem;
use crate::search::{Coordinates, Prepared};
use crate::{Error, Progress, Result};

/// A kernel with less probability does not keep its samples, which are as large as the field.
const MINOR_KERNEL: f64 = 1e-4;

pub(super) struct Mgvi<'a> {
    /// The caller's own, if there is one.
    response: Option<&'a dyn Response>,
}

impl<'a> Mgvi<'a> {
    pub fn if_called_for(
        problem: &Problem,
        candidates: &[Candidate],
        response: Option<&'a dyn Response>,
    ) -> Result<Option<Self>> {
        Ok(choice::is_called_for(problem, candidates, response.is_some())?.then_some(Self { response }))
    }
}

struct Priors<'a> {
    coordinates: &'a Coordinates,
    /// Whether the density is over the coordinates. A mode's is over the working values.
    has_jacobian: bool,
}

impl Hyperparameters for Priors<'_> {
    fn setting(&self, point: &[f64]) -> Vec<f64> {
        self.coordinates.setting(aview1(point)).to_vec()
    }

    fn log_prior(&self, point: &[f64]) -> f64 {
        let at = self.coordinates.prior(aview1(point), aview1(&self.setting(point)));
        at.log_prior + if self.has_jacobian { at.log_jacobian } else { 0.0 }
    }
}

/// What all kernels' runs share.
struct Runs<'a> {
    problem: &'a Problem,
    field: &'a gp_posterior::Field,
    response: &'a dyn Response,
    observed: Arc<Observed>,
    progress: &'a dyn Progress,
}

impl Runs<'_> {
    /// What `solve` makes of a model, from these coordinates on.
    fn solve<T>(
        &self,
        model: &Prepared,
        start: &[f64],
        has_jacobian: bool,
        solve: impl FnOnce(field_inference::Problem) -> T,
    ) -> T {
        let own = &model.candidate().model;
        let dataset = &self.problem.data.dataset;
        solve(field_inference::Problem {
            field: self.field,
            kernel: &own.kernel,
            layout: &own.layout,
            level: own.level,
            covariates: &SampledField::terms(&own.slopes, &dataset.x),
            response: self.response,
            observed: &self.observed,
            noise_floor: dataset.noise_floor(),
            hyperparameters: &Priors { coordinates: &model.coordinates, has_jacobian },
            start,
            seed: self.problem.inference.seed,
            wants_evidence: false,
            rival: f64::NEG_INFINITY,
            goes_on: &|| {
                model.count(1, &*model.marginal, self.progress);
                !self.progress.is_cancelled()
            },
        })
    }

    /// Each model's result. The likeliest goes first, so that the others can stop once they cannot catch it.
    fn infer_all(
        &self,
        models: &[Prepared],
        is_surveyed: bool,
    ) -> Vec<std::result::Result<field_inference::Inferred, Failure>> {
        let mut order: Vec<usize> = (0..models.len()).collect();
        order.sort_by(|&a, &b| models[b].height().total_cmp(&models[a].height()));
        let wants_evidence = models.len() > 1;
        let mut rival = f64::NEG_INFINITY;
        let mut results = Vec::new();
        for k in order {
            let start = if is_surveyed { models[k].top() } else { models[k].first_guess() }.to_vec();
            let infer = |problem: field_inference::Problem| {
                field_inference::infer(field_inference::Problem { wants_evidence, rival, ..problem })
            };
            let found = self.solve(&models[k], &start, true, infer);
            rival = rival.max(log_weight(&found));
            results.push((k, found));
        }
        results.sort_by_key(|(k, _)| *k);
        results.into_iter().map(|(_, found)| found).collect()
    }

    fn member(
        &self,
        model: Prepared,
        found: std::result::Result<field_inference::Inferred, Failure>,
        probability: f64,
        joint_map: Option<field_inference::FieldPosterior>,
    ) -> Member {
        let Problem { data, inference, .. } = self.problem;
        let estimate = |found: field_inference::Inferred| {
            let mut estimate = Variational::new(&found, inference.seed);
            estimate.field = (probability >= MINOR_KERNEL).then(|| {
                let candidate = model.candidate().clone();
                let setting = model.coordinates.setting(found.point.view()).to_vec();
                let rows =
                    cavities(&distribution(&candidate, data, &setting, 0), &self.observed, &found.rows);
                Arc::new(SampledField {
                    posterior: found.field,
                    joint_map,
                    rows: Some(rows),
                    candidate,
                    data: data.clone(),
                })
            });
            Box::new(estimate) as Box<dyn Estimate>
        };
        Member {
            estimate: found.map(estimate).map_err(NoEstimate::Numerical),
            solver: "fft",
            probability,
            evaluations: model.evaluations(),
            work: f64::INFINITY,
            coordinates: model.coordinates,
        }
    }
}

/// A lone kernel needs no evidence, and one whose work was cut short has no weight.
fn log_weight(found: &std::result::Result<field_inference::Inferred, Failure>) -> f64 {
    match found {
        Ok(found) if !found.has_lost => found.log_evidence.map_or(0.0, |evidence| evidence.value),
        _ => f64::NEG_INFINITY,
    }
}

fn failed(cause: Failure) -> Error {
    Error::numerical("MGVI failed, and may do better with narrower priors or more noise", cause)
}

impl Strategy for Mgvi<'_> {
    fn infer(
        &self,
        problem: &Problem,
        candidates: Vec<Candidate>,
        progress: &dyn Progress,
    ) -> Result<Inferred> {
        let field = candidates[0].model.field.clone().ok_or_else(|| Error::at("field", "it is missing"))?;
        let response = response::response(problem, &field, self.response)?;
        let searched = problem.for_search();
        let mut survey = Survey::new(&searched, progress);
        let models =
            candidates.into_iter().map(|candidate| survey.first(candidate)).collect::<Result<Vec<_>>>()?;
        drop(survey);
        let runs = Runs {
            problem,
            field: &field,
            response: &*response,
            observed: problem.data.observed(),
            progress,
        };
        // The survey took each row for the field at its own place, which another response's need not be.
        let results = runs.infer_all(&models, self.response.is_none());
        let total = log_sum_exp(results.iter().map(log_weight));
        let probabilities: Vec<f64> = results.iter().map(|found| (log_weight(found) - total).exp()).collect();
        let mut ranked: Vec<usize> = (0..models.len()).collect();
        ranked.sort_by(|&a, &b| log_weight(&results[b]).total_cmp(&log_weight(&results[a])));
        let best = ranked[0];
        let top = results[best].as_ref().map_err(|&cause| failed(cause))?.point.to_vec();
        let mode = |&k: &usize| {
            Some((place(&models[k].coordinates, &results[k].as_ref().ok()?.point), probabilities[k]))
        };
        let modes = ranked.iter().filter(|&&k| probabilities[k] >= MINOR_MODE).filter_map(mode).collect();
        let search = || runs.solve(&models[best], &top, false, field_inference::joint_map).map_err(failed);
        let (joint_top, mut joint_field) = problem.inference.joint_map.then(search).transpose()?.unzip();
        let joint_map = joint_top.map(|point| place(&models[best].coordinates, &point.into()));
        let log_evidence = (models.len() > 1).then(|| total - (models.len() as f64).ln());
        let member = |(k, (model, found))| {
            runs.member(model, found, probabilities[k], joint_field.take_if(|_| k == best))
        };
        let members = models.into_iter().zip(results).enumerate().map(member).collect();
        Ok(Inferred { members, log_evidence, modes, joint_map, ..Inferred::default() })
    }
}
