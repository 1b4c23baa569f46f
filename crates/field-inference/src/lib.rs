//! Metric Gaussian variational inference (Knollmüller and Enßlin 2019) for a field on a regular grid.
//!
//! The field is the root of its kernel's spectrum times white noise, through an FFT. The posterior of the noise and
//! the hyperparameters is taken to be a Gaussian whose precision is the Fisher metric. That is only ever applied,
//! by conjugate gradients, so memory grows as the grid does. The cost: there is no evidence, and no skew.

mod inference;
mod metric;
mod objective;
mod posterior;
mod preconditioner;
mod problem;
mod response;
mod spectrum;
mod torus;

pub use inference::{Inferred, infer, joint_map};
pub use posterior::FieldPosterior;
pub use problem::{Hyperparameters, Problem};
pub use response::{Blurred, Interpolation, Response, adjoint_error};
pub use spectrum::is_stationary;

/// The most nodes of a field.
pub const MAX_NODES: usize = 1 << 22;
/// The most inputs of a field.
pub const MAX_INPUTS: usize = 3;
