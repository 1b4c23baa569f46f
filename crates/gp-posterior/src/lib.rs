//! A Gaussian process at given hyperparameters: likelihoods, predictions, draws, and their mixture.
//!
//! Every call takes a batch of settings, which solvers spread over vector lanes and threads. No solver offers
//! a covariance matrix or its factor, which is what lets the linear-time ones do everything that the dense
//! one does. [`Process`] is the way in: it works in the user's units and integrates the mean out.

mod basis;
mod choice;
mod dataset;
mod dense;
mod field;
mod latent;
mod mean;
mod mixture;
mod observations;
mod packed;
mod process;
mod questions;
mod solver;
mod state_space;
mod vecchia;

pub use choice::{SolverChoice, SolverError};
pub use dataset::Dataset;
pub use dense::{MAX_DENSE_DRAW_POINTS, MAX_DENSE_ROWS, SparseRows, dense_cost};
pub use field::{Field, FieldAxis, MAX_FIELD_NODES};
pub use latent::{Cavities, Joint, LatentProcess, MAX_JOINT_ROWS, Sites, Standardized};
pub use mean::{Level, Slope};
pub use mixture::{Band, Component, mix};
pub use process::{Likelihood, Model, Process};
pub use questions::{Part, Prediction, Residuals, Sample};
pub use vecchia::{Conditioning, Geometry, Plan};
