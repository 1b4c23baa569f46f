//! The log evidence, by Laplace's approximation: first over the field, and then over the globals.

use std::f64::consts::TAU;

use gp_posterior::Failure;
use linalg_core::lower_root;
use ndarray::Array2;

use crate::descent::{Descent, MOST_HALVINGS};
use crate::determinant::{Estimate, Whitened};
use crate::metric::{Metric, State};
use crate::objective::Evaluation;
use crate::torus::Modes;

/// The mode is found once a step gains less than this in the log density.
const MODE_ERROR: f64 = 0.02;
/// Fisher scoring takes a few steps, or a few dozen under heavy tails.
const MOST_STEPS: usize = 30;

/// The log evidence at the descent's hyperparameters. `root` is the symmetric root of the globals' covariance.
pub(crate) fn log_evidence(descent: &Descent, root: &Array2<f64>) -> Result<Estimate, Failure> {
    let Descent { model, state, amplitudes, .. } = descent;
    let mode = conditional_mode(descent)?;
    let determinant = Whitened::new(model, amplitudes, &mode.information).log_determinant()?;
    let factor = lower_root(root.view()).ok_or(Failure::NotPositiveDefinite)?;
    // For the modes and the coefficients, 2π cancels against their standard normal priors.
    let log_volume = 2.0 * factor.diag().mapv(f64::ln).sum() + 0.5 * model.free() as f64 * TAU.ln();
    let value = model.log_joint(&state.globals, &mode) - 0.5 * determinant.value + log_volume;
    let estimate = Estimate { value, standard_error: 0.5 * determinant.standard_error };
    value.is_finite().then_some(estimate).ok_or(Failure::Overflow)
}

/// The most probable field at fixed globals, by Fisher scoring from the mean.
fn conditional_mode(descent: &Descent) -> Result<Evaluation, Failure> {
    let Descent { model, amplitudes, .. } = descent;
    let no_deviation = [vec![0.0; model.problem.observed.y.len()]];
    let mut state = descent.state.clone();
    let mut at = model.evaluate(&state, amplitudes, &no_deviation);
    for _ in 0..MOST_STEPS {
        model.problem.check_goes_on()?;
        let force = model.forces(&state, amplitudes, &[], &at).white;
        let metric = Metric::new(model, amplitudes, at.information.clone());
        let step = metric.solve(force, Modes::zeros(amplitudes.len()), MODE_ERROR);
        let attempt = |halvings: i32| {
            let white = &state.white + &(&step * 0.5f64.powi(halvings));
            let moved = State { globals: state.globals.clone(), white };
            let there = model.evaluate(&moved, amplitudes, &no_deviation);
            (there.value < at.value).then_some((moved, there))
        };
        let Some((moved, there)) = (0..MOST_HALVINGS).find_map(attempt) else { break };
        let gain = at.value - there.value;
        state = moved;
        at = there;
        if gain < MODE_ERROR {
            break;
        }
    }
    Ok(at)
}
