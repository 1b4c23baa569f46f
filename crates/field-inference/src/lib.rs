//! Metric Gaussian variational inference (Knollmüller and Enßlin 2019) for a field on a regular grid.
//!
//! ```
//! use field_inference::{Hyperparameters, Interpolation, Problem, infer};
//! use gp_posterior::{Field, FieldAxis, Layout, Level};
//! use kernels::{Kernel, KernelType, builtin::Matern32};
//! use likelihoods::{Family, Observed};
//!
//! /// The logs of the scale and the amplitude are standard normal.
//! struct LogNormal;
//!
//! impl Hyperparameters for LogNormal {
//!     fn setting(&self, point: &[f64]) -> Vec<f64> {
//!         point.iter().map(|log| log.exp()).collect()
//!     }
//!
//!     fn log_prior(&self, point: &[f64]) -> f64 {
//!         point.iter().map(|log| -0.5 * (log * log + std::f64::consts::TAU.ln())).sum()
//!     }
//! }
//!
//! // A count at each of 100 nodes, whose log rate is 3 + sin x.
//! let field = Field(vec![FieldAxis { from: 0.0, to: 20.0, points: 100 }]);
//! let nodes = field.nodes();
//! let y = nodes.along(0).iter().map(|x| (3.0 + x.sin()).exp().round()).collect();
//! let found = infer(Problem {
//!     field: &field,
//!     kernel: &Kernel::single(KernelType::of::<Matern32>(), &[20.0]),
//!     level: Level { mu: 3.0, sigma: 1.0 },
//!     covariates: &[],
//!     response: &Interpolation::new(&field, &nodes, false),
//!     observed: &Observed { family: Family::POISSON, y, sizes: vec![1.0; 100] },
//!     layout: &Layout::new(2, 0, 0, 0),
//!     noise_floor: 0.0,
//!     hyperparameters: &LogNormal,
//!     start: &[0.0, 0.0],
//!     seed: 1,
//!     wants_evidence: true,
//!     rival: f64::NEG_INFINITY,
//!     goes_on: &|| true,
//! })?;
//! let log_rate = found.field.predict(&nodes, false, &[]).mean[40];
//! assert!((log_rate - (3.0 + nodes.along(0)[40].sin())).abs() < 0.1);
//! assert!(found.log_evidence.is_some());
//! # Ok::<(), gp_posterior::Failure>(())
//! ```
//!
//! The field is the root of its kernel's spectrum times white noise, through an FFT. The posterior of the noise and
//! the hyperparameters is taken to be a Gaussian whose precision is the Fisher metric. That is only ever applied,
//! by conjugate gradients, so memory grows as the grid does. The cost: there is no skew, and the evidence is
//! Laplace's approximation, with a log determinant that random probes estimate.

mod descent;
mod determinant;
mod evidence;
mod inference;
mod marginal;
mod metric;
mod mode;
mod objective;
mod posterior;
mod preconditioner;
mod probes;
mod problem;
mod response;
mod sampling;
mod spectrum;
mod torus;

pub use determinant::Estimate;
pub use inference::{Inferred, infer, joint_map};
pub use posterior::FieldPosterior;
pub use problem::{Hyperparameters, Problem};
pub use response::{Blurred, Interpolation, Response, adjoint_error};
pub use spectrum::is_stationary;

/// The most nodes of a field.
pub const MAX_NODES: usize = 1 << 22;
/// The most inputs of a field.
pub const MAX_INPUTS: usize = 3;
