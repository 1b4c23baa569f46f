//! Pseudo-observations, and what they say of the function.

use crate::answers::Prediction;
use crate::failure::{Failure, only};
use crate::latent::each::alone;
use crate::process::Process;

/// A cavity's variance under this share of its site's is lost in rounding.
const NARROWEST: f64 = 1e-12;
/// Where rounding hides a cavity, it is taken to be this much wider than its site.
const WIDEST: f64 = 1e8;

/// The value and the variance of each row's pseudo-observation.
pub type Sites = Prediction;

/// What the data say of the function at each of their rows.
#[derive(Clone, Debug)]
pub struct Cavities {
    /// Its mean.
    pub fitted: Vec<f64>,
    /// Its distribution without the row itself.
    pub left_out: Prediction,
}

impl Cavities {
    /// Those of a process whose data are these sites.
    pub(super) fn new(process: &Process, sites: &Sites, setting: &[f64]) -> Result<Self, Failure> {
        let residuals = only(process.residuals(alone(setting)))?;
        let floor = process.dataset().noise_floor().powi(2);
        let mut fitted = residuals.fitted;
        let Prediction { mut mean, mut variance } = residuals.left_out;
        for row in 0..fitted.len() {
            let value = sites.mean[row];
            let noise = sites.variance[row].max(floor);
            fitted[row] = value - fitted[row];
            // Rounding hides the other rows where this one alone fixes the function, or says nothing.
            (mean[row], variance[row]) = match variance[row] - noise {
                own if own > NARROWEST * noise => (value - mean[row], own),
                own if own.is_nan() => (value, WIDEST * noise),
                _ => (fitted[row], NARROWEST * noise),
            };
        }
        Ok(Self { fitted, left_out: Prediction { mean, variance } })
    }
}

/// The solver of `like`, with these sites as its data.
pub(super) fn gaussian(like: &Process, sites: &Sites) -> Process {
    like.with_pseudo_observations(&sites.mean, &sites.variance)
}
