//! Noise that changes along one input.

use serde::{Deserialize, Serialize};

/// The log of the noise is a broken line over the rank of x, so it has detail where there are rows to show it.
///
/// Its parameters are the rises of the line's equal pieces. The model's own noise is the geometric mean.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct NoiseProfile {
    /// The input.
    pub input: usize,
    /// Two or more ascending values of x, evenly spaced in rank. A row has the noise of the nearest in rank.
    pub places: Vec<f64>,
    /// The number of pieces.
    pub steps: usize,
    /// The variance that rounding adds everywhere. Without it, a run of equal readings would have no noise.
    pub rounding: f64,
}

impl NoiseProfile {
    /// The rank of x, from 0 to 1. Beyond the data it stays at its end.
    pub fn rank(&self, x: f64) -> f64 {
        let last = self.places.len() - 1;
        let after = self.places.partition_point(|&place| place <= x).clamp(1, last);
        let within = (x - self.places[after - 1]) / (self.places[after] - self.places[after - 1]);
        ((after - 1) as f64 + within.clamp(0.0, 1.0)) / last as f64
    }

    /// The index of the place that is nearest in rank.
    pub fn nearest(&self, x: f64) -> usize {
        (self.rank(x) * (self.places.len() - 1) as f64).round() as usize
    }

    /// The rank of each place.
    pub fn ranks(&self) -> impl Iterator<Item = f64> {
        (0..self.places.len()).map(|place| place as f64 / (self.places.len() - 1) as f64)
    }

    /// What a unit rise of one piece adds to the log of the noise at a rank.
    pub fn basis(&self, step: usize, rank: f64) -> f64 {
        let count = self.steps as f64;
        (rank * count - step as f64).clamp(0.0, 1.0) - 1.0 + (step as f64 + 0.5) / count
    }

    /// The variance at a rank.
    pub fn variance(&self, noise: f64, rises: &[f64], rank: f64) -> f64 {
        let log_factor: f64 =
            rises.iter().enumerate().map(|(step, rise)| rise * self.basis(step, rank)).sum();
        noise * noise * (2.0 * log_factor).exp() + self.rounding
    }
}
