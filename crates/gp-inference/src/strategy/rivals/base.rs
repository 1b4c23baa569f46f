//! A plain model that may have variants, and the solver that serves those.

use std::sync::Arc;

use gp_posterior::{Dataset, Plan, StateSpace};
use grid_inference::Peak;
use ndarray::Array1;

use crate::candidates::{Candidate, Kind};
use crate::conditioned::{Conditioned, Gaussian};
use crate::problem::Problem;
use crate::search::Prepared;
use crate::strategy::screen::log_mass;
use crate::{Inference, Progress, Result, SolverChoice};

/// A period may have many peaks, and a climb follows one. That must hold this much of the posterior.
const LONE_PERIOD: f64 = 0.9;

pub(super) struct Base {
    pub candidate: Arc<Candidate>,
    /// Whether the state-space solver serves it, as a zoom needs.
    pub is_markov: bool,
    /// The Vecchia solver's, if that serves it.
    pub plan: Option<Arc<Plan>>,
    /// The nanoseconds of a likelihood.
    pub cost: f64,
    pub log_evidence: f64,
    /// The setting at its peak.
    pub top: Array1<f64>,
}

/// The exact solver of variants. It is not the user's choice, so that no such choice decides which models are found.
pub(crate) fn solver_of_variants(candidate: &Candidate) -> SolverChoice {
    match candidate.model.kernel.check_markov() {
        Ok(()) => SolverChoice::Stated(Arc::new(StateSpace)),
        Err(_) => SolverChoice::default(),
    }
}

impl Base {
    pub fn of(
        model: &Prepared,
        peaks: &[Peak],
        data: &Arc<Dataset>,
        progress: &dyn Progress,
    ) -> Option<Self> {
        let candidate = model.candidate().clone();
        let has_period = candidate.free().any(|k| matches!(candidate.parameters[k].kind, Kind::Period(_)));
        let (top, log_evidence) = match peaks.first() {
            Some(peak) if has_period && peak.log_mass() < log_mass(peaks) + LONE_PERIOD.ln() => return None,
            Some(peak) => (peak.summit(), log_mass(peaks)),
            None => (Array1::zeros(0), model.fixed_log_evidence(progress)?),
        };
        let plan = model.marginal.plan().cloned();
        let gaussian =
            Gaussian::new(&candidate.model, data, &solver_of_variants(&candidate), plan.clone()).ok()?;
        Some(Self {
            is_markov: candidate.model.kernel.check_markov().is_ok(),
            top: model.coordinates.setting(top.view()),
            cost: gaussian.cost(),
            plan,
            log_evidence,
            candidate,
        })
    }

    /// One of its variants on these data. Under a plan they must be the rows that it was made for.
    pub fn solve(&self, variant: &Candidate, data: &Arc<Dataset>) -> Result<Gaussian> {
        Gaussian::new(&variant.model, data, &solver_of_variants(variant), self.plan.clone())
    }

    /// One of its variants, ready to be climbed.
    pub fn prepare(
        &self,
        variant: Candidate,
        problem: &Problem,
        data: &Arc<Dataset>,
        pilots: &[Arc<Dataset>],
    ) -> Result<Prepared> {
        if self.plan.is_none() {
            let inference = Inference { solver: solver_of_variants(&variant), ..problem.inference.clone() };
            return Prepared::new(variant, &Problem { inference, ..problem.clone() }, pilots);
        }
        let gaussian = self.solve(&variant, data)?;
        let mut model = Prepared::around(variant, problem, gaussian)?;
        model.is_approximate = true;
        Ok(model)
    }
}
