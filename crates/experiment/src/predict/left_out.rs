//! Each row's prediction from all the others, by reweighting the settings of the fit to all rows.

use std::f64::consts::TAU;

use gp_posterior::Prediction;
use likelihoods::{Predictive, Scatter};
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Thinned;
use super::mixture::Meter;
use super::residuals::Residuals;
use crate::engine::Engine;
use crate::{Fit, Result};

/// Settings are solved this many at a time, or the second number where so many would hold over the third in values.
const AT_ONCE: (usize, usize, usize) = (64, 8, 1_280_000);

/// Rows are judged this many at a time, so that their results stay in the cache.
const JUDGED_AT_ONCE: usize = 1 << 15;

/// What one setting says of one row.
///
/// An exact solver gives y less the function, which keeps its digits where the noise is tiny, and a variance with
/// the noise. Any other gives the function from the data's mean, and its own variance.
#[derive(Clone, Copy)]
pub(super) struct Term {
    fitted: f64,
    left_out: f64,
    variance: f64,
    /// The log density of the row given the others.
    pub log_density: f64,
}

/// Sums over the settings for one row. Without the row, a setting's weight is divided by the density it gives it.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    total: f64,
    fitted: f64,
    /// The first two moments of the log density.
    log_densities: [f64; 2],
    /// The log of the unit in which the next three are counted.
    log_unit: f64,
    weight: f64,
    left_out: f64,
    square: f64,
}

impl Sums {
    fn moments(&self) -> (f64, f64) {
        let mean = self.left_out / self.weight;
        (mean, (self.square / self.weight - mean * mean).sqrt())
    }

    /// The variance of the row's log density over the posterior, which is how far it moves that, in squared
    /// standard deviations.
    pub fn influence(&self) -> f64 {
        self.log_densities[1] / self.total - (self.log_densities[0] / self.total).powi(2)
    }

    /// Takes a setting's weight and its log.
    pub fn add(&mut self, (weight, log_weight): (f64, f64), term: Term) {
        self.total += weight;
        self.fitted += weight * term.fitted;
        let log_weight = log_weight - term.log_density;
        if !log_weight.is_finite() {
            return;
        }
        self.log_densities[0] += weight * term.log_density;
        self.log_densities[1] += weight * term.log_density * term.log_density;
        if log_weight > self.log_unit || self.weight == 0.0 {
            let shrink = (self.log_unit - log_weight).min(0.0).exp();
            (self.weight, self.left_out, self.square) =
                (self.weight * shrink, self.left_out * shrink, self.square * shrink);
            self.log_unit = log_weight;
        }
        let weight = (log_weight - self.log_unit).exp();
        self.weight += weight;
        self.left_out += weight * term.left_out;
        self.square += weight * (term.left_out * term.left_out + term.variance);
    }
}

impl Fit {
    fn is_exact(&self) -> bool {
        self.members.iter().all(|member| matches!(member.model.engine, Engine::Gaussian(_)))
    }

    /// Passes `visit` each setting's weight and its log, with each of the dataset's rows and its term.
    pub(super) fn leave_out(
        &self,
        parts: &[Thinned],
        meter: Meter,
        mut visit: impl FnMut((f64, f64), usize, Term),
    ) -> Result<()> {
        let count: usize = parts.iter().map(|part| part.weights.len()).sum();
        let at_once = if AT_ONCE.0 * self.data.dataset.count() > AT_ONCE.2 { AT_ONCE.1 } else { AT_ONCE.0 };
        for part in parts {
            for (settings, weights) in
                part.settings.axis_chunks_iter(Axis(0), at_once).zip(part.weights.chunks(at_once))
            {
                meter.progress.check()?;
                let weights: Vec<(f64, f64)> = weights.iter().map(|&weight| (weight, weight.ln())).collect();
                self.terms(&part.engine, settings, |setting, row, term| visit(weights[setting], row, term));
                meter.progress.advanced(meter.worth * weights.len() as f64 / count as f64);
            }
        }
        Ok(())
    }

