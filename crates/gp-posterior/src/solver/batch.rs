//! The settings and the data of one call to a solver.

use std::ops::Range;

use linalg_core::Block;
use ndarray::ArrayView2;

use super::design::Design;
use crate::departures::LogScale;
use crate::failure::Failure;
use crate::observations::{Observations, extras_in_lanes};

/// Some settings that share their observations. All is in units of the data's spread.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// What the solver was prepared for.
    pub design: Design<'a>,
    /// The values, and what is known of their variances.
    pub data: &'a Observations,
    /// Each setting in turn: the kernel's hyperparameters, then an extra variance for each class of rows.
    settings: &'a [f64],
    hyperparameters: usize,
    width: usize,
    /// For each setting, the map that the last column is to go through. It is empty unless the solver
    /// [maps values](super::Solver::maps_values).
    pub log_scales: &'a [LogScale],
}

impl<'a> Batch<'a> {
    /// Each setting is `hyperparameters` numbers for the kernel, and then `classes` extra variances.
    pub(crate) fn new(
        design: Design<'a>,
        data: &'a Observations,
        settings: &'a [f64],
        hyperparameters: usize,
        classes: usize,
    ) -> Self {
        Self { design, data, settings, hyperparameters, width: hyperparameters + classes, log_scales: &[] }
    }

    pub(crate) fn with_log_scales(self, log_scales: &'a [LogScale]) -> Self {
        Self { log_scales, ..self }
    }

    /// The number of settings.
    pub fn count(&self) -> usize {
        self.settings.len() / self.width
    }

    /// The number of classes of rows.
    pub fn classes(&self) -> usize {
        self.width - self.hyperparameters
    }

    /// The kernel's hyperparameters at a setting.
    pub fn theta(&self, setting: usize) -> &'a [f64] {
        &self.settings[setting * self.width..][..self.hyperparameters]
    }

    /// The same with a row for each setting.
    pub fn thetas(&self) -> ArrayView2<'a, f64> {
        let all = ArrayView2::from_shape((self.count(), self.width), self.settings).expect("whole settings");
        all.slice_move(ndarray::s![.., ..self.hyperparameters])
    }

    /// The extra variance of each class of rows at a setting.
    pub fn extras(&self, setting: usize) -> &'a [f64] {
        &self.settings[setting * self.width..][self.hyperparameters..self.width]
    }

    /// The whole noise variance of each row at a setting.
    pub fn variances(&self, setting: usize) -> Vec<f64> {
        let extras = self.extras(setting);
        (0..self.data.count()).map(|row| self.data.variance(row, extras)).collect()
    }

    /// A run of its settings.
    #[must_use]
    pub fn slice(self, settings: Range<usize>) -> Self {
        Self {
            settings: &self.settings[settings.start * self.width..settings.end * self.width],
            log_scales: self.log_scales.get(settings).unwrap_or_default(),
            ..self
        }
    }

    /// Its settings in runs of `length`, of which the last may be shorter.
    pub fn chunks(self, length: usize) -> impl Iterator<Item = Self> {
        (0..self.count())
            .step_by(length)
            .map(move |first| self.slice(first..self.count().min(first + length)))
    }

    /// Each class's extra variance, for as many settings as there are lanes.
    pub(crate) fn extras_in_lanes(&self) -> Vec<Block> {
        extras_in_lanes((0..self.count()).map(|setting| self.extras(setting)))
    }

    /// Why a factorisation at a setting met a bad pivot: an infinite variance makes one too.
    pub(crate) fn bad_pivot(&self, setting: usize) -> Failure {
        let theta = self.theta(setting);
        let variances = self.design.kernel.terms.iter().map(|term| term.variance(|index| theta[index]));
        let overflows = variances.chain(self.extras(setting).iter().copied()).any(f64::is_infinite);
        if overflows { Failure::Overflow } else { Failure::NotPositiveDefinite }
    }
}
