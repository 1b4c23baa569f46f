//! Two small computations that teach why integrating beats optimising. They fit no data.

mod mean_variance;
mod prior_draws;

pub use mean_variance::MeanVariance;
pub use prior_draws::{field_from_noise, white_noise};