    /// Passes `visit` the index of each setting that can be solved, with each row and its term.
    fn terms(&self, engine: &Engine, settings: ArrayView2<f64>, mut visit: impl FnMut(usize, usize, Term)) {
        let dataset = &self.data.dataset;
        if let Engine::Gaussian(process) = engine {
            for (setting, residuals) in process.residuals(settings).into_iter().enumerate() {
                let Some(residuals) = residuals else { continue };
                for (row, &fitted) in residuals.fitted.iter().enumerate() {
                    let (error, variance) = (residuals.left_out.mean[row], residuals.left_out.variance[row]);
                    let log_density = -0.5 * (error * error / variance + (TAU * variance).ln());
                    visit(setting, row, Term { fitted, left_out: error, variance, log_density });
                }
            }
            return;
        }
        let observed = self.data.observed();
        for (index, setting) in settings.rows().into_iter().enumerate() {
            let Some(cavities) = engine.cavities(setting) else { continue };
            let scatter = Scatter::of(observed.family, &setting.to_vec(), dataset.noise_floor());
            let Prediction { mean, variance } = &cavities.left_out;
            for (row, tilted) in scatter.tilted(&observed, mean, variance).into_iter().enumerate() {
                let (fitted, left_out) = (cavities.fitted[row] - dataset.mean, mean[row] - dataset.mean);
                visit(
                    index,
                    row,
                    Term { fitted, left_out, variance: variance[row], log_density: tilted.log_mass },
                );
            }
        }
    }

    /// The function at one of the dataset's rows, in the units of y.
    pub(super) fn fitted(&self, row: usize, sums: &Sums) -> f64 {
        let (data, mean) = (&self.data, sums.fitted / sums.total);
        match self.is_exact() {
            true => data.response(data.dataset.y[row] - mean),
            false => {
                data.expected(data.observation(data.dataset.order[row] as usize).1, data.dataset.mean + mean)
            }
        }
    }

    /// Judges the dataset's rows from `first` on by their sums, and returns each one's log density given the others.
    pub(super) fn conclude(&self, first: usize, sums: &[Sums], out: &mut Residuals) -> Vec<f64> {
        let (data, is_exact) = (&self.data, self.is_exact());
        let scatters = if is_exact { Vec::new() } else { self.ensemble().scatters(1) };
        let judge = |(row, sums): (usize, &Sums)| {
            let (mean, sd) = sums.moments();
            let judged = match is_exact {
                true => self.judged_normal(data.dataset.y[row], mean, sd),
                false => self.judged(
                    &scatters,
                    data.observation(data.dataset.order[row] as usize),
                    (data.dataset.mean + mean, sd),
                ),
            };
            (judged, (sums.total / sums.weight).ln() - sums.log_unit + data.log_jacobian(row))
        };
        let mut densities = Vec::with_capacity(sums.len());
        for sums in sums.chunks(JUDGED_AT_ONCE) {
            let rows = first + densities.len()..first + densities.len() + sums.len();
            let per_task = if is_exact { JUDGED_AT_ONCE / 8 } else { 1 };
            let judged: Vec<_> =
                rows.clone().into_par_iter().zip(sums).with_min_len(per_task).map(judge).collect();
            for (row, (judged, log_density)) in rows.zip(judged) {
                out.judge(data.dataset.order[row] as usize, judged);
                densities.push(log_density);
            }
        }
        densities
    }

    /// [`Fit::judged`] for a normal prediction that `y` exceeds by `error`, all as the fit sees them.
    pub(super) fn judged_normal(&self, y: f64, error: f64, sd: f64) -> [f64; 3] {
        let link = self.data.link();
        [link.response(y - error), link.response_sd(y - error, sd), error / sd]
    }

    /// The mean and the spread of a row's prediction, and how far the row lies from it, given its function's.
    pub(super) fn judged(
        &self,
        scatters: &[Scatter],
        (y, size): (f64, f64),
        function: (f64, f64),
    ) -> [f64; 3] {
        if !(function.0 + function.1).is_finite() {
            return [f64::NAN; 3];
        } else if !self.data.family.is_discrete() {
            // Heavy tails explain an outlier, but it is still to be found. So the unit is the width of the core.
            return self.judged_normal(y, y - function.0, function.1.hypot(size.hypot(scatters[0].noise)));
        }
        let predictive = Predictive { scatters, size };
        let ((mean, sd), below) = (
            predictive.moments(function),
            0.5 * (predictive.cdf(y - 1.0, function) + predictive.cdf(y, function)),
        );
        [
            mean,
            sd,
            if below.is_nan() {
                below
            } else {
                Normal::standard().inverse_cdf(below.clamp(1e-15, 1.0 - 1e-15))
            },
        ]
    }
}
