//! Special functions that constants, moments and distribution functions often need.

use std::f64::consts::SQRT_2;

pub use statrs::function::gamma::{digamma, ln_gamma};

/// The probability that a standard normal variable is under `z`.
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * statrs::function::erf::erfc(-z / SQRT_2)
}

/// The log of the factorial of a whole number.
pub fn ln_factorial(count: f64) -> f64 {
    statrs::function::factorial::ln_factorial(count as u64)
}

/// The derivative of [`digamma`], at a positive number.
pub fn trigamma(x: f64) -> f64 {
    /// After this many steps of the recurrence, the asymptotic series is good to 1e-12.
    const STEPS: u32 = 16;
    let near: f64 = (0..STEPS).map(|k| (x + f64::from(k)).powi(-2)).sum();
    let t = (x + f64::from(STEPS)).recip();
    near + t + t * t / 2.0 + t.powi(3) / 6.0 - t.powi(5) / 30.0 + t.powi(7) / 42.0
}
