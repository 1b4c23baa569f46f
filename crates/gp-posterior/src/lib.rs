//! A Gaussian process at given hyperparameters: likelihoods, predictions, draws, and their mixture.
//!
//! Every call takes a batch of settings, which solvers spread over vector lanes and threads. No solver offers
//! a covariance matrix or its factor, which is what lets the linear-time ones do everything that the dense
//! one does. [`Process`] is the way in: it works in the user's units and integrates the mean out.

mod answers;
mod basis;
mod cheapest;
mod dataset;
mod dense;
mod failure;
mod field;
mod latent;
mod limits;
mod mean;
mod mixture;
mod model;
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

pub use answers::{Evaluation, Prediction, Residuals, Sample};
pub use basis::Basis;
pub use cheapest::{Cheapest, builtin_solvers};
pub use dataset::Dataset;
pub use dense::Dense;
pub use failure::Failure;
pub use field::{Field, FieldAxis, MAX_FIELD_NODES};
pub use latent::{
    Cavities, ExpectationPropagation, GivenFunction, Joint, MAX_JOINT_ROWS, Sites, Standardized,
};
pub use limits::{MAX_DENSE_DRAW_POINTS, MAX_DENSE_ROWS, dense_cost};
pub use mean::{Level, Slope};
pub use mixture::{Band, Component, mix};
pub use model::{Layout, MeanFunction, Model, Noise};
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
