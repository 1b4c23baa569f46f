//! What a process answers at one setting.

use ndarray::{Array2, aview1};

/// The probability of the data at one setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evaluation {
    /// The log likelihood with all its constants.
    pub log_likelihood: f64,
    /// rᵀS⁻¹r, for the residual r from the prior mean and the data's covariance S.
    pub misfit: f64,
}

/// Independent normal distributions, one for each of some points, at one setting.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The mean at each point.
    pub mean: Vec<f64>,
    /// The variance at each point, never negative.
    pub variance: Vec<f64>,
}

/// Joint draws at one setting.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The mean at each point.
    pub mean: Vec<f64>,
    /// Each draw less the mean, a row each.
    pub deviations: Array2<f64>,
}

impl Sample {
    /// The first draw, mean included.
    pub fn first(self) -> Vec<f64> {
        (&self.deviations.row(0) + &aview1(&self.mean)).to_vec()
    }
}

/// What the data say about each of their rows, in the dataset's order, at one setting.
#[derive(Clone, Debug)]
pub struct Residuals {
    /// y less the function's mean.
    pub fitted: Vec<f64>,
    /// y less its prediction from the other rows, and that prediction's variance. NaN where rounding hides them.
    pub left_out: Prediction,
}

/// What one setting says of each of the dataset's rows.
///
/// A Gaussian model gives y less the function, which keeps its digits where the noise is tiny, and a variance with the
/// noise. Any other gives the function from the data's mean, and its own variance.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// Given all rows.
    pub fitted: Vec<f64>,
    /// Given the other rows.
    pub predicted: Prediction,
    /// The log density of the row given the others.
    pub log_densities: Vec<f64>,
}
