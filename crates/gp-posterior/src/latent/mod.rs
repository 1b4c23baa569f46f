//! A process behind a likelihood that is not Gaussian.
//!
//! At each setting the observations are replaced by Gaussian sites, so every solver serves and keeps its cost.

mod distributions;
mod each;
mod given;
mod propagation;
mod standardized;

pub use given::GivenFunction;
pub use propagation::{Cavities, ExpectationPropagation, Sites};
pub use standardized::{Joint, MAX_JOINT_ROWS, Standardized};

/// A function that was drawn at the data is taken to be known within this share of the data's spread.
const JITTER: f64 = 1e-4;
