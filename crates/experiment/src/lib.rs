//! A config and its data in, results out.
//!
//! This crate turns TOML and tables into the typed model of [`gp_inference`], and puts what that finds into words. It
//! holds no mathematics, and neither prints nor draws. [`run`] does what a config asks; [`Fit`] is the same from arrays:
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
mod error;
mod fit;
mod lessons;
mod listing;
mod predictor;
mod reading;
mod results;
mod run;
mod stored;
mod sweep;

pub use batch::{Batch, Group, GroupResult, GroupSink};
pub use config::{Config, Source};
pub use data::{Data, Points};
pub use error::{Error, Result};
pub use fit::Fit;
pub use gp_inference::lessons::MeanVariance;
pub use gp_inference::simulate::Accuracy;
pub use gp_inference::{
    Band, Columns, Curve, Density, Ensemble, Family, FoundJump, FoundSeason, Interval, Layout, Link, Maximum,
    Mode, NewPoints, Progress, Registry, Residuals, Response, Score, Series, SettingRow, Settings,
    Statistics, Truth, adjoint_error,
};
pub use lessons::PriorDraws;
pub use listing::{Listed, Listing, listings};
pub use predictor::Predictor;
pub use reading::Reading;
pub use results::{ColumnNames, Derivative, Drawn, ModelSummary, Seconds, Smoothing, Summary};
pub use run::{KEPT_DATA, Kept, Outcome, Run, run};
pub use series::figures;
pub use stored::{Restored, Stored};
pub use sweep::{Estimate, Sweep, Trial};

/// The version of a run folder's format.
pub const FORMAT: u32 = 2;
/// The name of the summary in a run's folder.
pub const SUMMARY: &str = "summary.json";
