//! Bayesian smoothing: the function, its smoothness and honest bands, from noisy data.
//!
//! ```
//! # let x: Vec<f64> = (0..30).map(f64::from).collect();
//! # let y: Vec<f64> = x.iter().map(|x| (x / 4.0).sin() + 0.1 * (x * x).cos()).collect();
//! let posterior = gpsmooth::fit(x, y)?;
//! let band = posterior.at(6.3)?;
//! println!("{} lies between {} and {}", band.mean, band.q025, band.q975);
//! # assert!(band.q025 < 1.0 && 1.0 < band.q975);
//! # Ok::<(), gpsmooth::Error>(())
//! ```
//!
//! A [`Smoother`] states a model of your own. Whatever it leaves out is inferred, under a prior in the data's units.
//!
//! ```
//! use gpsmooth::kernels::builtin::Matern32;
//! use gpsmooth::{Columns, Family, Kernel, Smoother, prior};
//!
//! let weeks: Vec<f64> = (0..12).map(f64::from).collect();
//! let cases = vec![2.0, 3.0, 8.0, 14.0, 25.0, 31.0, 27.0, 20.0, 9.0, 6.0, 2.0, 1.0];
//! let posterior = Smoother::new()
//!     .kernel(Kernel::of::<Matern32>().with("scale", prior::log_uniform(1.0, 20.0)?))
//!     .likelihood(Family::POISSON)
//!     .fit(Columns::xy(weeks, cases))?;
//! let peak = posterior.maximum((0.0, 11.0), &())?;
//! assert!((4.0..6.5).contains(&peak.place.median));
//! # Ok::<(), gpsmooth::Error>(())
//! ```
//!
//! To add a part, implement [`Formula`], [`Likelihood`], [`SolverFactory`], [`Integrator`] or [`Response`]. The crates
//! that hold them, with their conformance kits, are re-exported here.

mod posterior;
pub mod prior;
mod smoother;

pub use experiment::{Error, Result};
pub use gp_inference::model::{Allowance, Axis, Choice, Field, Kernel, Rival};
pub use gp_inference::{
    Band, Columns, Curve, Ensemble, Family, Inference, Interval, Level, Maximum, Method, Model, NewPoints,
    Progress, Registry, Residuals, Response, Series, SolverChoice, Statistics, adjoint_error,
};
pub use gp_posterior::{Solver, SolverFactory};
pub use grid_inference::Integrator;
pub use kernels::Formula;
pub use likelihoods::Likelihood;
pub use posterior::{Findings, Posterior};
pub use smoother::Smoother;
pub use {gp_posterior, grid_inference, kernels, likelihoods, ndarray, priors};

/// The posterior of the default model, for values `y` at places `x`.
pub fn fit(x: impl Into<Vec<f64>>, y: impl Into<Vec<f64>>) -> Result<Posterior> {
    Smoother::new().fit(Columns::xy(x, y))
}

/// Runs the code of the guide.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/rust.md")]
struct Guide;
