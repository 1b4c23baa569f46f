//! How far a row lies from its prediction.

use likelihoods::{Distribution, Predictive};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Residuals;
use super::reweighting::Sums;
use crate::{Data, Ensemble};

/// Rows are judged this many at a time, so that their results stay in the cache.
const AT_ONCE: usize = 1 << 15;
/// So many normal rows make a task that is worth another thread.
const NORMAL_ROWS_A_TASK: usize = AT_ONCE / 8;
/// The least tail that a float near 1 can hold.
const LEAST_TAIL: f64 = 1e-15;

pub(super) struct Judge<'a> {
    data: &'a Data,
    is_exact: bool,
    /// The likelihood at the median of its scatter: for each of the noises, and last for a row in no known group.
    medians: Vec<Vec<Distribution>>,
}

impl<'a> Judge<'a> {
    pub fn new(ensemble: &'a Ensemble) -> Self {
        let data = ensemble.data();
        let is_exact = ensemble.rough.iter().all(|part| part.conditioned.is_exact());
        let noises = (0..data.possible_noises(None).len())
            .map(Some)
            .chain(data.noise_groups.is_some().then_some(None));
        let medians = noises.filter(|_| !is_exact).map(|noise| ensemble.distributions(1, noise)).collect();
        Self { data, is_exact, medians }
    }

    /// The function at one of the dataset's rows, in the units of y.
    pub fn fitted(&self, row: usize, sums: &Sums) -> f64 {
        let data = self.data;
        if self.is_exact {
            return data.response(data.dataset.y[row] - sums.fitted());
        }
        let (_, size) = data.observation(data.dataset.order[row] as usize);
        data.expected(size, data.dataset.mean + sums.fitted())
    }

    /// Judges the dataset's rows from `first` on by their sums, and returns each one's log density given the others.
    pub fn conclude(&self, first: usize, sums: &[Sums], out: &mut Residuals) -> Vec<f64> {
        let dataset = &self.data.dataset;
        let judge = |(row, sums): (usize, &Sums)| {
            let (mean, sd) = sums.moments();
            let judged = match self.is_exact {
                true => self.normal(dataset.y[row], mean, sd),
                false => self.given_function(dataset.order[row] as usize, (dataset.mean + mean, sd)),
            };
            (judged, sums.log_density() + self.data.log_jacobian(row))
        };
        let per_task = if self.is_exact { NORMAL_ROWS_A_TASK } else { 1 };
        let mut densities = Vec::with_capacity(sums.len());
        for sums in sums.chunks(AT_ONCE) {
            let rows = first + densities.len()..first + densities.len() + sums.len();
            let judged: Vec<_> =
                rows.clone().into_par_iter().zip(sums).with_min_len(per_task).map(judge).collect();
            for (row, (judged, log_density)) in rows.zip(judged) {
                out.set(dataset.order[row] as usize, judged);
                densities.push(log_density);
            }
        }
        densities
    }

    /// [`Judge::given_function`] for a normal prediction that `y` exceeds by `error`, all as the fit sees them.
    pub fn normal(&self, y: f64, error: f64, sd: f64) -> [f64; 3] {
        let link = self.data.link();
        [link.response(y - error), link.response_sd(y - error, sd), error / sd]
    }

    /// The mean and the spread of the prediction of a row of the given data, and how far the row lies from it.
    pub fn given_function(&self, row: usize, function @ (mean, sd): (f64, f64)) -> [f64; 3] {
        let (y, size) = self.data.observation(row);
        let distributions = &self.medians[self.data.noise_of(row).unwrap_or(self.medians.len() - 1)];
        if !(mean + sd).is_finite() {
            return [f64::NAN; 3];
        } else if !self.data.has_sizes() {
            // Heavy tails explain an outlier, but it is still to be found. So the unit is the width of the core.
            return self.normal(y, y - mean, sd.hypot(size.hypot(distributions[0].noise())));
        }
        let predictive = Predictive { distributions, size };
        let step = f64::from(self.data.family.is_discrete());
        let below = 0.5 * (predictive.cdf(y - step, function) + predictive.cdf(y, function));
        let z = if below.is_nan() {
            below
        } else {
            Normal::standard().inverse_cdf(below.clamp(LEAST_TAIL, 1.0 - LEAST_TAIL))
        };
        let (mean, sd) = predictive.moments(function);
        [mean, sd, z]
    }
}
