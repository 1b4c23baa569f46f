//! Each row's prediction from all the others, by reweighting the settings of the fit to all rows.

use ndarray::Axis;

use crate::conditioned::Thinned;
use crate::ensemble::Meter;
use crate::{Data, Error, Result};

/// Settings are solved this many at a time, which fills the lanes of several threads.
const AT_ONCE: usize = 64;
/// Or one thread's lanes at a time, where so many would hold more than [`MOST_VALUES`].
const AT_ONCE_IF_LARGE: usize = 8;
/// Ten megabytes in each array.
const MOST_VALUES: usize = 1_280_000;

/// What one setting says of one row, in the terms of [`crate::conditioned::Conditioned::leave_one_out`].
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
    /// The average of what the settings fit to the row.
    pub fn fitted(&self) -> f64 {
        self.fitted / self.total
    }

    /// The log density of the row given the others.
    pub fn log_density(&self) -> f64 {
        (self.total / self.weight).ln() - self.log_unit
    }

    /// The mean and the standard deviation of its prediction from the others.
    pub fn moments(&self) -> (f64, f64) {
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

/// Passes `visit` each setting's weight and its log, with each of the dataset's rows and its term.
pub(super) fn leave_out(
    parts: &[Thinned],
    data: &Data,
    meter: Meter,
    mut visit: impl FnMut((f64, f64), usize, Term),
) -> Result<()> {
    let count: usize = parts.iter().map(|part| part.weights.len()).sum();
    let at_once = if AT_ONCE * data.dataset.count() > MOST_VALUES { AT_ONCE_IF_LARGE } else { AT_ONCE };
    let mut failures = Vec::new();
    for part in parts {
        for (settings, weights) in
            part.settings.axis_chunks_iter(Axis(0), at_once).zip(part.weights.chunks(at_once))
        {
            meter.progress.check()?;
            for (outcome, &weight) in part.conditioned.leave_one_out(settings).into_iter().zip(weights) {
                let Ok(rows) = outcome.inspect_err(|&cause| failures.push(cause)) else { continue };
                let weight = (weight, weight.ln());
                for (row, (&fitted, &log_density)) in rows.fitted.iter().zip(&rows.log_densities).enumerate()
                {
                    let left_out = rows.predicted.mean[row];
                    visit(
                        weight,
                        row,
                        Term { fitted, left_out, variance: rows.predicted.variance[row], log_density },
                    );
                }
            }
            meter.progress.advanced(meter.worth * weights.len() as f64 / count as f64);
        }
    }
    // Rounding may hide every residual of exact data, which leaves them unknown and is no error.
    match failures.first() {
        Some(&cause @ gp_posterior::Failure::Unsupported) => {
            Err(Error::numerical("this run does not hold what residuals need", cause))
        }
        _ => Ok(()),
    }
}
