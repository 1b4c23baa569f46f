//! Predictions from a function that a sampler has drawn at the data.

use kernels::Points;
use ndarray::ArrayView2;

use super::JITTER;
use super::each::{alone, each};
use crate::answers::{Prediction, Sample};
use crate::failure::{Failure, only};
use crate::part::Part;
use crate::process::Process;

/// A process that is given its own values at the data, whatever the likelihood.
///
/// Each row of `draws` is a setting, followed by the function at each row of the data.
#[derive(Clone)]
pub struct GivenFunction {
    like: Process,
}

impl GivenFunction {
    /// `like` supplies the model, the points and the solver.
    pub fn new(like: &Process) -> Self {
        Self { like: like.clone() }
    }

    fn each<T: Send>(
        &self,
        draws: ArrayView2<f64>,
        job: impl Fn(usize, Process, ArrayView2<f64>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let dataset = self.like.dataset();
        let variances = vec![(JITTER * dataset.spread).powi(2); dataset.count()];
        each(&self.like, draws, |row, draw| {
            let (setting, function) = draw.split_at(self.like.model().layout.width());
            only(job(row, self.like.with_pseudo_observations(function, &variances), alone(setting)))
        })
    }

    /// As [`Process::predict`].
    pub fn predict(
        &self,
        draws: ArrayView2<f64>,
        targets: &Points,
        part: Part,
    ) -> Vec<Result<Prediction, Failure>> {
        self.each(draws, |row, process, setting| process.predict(setting, targets, part.of(row)))
    }

    /// As [`Process::sample`].
    pub fn sample(
        &self,
        draws: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Result<Sample, Failure>> {
        self.each(draws, |row, process, setting| {
            process.sample(setting, targets, part.of(row), &seeds[row..=row], each)
        })
    }

    /// As [`Process::slopes`].
    pub fn slopes(&self, draws: ArrayView2<f64>) -> Vec<Result<Prediction, Failure>> {
        self.each(draws, |_, process, setting| process.slopes(setting))
    }
}
