//! The posterior over kernels and their hyperparameters.

mod densities;
mod description;
mod marginals;
mod settings;

use std::sync::{Arc, OnceLock};

pub use densities::Density;
pub use description::{KernelShare, Mode, ModelShare};
use field_inference::Response;
pub(crate) use marginals::NEGLIGIBLE;
pub use marginals::{MarginalPosterior, SearchedPeriods, Statistics};
use ndarray::Axis;
use rayon::prelude::*;
pub use settings::{SettingRow, Settings};

use crate::candidates::{candidates, check_before_fitting};
use crate::conditioned::Thinned;
use crate::ensemble::WholeFit;
use crate::problem::Problem;
use crate::strategy::{self, Detail, Estimate, Inferred, Member};
use crate::{Data, Ensemble, Error, Inference, Model, Progress, Result};

/// With more rows than this, the hyperparameters' uncertainty hardly touches a smooth average.
const MANY_ROWS: usize = 20_000;
/// Their mode is then enough, if it holds this much of the posterior.
const LONE_MODE: f64 = 0.9;
/// A kernel with less probability has no say in what is reported of the method.
const REPORTED: f64 = 0.01;

/// The posterior of a model, given its data.
pub struct Fit {
    pub(crate) problem: Problem,
    /// It has no members if y is constant, which needs no model.
    pub(crate) inferred: Inferred,
    ensemble: OnceLock<Ensemble>,
}

impl Fit {
    /// Integrates over the model's kernels and their hyperparameters. The data must have been made for this model.
    pub fn new(
        model: impl Into<Arc<Model>>,
        inference: Inference,
        data: Data,
        progress: &dyn Progress,
    ) -> Result<Self> {
        Self::of(Problem { model: model.into(), inference, data: Arc::new(data) }, None, progress)
    }

    /// Infers the model's field by MGVI, where each complete row of the data saw it through `response`.
    pub fn with_response(
        model: impl Into<Arc<Model>>,
        inference: Inference,
        data: Data,
        response: &dyn Response,
        progress: &dyn Progress,
    ) -> Result<Self> {
        Self::of(Problem { model: model.into(), inference, data: Arc::new(data) }, Some(response), progress)
    }

    pub(crate) fn of(
        problem: Problem,
        response: Option<&dyn Response>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let Problem { model, inference, data } = &problem;
        model.check()?;
        inference.check(model)?;
        if !data.suits(model) {
            return Err(Error::Input("the data were prepared for another model".into()));
        }
        let infer = || {
            check_before_fitting(model, data)?;
            let candidates = candidates(&problem)?;
            strategy::choose(&problem, &candidates, response)?.infer(&problem, candidates, progress)
        };
        let mut inferred = Inferred::default();
        if data.dataset.spread > 0.0 {
            progress.stage("integrating over the hyperparameters", None);
            // Entering the thread pool once is much cheaper than once for each batch.
            let outcome = rayon::scope(|_| infer());
            inferred = progress.check().and(outcome)?;
        }
        Ok(Self { problem, inferred, ensemble: OnceLock::new() })
    }

    /// The data that were fitted.
    pub fn data(&self) -> &Data {
        &self.problem.data
    }

    /// The log probability of the data, in their own units. `None` for a constant y, and for one kernel under MGVI.
    pub fn log_evidence(&self) -> Option<f64> {
        let log_jacobian: f64 =
            (0..self.data().dataset.count()).map(|row| self.data().log_jacobian(row)).sum();
        Some(self.inferred.log_evidence? + log_jacobian)
    }

    /// What answers questions about the function.
    pub fn ensemble(&self) -> &Ensemble {
        if let Some(ensemble) = self.ensemble.get() {
            return ensemble;
        }
        // Threads must not be put to work while the cell is locked, or one could come back and wait for itself.
        let (parts, rough) = rayon::join(|| self.thinned(Detail::Full), || self.rough_parts());
        self.ensemble.get_or_init(|| Ensemble {
            problem: self.problem.clone(),
            parts,
            rough,
            modes: self.inferred.modes.clone(),
            joint_map: self.inferred.joint_map.clone(),
            whole_fit: self.whole_fit(),
        })
    }

    pub(crate) fn whole_fit(&self) -> Option<WholeFit> {
        Some(WholeFit {
            log_evidence: self.log_evidence()?,
            work: self.inferred.members.iter().map(|member| member.work).sum(),
        })
    }

    fn thinned(&self, detail: Detail) -> Vec<Thinned> {
        self.inferred
            .members
            .par_iter()
            .filter_map(|member| member.estimate.as_ref().ok()?.thinned(member, detail))
            .collect()
    }

    fn rough_parts(&self) -> Vec<Thinned> {
        let mut parts = self.thinned(Detail::Rough);
        let is_large = self.data().dataset.count() > MANY_ROWS;
        if let Some((top, _)) =
            self.inferred.modes.first().filter(|(_, probability)| is_large && *probability > LONE_MODE)
        {
            parts.retain(|part| top.belongs_to(&part.candidate));
            for part in &mut parts {
                part.settings = top.setting.clone().insert_axis(Axis(0));
                part.weights = vec![1.0];
            }
        }
        parts.retain(|part| !part.weights.is_empty());
        parts
    }

    /// The members that have a posterior.
    pub(crate) fn estimated(&self) -> impl Iterator<Item = (&Member, &dyn Estimate)> + Clone {
        self.inferred.members.iter().filter_map(|member| Some((member, &**member.estimate.as_ref().ok()?)))
    }

    /// Those whose method matters.
    pub(crate) fn reported(&self) -> impl Iterator<Item = (&Member, &dyn Estimate)> {
        self.estimated().filter(|(member, _)| member.probability > REPORTED)
    }
}
