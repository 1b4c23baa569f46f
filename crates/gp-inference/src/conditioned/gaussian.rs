//! A model of Gaussian observations, or of pseudo-observations.

use std::sync::Arc;

use gp_posterior::{
    Dataset, Evaluation, Model, Part, Plan, Prediction, Process, Sample, SolverError, Vecchia,
};
use kernels::Points;
use ndarray::{Array2, ArrayView2};

use super::traits::{Conditioned, LeftOut, Marginal, Outcome, State};
use crate::{Error, Result, SolverChoice};

/// Above this many nanoseconds for a likelihood, a surrogate is quicker than a lattice that shares no work.
pub(super) const PROHIBITIVE: f64 = 2e5;

#[derive(Clone)]
pub(crate) struct Gaussian {
    pub process: Arc<Process>,
    /// The plan of its solver, if that is Vecchia's.
    pub plan: Option<Arc<Plan>>,
}

fn unsuited(error: SolverError) -> Error {
    Error::at("inference.solver", error)
}

impl Gaussian {
    /// On the Vecchia solver if there is a plan, which must have been made for the dataset's points.
    pub fn new(
        model: &Model,
        dataset: &Arc<Dataset>,
        solver: &SolverChoice,
        plan: Option<Arc<Plan>>,
    ) -> Result<Self> {
        let process = match &plan {
            Some(plan) => Process::new(model, dataset, &Vecchia(plan.clone())),
            None => Process::new(model, dataset, solver.exact()?),
        };
        Ok(Self { process: Arc::new(process.map_err(unsuited)?), plan })
    }
}

impl Conditioned for Gaussian {
    fn predict(&self, settings: ArrayView2<f64>, targets: &Points, part: Part) -> Vec<Outcome<Prediction>> {
        self.process.predict(settings, targets, part)
    }

    fn sample(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Outcome<Sample>> {
        self.process.sample(settings, targets, part, seeds, each)
    }

    fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Outcome<Prediction>> {
        self.process.slopes(settings)
    }

    fn leave_one_out(&self, settings: ArrayView2<f64>) -> Vec<Outcome<LeftOut>> {
        self.process.leave_one_out(settings)
    }

    fn cost(&self) -> f64 {
        self.process.cost()
    }

    fn process(&self) -> Option<&Arc<Process>> {
        Some(&self.process)
    }

    fn plan(&self) -> Option<&Arc<Plan>> {
        self.plan.as_ref()
    }

    fn save(&self, _: &mut Vec<u8>) -> Option<State> {
        None
    }

    fn is_exact(&self) -> bool {
        true
    }
}

impl Marginal for Gaussian {
    fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Outcome<Evaluation>> {
        self.process.likelihoods(settings)
    }

    fn solver(&self) -> &'static str {
        self.process.solver()
    }

    fn is_prohibitive(&self) -> bool {
        self.cost() > PROHIBITIVE
    }

    fn gradients(&self, settings: ArrayView2<f64>, wanted: &[usize]) -> Option<Array2<f64>> {
        self.process.gradients(settings, wanted)
    }

    fn log_perfect_fits(&self, settings: ArrayView2<f64>) -> Vec<f64> {
        self.process.log_perfect_fits(settings)
    }
}
