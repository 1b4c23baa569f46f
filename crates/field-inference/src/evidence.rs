//! The log evidence, by Laplace's approximation: first over the field, and then over the globals.

use std::f64::consts::TAU;

use gp_posterior::Failure;
use linalg_core::lower_root;
use ndarray::Array2;

use crate::descent::{Curvature, Descent};
use crate::determinant::Estimate;
use crate::marginal::Summit;
use crate::mode::Mode;

pub(crate) struct Evidence {
    pub log: Estimate,
    /// How far the globals were from their peak, in standard deviations.
    pub distance: f64,
}

impl Evidence {
    pub fn of(descent: &Descent, curvature: &Curvature) -> Result<Self, Failure> {
        let mode = Mode::find(descent.model, descent.state.clone(), descent.amplitudes.clone())?;
        if descent.model.problem.observed.family.is_gaussian() && descent.model.free() > 0 {
            let summit = Summit::climb(mode)?;
            let log = laplace(&summit.mode, &summit.root)?;
            Ok(Self { log: Estimate { value: log.value + summit.gain, ..log }, distance: summit.distance })
        } else {
            Ok(Self { log: laplace(&mode, &curvature.root)?, distance: descent.last_step })
        }
    }
}

/// `root` is the symmetric root of the globals' covariance.
fn laplace(mode: &Mode, root: &Array2<f64>) -> Result<Estimate, Failure> {
    let determinant = mode.whitened().log_determinant()?;
    let factor = lower_root(root.view()).ok_or(Failure::NotPositiveDefinite)?;
    // For the modes and the coefficients, 2π cancels against their standard normal priors.
    let log_volume = 2.0 * factor.diag().mapv(f64::ln).sum() + 0.5 * mode.model.free() as f64 * TAU.ln();
    let value = mode.model.log_joint(&mode.state.globals, &mode.at) - 0.5 * determinant.value + log_volume;
    let estimate = Estimate { value, standard_error: 0.5 * determinant.standard_error };
    value.is_finite().then_some(estimate).ok_or(Failure::Overflow)
}
