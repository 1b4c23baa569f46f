//! A Gaussian process at given hyperparameters: likelihoods, predictions, draws, and their mixture.
//!
//! ```
//! use std::sync::Arc;
//!
//! use gp_posterior::{Cheapest, Dataset, Level, Model, Part, Process};
//! use kernels::{Kernel, Points, Registry};
//!
//! let x: Vec<f64> = (0..200).map(|k| f64::from(k) / 20.0).collect();
//! let y: Vec<f64> = x.iter().map(|x| x.sin()).collect();
//! let data = Arc::new(Dataset::new(&[&x], &y, None));
//! let kernel = Kernel::single(Registry::builtin().get("matern32").unwrap(), &data.spans);
//! let model = Model::new(kernel, Level { mu: 0.0, sigma: 1.0 });
//! let process = Process::new(&model, &data, &Cheapest::default())?;
//! assert_eq!(process.solver(), "state-space");
//!
//! // Each row is a setting: the scale, the amplitude and the noise.
//! let settings = ndarray::array![[2.0, 1.0, 0.01], [0.1, 1.0, 0.01]];
//! let found = process.likelihoods(settings.view());
//! assert!(found[0]?.log_likelihood > found[1]?.log_likelihood);
//! let prediction = process.predict(settings.view(), &Points::line(&[1.0]), Part::WHOLE).remove(0)?;
//! assert!((prediction.mean[0] - 1.0f64.sin()).abs() < 0.01);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Process`] is the way in: it works in the user's units and integrates the linear mean out. Every call takes a
//! batch of settings, which solvers spread over vector lanes and threads. No solver offers a covariance matrix or
//! its factor, which is what lets the linear-time ones do everything that the dense one does.
//! [`ExpectationPropagation`] serves observations that are not Gaussian.
//!
//! To add a solver, implement [`Solver`] and [`SolverFactory`], and test it with [`conformance::check`].

mod answers;
mod basis;
#[cfg(feature = "criterion")]
pub mod bench;
mod cheapest;
pub mod conformance;
mod dataset;
mod dense;
mod departures;
mod failure;
mod field;
mod latent;
mod limits;
mod mean;
mod mixture;
mod model;
mod noise;
mod normals;
mod observations;
mod packed;
mod part;
mod process;
mod products;
mod schedule;
mod solver;
mod sparse;
mod state_space;
mod vecchia;

pub use answers::{Evaluation, LeftOut, Prediction, Residuals, Sample};
pub use basis::Basis;
pub use cheapest::{Cheapest, builtin_solvers};
pub use dataset::Dataset;
pub use dense::Dense;
pub use departures::{Bump, Departures, Jump, LogScale, NoiseProfile, Outliers, Season, Skew, Slots};
pub use failure::Failure;
pub use field::{Field, FieldAxis, MAX_FIELD_NODES};
pub use latent::{
    Cavities, ExpectationPropagation, GivenFunction, Joint, MAX_JOINT_ROWS, Sites, Standardized,
};
pub use limits::{MAX_DENSE_DRAW_POINTS, MAX_DENSE_ROWS, dense_cost};
pub use mean::{Level, Slope};
pub use mixture::{Band, Component, mix};
pub use model::{Layout, MeanFunction, Model};
pub use noise::Noise;
pub use observations::Observations;
pub use part::Part;
pub use process::Process;
pub use solver::{
    Batch, Conditional, Design, Gradient, QuadraticForms, Request, Sensitivity, Solver, SolverError,
    SolverFactory, Spread,
};
pub use sparse::SparseRows;
pub use state_space::StateSpace;
pub use vecchia::{Conditioning, Geometry, Plan, Vecchia};
