//! A local maximum of a density, and the Gaussian that its curvature gives.

use linalg_core::{Eigen, lower_root};
use ndarray::{Array1, Array2, ArrayView1};

use crate::Score;

/// A local maximum and its curvature.
#[derive(Clone, Debug)]
pub struct Peak {
    /// Where it is.
    pub at: Array1<f64>,
    /// The density there.
    pub score: Score,
    /// Minus the Hessian of the log density.
    pub curvature: Eigen,
    /// One more Newton step, which was too small to be worth evaluating.
    pub last_step: Array1<f64>,
}

/// Curvature is taken to be at least this when stepping and weighing, so that plateaus have a finite size.
pub(crate) const FLATTEST: f64 = 0.05;
/// The least variance along any direction.
pub(crate) const NARROWEST: f64 = 1e-22;
/// A longer Newton step may leave the region where the density is quadratic.
const LONGEST_UNCHECKED_STEP: f64 = 0.3;
/// A floor on variances that bounds the condition number, so that a root exists.
const SAFE_VARIANCE: f64 = 1e-13;

impl Peak {
    /// Laplace's estimate of the log mass around it.
    pub fn log_mass(&self) -> f64 {
        let log_width = |value: &f64| 0.5 * (std::f64::consts::TAU / value.abs().max(FLATTEST)).ln();
        self.score.log_density + self.curvature.values.iter().map(log_width).sum::<f64>()
    }

    /// Where it is after the last step, unless that is too long to be trusted.
    pub fn summit(&self) -> Array1<f64> {
        let is_short = self.last_step.len() == self.at.len()
            && self.last_step.iter().all(|step| step.abs() < LONGEST_UNCHECKED_STEP);
        if is_short { &self.at + &self.last_step } else { self.at.clone() }
    }

    /// The lower triangular root of its covariance, with no direction wider than `widest`.
    pub fn root(&self, widest: f64) -> Array2<f64> {
        triangular_root(&self.curvature, |value| value.abs().recip().min(widest * widest))
    }

    /// The squared length of `offset` in standard deviations.
    pub fn squared_length(&self, offset: ArrayView1<f64>) -> f64 {
        let along = offset.dot(&self.curvature.vectors);
        along.iter().zip(&self.curvature.values).map(|(x, value)| x * x * value.abs().max(1.0)).sum()
    }
}

pub(crate) fn triangular_root(curvature: &Eigen, variance: impl Fn(f64) -> f64) -> Array2<f64> {
    // A period can be known to ten digits. So the lower floor is tried first.
    let root = |floor: f64| lower_root(curvature.map(|value| variance(value).max(floor)).view());
    [NARROWEST, SAFE_VARIANCE].into_iter().find_map(root).expect("positive definite")
}
