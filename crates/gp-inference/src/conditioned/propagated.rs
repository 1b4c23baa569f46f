//! A model under a likelihood that is not Gaussian, through expectation propagation.

use std::sync::Arc;

use gp_posterior::{Cavities, Evaluation, ExpectationPropagation, Part, Plan, Prediction, Process, Sample};
use kernels::Points;
use likelihoods::{Distribution, Observed};
use ndarray::ArrayView2;

use super::gaussian::PROHIBITIVE;
use super::traits::{Conditioned, LeftOut, Marginal, Outcome, State};
use crate::Data;
use crate::candidates::Candidate;

/// An exact solver needs ten times the cost for a surrogate to pay. Few rows leave long tails, which a lattice
/// follows better.
const PROHIBITIVE_IF_EXACT: f64 = 10.0 * PROHIBITIVE;
/// Pseudo-observations that are further from settled, in squared standard deviations, make a lattice vast.
const UNSETTLED: f64 = 0.01;
/// Enough settings to keep a thread busy, although they differ in their sweeps.
const SETTINGS_A_THREAD: usize = 32;

pub(crate) struct Propagated {
    pub propagation: ExpectationPropagation,
    pub plan: Option<Arc<Plan>>,
    pub candidate: Arc<Candidate>,
    pub data: Arc<Data>,
}

/// The distribution of an observation at a setting, where its noise is the one at this place.
pub(crate) fn distribution(
    candidate: &Candidate,
    data: &Data,
    setting: &[f64],
    noise: usize,
) -> Distribution {
    let noise = candidate.noise(setting, noise).max(data.dataset.noise_floor());
    data.family.at(&setting[candidate.model.layout.likelihood.clone()], noise)
}

/// Scores each row of `observed` under its cavity distribution.
pub(super) fn left_out(
    candidate: &Candidate,
    data: &Data,
    observed: &Observed,
    setting: &[f64],
    cavities: Cavities,
) -> LeftOut {
    let Cavities { mut fitted, left_out: mut predicted } = cavities;
    let with_noise = |(&row, size): (&u32, &f64)| {
        let noise = candidate.noise(setting, data.noise_of(row as usize).unwrap_or(0));
        if data.has_sizes() { *size } else { size.hypot(noise.max(data.dataset.noise_floor())) }
    };
    let sizes: Vec<f64> = data.dataset.order.iter().zip(&observed.sizes).map(with_noise).collect();
    let distribution = data.family.at(&setting[candidate.model.layout.likelihood.clone()], 0.0);
    let tilted = distribution.tilted(&observed.y, &sizes, &predicted.mean, &predicted.variance);
    fitted.iter_mut().chain(&mut predicted.mean).for_each(|value| *value -= data.dataset.mean);
    LeftOut { fitted, predicted, log_densities: tilted.into_iter().map(|tilted| tilted.log_mass).collect() }
}

impl Conditioned for Propagated {
    fn predict(&self, settings: ArrayView2<f64>, targets: &Points, part: Part) -> Vec<Outcome<Prediction>> {
        self.propagation.predict(settings, targets, part)
    }

    fn sample(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Outcome<Sample>> {
        self.propagation.sample(settings, targets, part, seeds, each)
    }

    fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Outcome<Prediction>> {
        self.propagation.slopes(settings)
    }

    fn leave_one_out(&self, settings: ArrayView2<f64>) -> Vec<Outcome<LeftOut>> {
        let observed = self.data.observed();
        let of_setting = |setting: ndarray::ArrayView1<f64>| {
            let cavities = self.propagation.cavities(setting)?;
            Ok(left_out(&self.candidate, &self.data, &observed, &setting.to_vec(), cavities))
        };
        settings.rows().into_iter().map(of_setting).collect()
    }

    fn cost(&self) -> f64 {
        self.propagation.cost()
    }

    fn process(&self) -> Option<&Arc<Process>> {
        Some(self.propagation.anchored())
    }

    fn plan(&self) -> Option<&Arc<Plan>> {
        self.plan.as_ref()
    }

    fn save(&self, out: &mut Vec<u8>) -> Option<State> {
        let start = out.len();
        let sites = self.propagation.anchor();
        out.extend(sites.mean.iter().chain(&sites.variance).flat_map(|value| value.to_le_bytes()));
        Some(State::Sites { bytes: out.len() - start, is_frozen: self.propagation.is_frozen() })
    }
}

impl Marginal for Propagated {
    fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Outcome<Evaluation>> {
        self.propagation.likelihoods(settings)
    }

    fn solver(&self) -> &'static str {
        self.propagation.anchored().solver()
    }

    fn is_prohibitive(&self) -> bool {
        match self.plan {
            Some(_) => self.cost() > PROHIBITIVE,
            None => self.cost() > PROHIBITIVE_IF_EXACT || self.propagation.mismatch() > UNSETTLED,
        }
    }

    fn propagation(&self) -> Option<&ExpectationPropagation> {
        Some(&self.propagation)
    }

    fn worst_cost(&self) -> f64 {
        self.propagation.worst_cost()
    }

    fn take_effort(&self, count: usize) -> f64 {
        self.propagation.take_effort().max(count as f64)
    }

    fn settings_at_once(&self) -> usize {
        if self.propagation.is_frozen() {
            usize::MAX
        } else {
            SETTINGS_A_THREAD * rayon::current_num_threads()
        }
    }
}
