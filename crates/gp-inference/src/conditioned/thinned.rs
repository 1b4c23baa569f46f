//! A few weighted settings of one model, which stand for its whole posterior.

use std::ops::Range;
use std::sync::Arc;

use gp_posterior::{Part, Prediction};
use kernels::Points;
use linalg_core::LANES;
use ndarray::{Array1, Array2, s};

use super::traits::{Conditioned, Outcome};
use crate::candidates::Candidate;

/// The estimated nanoseconds of a run of settings: long enough to share their work, and short enough to wait for.
const RUN: f64 = 1e8;
/// A run fills every lane of every thread this many times at least, so that it seldom parts settings with one scale.
const FILLS: usize = 4;

/// One setting of one model.
#[derive(Clone)]
pub(crate) struct Place {
    pub candidate: Arc<Candidate>,
    pub setting: Array1<f64>,
}

impl Place {
    pub fn belongs_to(&self, candidate: &Arc<Candidate>) -> bool {
        Arc::ptr_eq(&self.candidate, candidate)
    }

    /// The index of its model's part.
    pub fn among(&self, parts: &[Thinned]) -> Option<usize> {
        parts.iter().position(|part| self.belongs_to(&part.candidate))
    }
}

#[derive(Clone)]
pub(crate) struct Thinned {
    pub candidate: Arc<Candidate>,
    pub conditioned: Arc<dyn Conditioned>,
    /// A row for each setting, as `conditioned` takes it.
    pub settings: Array2<f64>,
    /// Each setting's share of the whole posterior.
    pub weights: Vec<f64>,
    /// Equally likely settings, in number proportional to the model's probability, for draws.
    pub pool: Array2<f64>,
}

impl Thinned {
    /// The same model at other settings, with none to draw from.
    pub fn with_settings(&self, settings: Array2<f64>, weights: Vec<f64>) -> Self {
        Self {
            candidate: self.candidate.clone(),
            conditioned: self.conditioned.clone(),
            settings,
            weights,
            pool: Array2::default((0, 0)),
        }
    }

    /// Gives each jump a place within its gap at each setting, evenly through their weights.
    pub fn spread_jumps(&mut self) {
        /// Multiples of the golden ratio fall evenly, and their powers unrelated to each other.
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let total: f64 = self.weights.iter().sum();
        for (jump, column) in self.candidate.model.slots().places.enumerate() {
            let mut before = 0.0;
            for (place, weight) in self.settings.column_mut(column).iter_mut().zip(&self.weights) {
                *place = ((before + 0.5 * weight) / total + jump as f64 * GOLDEN).fract();
                before += weight;
            }
            let stride = GOLDEN.powf(1.0 / (1 + jump) as f64);
            self.pool
                .column_mut(column)
                .iter_mut()
                .zip(1..)
                .for_each(|(place, k)| *place = (f64::from(k) * stride).fract());
        }
    }

    /// Cuts `count` settings into runs, for work at this many targets.
    pub fn runs(&self, count: usize, targets: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let filling = FILLS * LANES * rayon::current_num_threads();
        let length =
            ((RUN / self.conditioned.prediction_cost(targets)) as usize).max(1).next_multiple_of(filling);
        (0..count).step_by(length).map(move |start| start..count.min(start + length))
    }

    /// A part of the function at these of its settings.
    pub fn predict(&self, rows: Range<usize>, targets: &Points, part: Part) -> Vec<Outcome<Prediction>> {
        let steps = part.steps.map(|steps| &steps[rows.clone()]);
        self.conditioned.predict(self.settings.slice(s![rows, ..]), targets, Part { steps, ..part })
    }
}
