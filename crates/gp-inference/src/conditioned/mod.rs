//! A model given its data, at settings of its hyperparameters. Every strategy's result answers through these traits.

mod expected;
mod field;
mod gaussian;
mod propagated;
mod sampled;
mod state;
mod thinned;
mod traits;

pub(crate) use field::SampledField;
pub(crate) use gaussian::Gaussian;
pub(crate) use propagated::{Propagated, distribution};
pub(crate) use sampled::SampledFunction;
pub(crate) use state::restore;
pub(crate) use thinned::{Place, Thinned};
pub(crate) use traits::{Conditioned, Marginal, Outcome, State};
