//! The two tasks that teach, and fit no data.

mod mean_variance;
mod prior_draws;

pub(crate) use mean_variance::mean_variance;
pub use prior_draws::PriorDraws;
