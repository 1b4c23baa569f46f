//! A typed model and its data in, a posterior out. Nothing here knows of TOML or files.
//!
//! A [`Model`] says what is assumed, and [`Inference`] how to compute with it. [`Fit`] integrates over the kernels and
//! their hyperparameters, and its [`Ensemble`] answers questions about the function.
//!
//! ```
//! use gp_inference::{Columns, Data, Fit, Inference, Model};
//!
//! let x: Vec<f64> = (0..30).map(f64::from).collect();
//! let y: Vec<f64> = x.iter().map(|x| (x / 4.0).sin() + 0.1 * (x * x).cos()).collect();
//! let model = Model::default();
//! let data = Data::new(Columns::xy(x, y), &model)?;
//! let fit = Fit::new(model, Inference::default(), data, &())?;
//! let band = fit.ensemble().predict(ndarray::array![[6.3]].view())?.function[0];
//! assert!(band.q025 < 1.0 && 1.0 < band.q975);
//! # Ok::<(), gp_inference::Error>(())
//! ```

mod candidates;
mod checks;
mod conditioned;
mod data;
mod ensemble;
mod error;
mod fit;
mod inference;
pub mod lessons;
pub mod model;
mod problem;
mod progress;
mod quantile;
mod registry;
mod residuals;
mod search;
pub mod simulate;
mod strategy;

pub use checks::Caution;
pub use data::{Data, Locate, NewPoints, Rounding, Truth, label_places};
pub use ensemble::{
    Curve, Decomposition, Differentiability, Ensemble, Found, FoundJump, FoundPeak, FoundSeason, Interval,
    Layout, Lopsided, Magnified, Maximum, NoiseChange, Saved, Targets,
};
pub use error::{Error, Result};
pub use field_inference::{MAX_NODES, Response, adjoint_error};
pub use fit::{
    Density, Fit, KernelShare, MarginalPosterior, Mode, ModelShare, SearchedPeriods, SettingRow, Settings,
    Statistics,
};
pub use gp_posterior::{Band, Failure, Level};
pub use inference::{Inference, MAX_NEIGHBOURS, Method, SolverChoice};
pub use likelihoods::{Family, Link};
pub use model::Model;
pub use progress::{Progress, Silent};
pub use registry::Registry;
pub use residuals::{Residuals, Score};
pub use series::{Column, Columns, Series};
