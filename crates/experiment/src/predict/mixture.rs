//! Predictions at many settings, made in runs between which the work is counted and can be stopped.

use std::ops::Range;

use gp_posterior::{Band, Component, Part, Prediction, mix};
use kernels::Points;
use linalg_core::LANES;
use ndarray::s;
use rayon::prelude::*;

use super::{Ensemble, Thinned};
use crate::{Error, Progress, Result};

/// The estimated nanoseconds of a run of settings: long enough to share their work, and short enough to wait for.
const RUN: f64 = 1e8;
/// With more rows, one kernel fills the threads by itself, and taking turns saves memory.
const MANY_ROWS: usize = 20_000;

/// Where a piece of work reports, and how much of its stage it counts for.
#[derive(Clone, Copy)]
pub(super) struct Meter<'a> {
    pub progress: &'a dyn Progress,
    pub worth: f64,
}

impl Meter<'_> {
    /// For work too small to count.
    pub const NONE: Self = Self { progress: &(), worth: 0.0 };
}

/// Predictions, each with its weight and its setting's extra noise.
pub(super) struct Mixture(Vec<(f64, f64, Prediction)>);

impl Mixture {
    /// `extra` gives the variance to add for a level of extra noise.
    pub fn bands(&self, extra: impl Fn(f64) -> f64) -> Vec<Band> {
        let components = self.0.iter().map(|(weight, noise, prediction)| Component {
            weight: *weight,
            prediction,
            extra_variance: extra(*noise),
        });
        mix(&components.collect::<Vec<_>>())
    }

    /// The average over the settings of a function of the noise and the prediction.
    pub fn average(&self, value: impl Fn(f64, &Prediction) -> f64) -> f64 {
        let total: f64 = self.0.iter().map(|(weight, ..)| weight).sum();
        self.0.iter().map(|(weight, noise, prediction)| weight / total * value(*noise, prediction)).sum()
    }
}

impl Thinned {
    /// Cuts `count` settings into runs, for work at this many targets.
    pub(super) fn runs(&self, count: usize, targets: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let filling = LANES * rayon::current_num_threads();
        let length = ((RUN / self.engine.prediction_cost(targets)) as usize).max(1).next_multiple_of(filling);
        (0..count).step_by(length).map(move |start| start..count.min(start + length))
    }

    /// A part of the function at these of its settings.
    pub(super) fn predict(
        &self,
        rows: Range<usize>,
        targets: &Points,
        part: Part,
    ) -> Vec<Option<Prediction>> {
        let steps = part.steps.map(|steps| &steps[rows.clone()]);
        self.engine.predict(self.settings.slice(s![rows, ..]), targets, Part { steps, ..part })
    }
}

impl Ensemble {
    /// What `predict` gives at this many targets, for the index of each of `parts` and each run of its settings.
    pub(super) fn mixture(
        &self,
        parts: &[&Thinned],
        targets: usize,
        meter: Meter,
        predict: impl Fn(usize, Range<usize>) -> Vec<Option<Prediction>> + Sync,
    ) -> Result<Mixture> {
        let settings: usize = parts.iter().map(|part| part.weights.len()).sum();
        let of_part = |(index, part): (usize, &&Thinned)| {
            let mut weighed = Vec::new();
            for rows in part.runs(part.weights.len(), targets).take_while(|_| !meter.progress.is_cancelled())
            {
                let noise = |row: usize| part.settings[(row, part.candidate.parameters.len() - 1)];
                let found = rows.clone().zip(predict(index, rows.clone()));
                weighed.extend(found.filter_map(|(row, own)| Some((part.weights[row], noise(row), own?))));
                meter.progress.advanced(meter.worth * rows.len() as f64 / settings as f64);
            }
            weighed
        };
        let per_task = if self.data.dataset.count() > MANY_ROWS { parts.len() } else { 1 };
        let mixture =
            Mixture(parts.par_iter().enumerate().with_min_len(per_task).flat_map_iter(of_part).collect());
        meter.progress.check()?;
        if mixture.0.is_empty() {
            Err(Error::Failed("no prediction could be computed at these points".into()))
        } else {
            Ok(mixture)
        }
    }
}
