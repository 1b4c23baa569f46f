//! The two tasks that teach, and fit no data.

mod mean_variance;
mod prior_draws;

pub use mean_variance::MeanVariance;
pub use prior_draws::PriorDraws;
