//! A model whose function was sampled at the data. Each setting is followed by those values.

use std::sync::Arc;

use gp_posterior::{GivenFunction, Part, Plan, Prediction, Process, Sample};
use kernels::Points;
use ndarray::{ArrayView2, s};

use super::traits::{Conditioned, LeftOut, Outcome, State};

pub(crate) struct SampledFunction {
    given: GivenFunction,
    /// The same model with the function integrated out. No row can be left out of a sample.
    marginal: Arc<dyn Conditioned>,
    /// The length of a setting.
    width: usize,
}

impl SampledFunction {
    /// `None` for a variational field, which has no solver.
    pub fn new(marginal: Arc<dyn Conditioned>) -> Option<Self> {
        let process = marginal.process()?;
        Some(Self { given: GivenFunction::new(process), width: process.model().layout.width(), marginal })
    }
}

impl Conditioned for SampledFunction {
    fn predict(&self, settings: ArrayView2<f64>, targets: &Points, part: Part) -> Vec<Outcome<Prediction>> {
        self.given.predict(settings, targets, part)
    }

    fn sample(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Outcome<Sample>> {
        self.given.sample(settings, targets, part, seeds, each)
    }

    fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Outcome<Prediction>> {
        self.given.slopes(settings)
    }

    fn leave_one_out(&self, settings: ArrayView2<f64>) -> Vec<Outcome<LeftOut>> {
        self.marginal.leave_one_out(settings.slice(s![.., ..self.width]))
    }

    fn cost(&self) -> f64 {
        self.marginal.cost()
    }

    fn process(&self) -> Option<&Arc<Process>> {
        self.marginal.process()
    }

    fn plan(&self) -> Option<&Arc<Plan>> {
        self.marginal.plan()
    }

    fn save(&self, out: &mut Vec<u8>) -> Option<State> {
        self.marginal.save(out)
    }
}
