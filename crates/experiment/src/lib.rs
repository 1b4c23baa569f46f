//! A config and its data in, results out.
//!
//! This crate holds the config schema and the default priors, and wires kernels, solvers and integrators
//! together. It neither prints nor draws. [`run`] does what a config asks; [`Fit`] is the same from arrays:
//!
//! ```
//! # use experiment::{Columns, Config, Data, Fit, Registry, Source};
//! # let x: Vec<f64> = (0..30).map(f64::from).collect();
//! # let y: Vec<f64> = x.iter().map(|x| (x / 4.0).sin() + 0.1 * (x * x).cos()).collect();
//! let config = Config::new(Source::default(), &Registry::builtin())?;
//! let data = Data::new(Columns::xy(x, y), &config)?;
//! let fit = Fit::new(config, data, &())?;
//! let band = fit.ensemble().predict(ndarray::array![[6.3]].view())?.function[0];
//! println!("{} lies between {} and {}", band.mean, band.q025, band.q975);
//! assert!(band.q025 < 1.0 && 1.0 < band.q975);
//! # Ok::<(), experiment::Error>(())
//! ```

mod batch;
mod config;
mod data;
mod engine;
mod error;
pub mod figures;
mod fit;
mod lessons;
mod listing;
mod model;
mod predict;
mod progress;
mod registry;
mod results;
mod run;
mod sweep;

pub use batch::Batch;
pub use config::{Config, Source};
pub use data::{Columns, Data, NewPoints, Reading, Series, Truth};
pub use error::{Error, Result};
pub use field_inference::{Response, adjoint_error};
pub use fit::Fit;
pub use gp_posterior::Band;
pub use lessons::{MeanVariance, PriorDraws};
pub use likelihoods::{Family, Link};
pub use listing::{Listed, Listing};
pub use predict::functionals::{Interval, Maximum};
pub use predict::residuals::{Residuals, Score};
pub use predict::targets::Layout;
pub use predict::{Curve, Ensemble, Stored};
pub use progress::Progress;
pub use registry::Registry;
pub use results::{
    Accuracy, ColumnNames, Density, Derivative, Drawn, Mode, Seconds, SettingRow, Settings, Smoothing,
    Statistics, Summary,
};
pub use run::{KEPT_DATA, Kept, Outcome, Run, run};
pub use sweep::{Estimate, Sweep, Trial};

/// The version of a run folder's format.
pub const FORMAT: u32 = 2;
/// The name of the summary in a run's folder.
pub const SUMMARY: &str = "summary.json";
