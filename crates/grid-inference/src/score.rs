//! The result of one evaluation.

/// A log density at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// Log prior plus log likelihood, or minus infinity where it could not be computed. Never NaN.
    pub log_density: f64,
    /// A by-product that the model wants back with each point that is kept.
    pub note: f64,
}

impl From<f64> for Score {
    fn from(log_density: f64) -> Self {
        Self { log_density: if log_density.is_finite() { log_density } else { f64::NEG_INFINITY }, note: 0.0 }
    }
}
