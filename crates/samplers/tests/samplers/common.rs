//! Short ways to state and check an answer.

use std::f64::consts::TAU;

use grid_inference::{Marginal, Posterior};

pub fn normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - (sd * TAU.sqrt()).ln()
}

pub fn quantile(posterior: &Posterior, axis: usize, probability: f64) -> f64 {
    let samples = &posterior.samples;
    Marginal::new(samples.points.column(axis).iter().copied().zip(samples.weights.clone()))
        .unwrap()
        .quantile(probability)
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}
