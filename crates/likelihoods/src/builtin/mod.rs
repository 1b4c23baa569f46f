//! The likelihoods that come with the crate.

mod continuous;
mod counts;

pub use continuous::{Gaussian, StudentT};
pub use counts::{Bernoulli, NegativeBinomial, Poisson};
