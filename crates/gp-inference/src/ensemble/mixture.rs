//! Predictions at many settings, made in runs between which the work is counted and can be stopped.

use std::ops::Range;

use gp_posterior::{Band, Component, Failure, LogScale, Prediction, mix};
use kernels::Points;
use rayon::prelude::*;

use super::Ensemble;
use crate::conditioned::{Outcome, Thinned};
use crate::{Error, Progress, Result};

/// With more rows, one kernel fills the threads by itself, and taking turns saves memory.
const MANY_ROWS: usize = 20_000;

/// Where a piece of work reports, and how much of its stage it counts for.
#[derive(Clone, Copy)]
pub(crate) struct Meter<'a> {
    pub progress: &'a dyn Progress,
    pub worth: f64,
}

impl Meter<'_> {
    /// For work too small to count.
    pub const NONE: Self = Self { progress: &(), worth: 0.0 };
}

/// One setting's prediction.
pub(crate) struct Predicted<'a> {
    pub part: &'a Thinned,
    row: usize,
    pub prediction: Prediction,
    /// The map from its normal values to y, if it is of a skewed function.
    pub log_scale: Option<LogScale>,
}

impl Predicted<'_> {
    pub fn weight(&self) -> f64 {
        self.part.weights[self.row]
    }

    pub fn is_at_setting_of(&self, other: &Self) -> bool {
        std::ptr::eq(self.part, other.part) && self.row == other.row
    }

    pub fn setting(&self) -> &[f64] {
        self.part.settings.row(self.row).to_slice().expect("settings are stored row by row")
    }

    /// The noise of an ordinary row of a group, at one of some points.
    pub fn noise(&self, group: usize, points: &Points, point: usize) -> f64 {
        self.part.candidate.model.noise_at(self.setting(), group, points, point)
    }

    /// The mean and the variance of the expected y at one of its points.
    pub fn moments(&self, points: &Points, point: usize) -> (f64, f64) {
        let Prediction { mean, variance } = &self.prediction;
        match self.log_scale {
            Some(scale) => {
                scale.moments(mean[point] + scale.lift(self.noise(0, points, point).powi(2)), variance[point])
            }
            None => (mean[point], variance[point]),
        }
    }

    pub fn component(&self) -> Component<'_> {
        Component {
            weight: self.weight(),
            prediction: &self.prediction,
            extra_variance: 0.0,
            log_scale: self.log_scale,
        }
    }
}

/// The predictions of at least one setting.
pub(crate) struct Mixture<'a>(pub Vec<Predicted<'a>>);

impl Mixture<'_> {
    pub fn bands(&self) -> Vec<Band> {
        mix(&self.0.iter().map(Predicted::component).collect::<Vec<_>>())
    }

    /// Marks it as that of the whole function, whose values are normal ones under a skew.
    pub fn of_function(mut self) -> Self {
        for run in self.0.chunk_by_mut(|a, b| std::ptr::eq(a.part, b.part)) {
            let part = run[0].part;
            let scales = part.log_scales(part.settings.view());
            run.iter_mut().for_each(|own| own.log_scale = scales.get(own.row).copied());
        }
        self
    }

    /// The same for the expected y at these targets.
    pub fn lifted(mut self, targets: &Points) -> Self {
        for own in &mut self.0 {
            if let Some(scale) = own.log_scale {
                own.part.lift(own.part.settings.row(own.row), scale, targets, &mut own.prediction.mean);
            }
        }
        self
    }

    /// The same at these of its points.
    pub fn select(&self, points: &[usize]) -> Self {
        let pick = |values: &[f64]| points.iter().map(|&point| values[point]).collect();
        let each = self.0.iter().map(|own| {
            let prediction =
                Prediction { mean: pick(&own.prediction.mean), variance: pick(&own.prediction.variance) };
            Predicted { prediction, ..*own }
        });
        Self(each.collect())
    }

    /// An average over the settings.
    pub fn average(&self, value: impl Fn(&Predicted) -> f64) -> f64 {
        let total: f64 = self.0.iter().map(Predicted::weight).sum();
        self.0.iter().map(|own| own.weight() / total * value(own)).sum()
    }
}

impl Ensemble {
    /// What `predict` gives at this many targets, for the index of each of `parts` and each run of its settings.
    pub(crate) fn mixture<'a>(
        &self,
        parts: &[&'a Thinned],
        targets: usize,
        meter: Meter,
        predict: impl Fn(usize, Range<usize>) -> Vec<Outcome<Prediction>> + Sync,
    ) -> Result<Mixture<'a>> {
        let settings: usize = parts.iter().map(|part| part.weights.len()).sum();
        let of_part = |(index, &part): (usize, &&'a Thinned)| {
            let mut outcomes = Vec::new();
            for rows in part.runs(part.weights.len(), targets).take_while(|_| !meter.progress.is_cancelled())
            {
                let found = rows.clone().zip(predict(index, rows.clone()));
                outcomes.extend(found.map(|(row, own)| {
                    own.map(|prediction| Predicted { part, row, prediction, log_scale: None })
                }));
                meter.progress.advanced(meter.worth * rows.len() as f64 / settings as f64);
            }
            outcomes
        };
        let per_task = if self.data().dataset.count() > MANY_ROWS { parts.len() } else { 1 };
        let outcomes: Vec<_> =
            parts.par_iter().enumerate().with_min_len(per_task).flat_map_iter(of_part).collect();
        meter.progress.check()?;
        if outcomes.iter().any(Outcome::is_ok) {
            return Ok(Mixture(outcomes.into_iter().flatten().collect()));
        }
        let cause = outcomes.into_iter().find_map(Outcome::err).unwrap_or(Failure::Unsupported);
        Err(Error::numerical("no prediction could be computed at these points", cause))
    }
}
