//! How observations scatter around a function.
//!
//! ```
//! use likelihoods::{Family, Predictive};
//!
//! // Three events in an exposure of 2, where the log rate is 0.
//! let poisson = Family::POISSON.at(&[], 0.0);
//! let probability = poisson.log_density(3.0, 2.0, 0.0).exp();
//! assert!((probability - 8.0 / 6.0 * f64::exp(-2.0)).abs() < 1e-12);
//!
//! // The median of a new count, where the log rate is 1 ± 0.1.
//! let predictive = Predictive { distributions: &[poisson], size: 2.0 };
//! assert_eq!(predictive.quantile(0.5, (1.0, 0.1)), 5.0);
//! ```
//!
//! An observation is a value and a [`Size`]: an error bar, an exposure or a number of trials. A [`Likelihood`] is
//! written once, as a log density with two derivatives that runs on a float or in lanes. A [`Family`] is a handle
//! to one, and a [`Distribution`] is a family at given parameters. Inference asks those what they offer, and never
//! for a name. A new likelihood looks like this:
//!
//! ```
//! use likelihoods::{Family, Likelihood, Link, Parameter, Real};
//!
//! struct Logistic;
//!
//! impl Likelihood for Logistic {
//!     const NAME: &'static str = "logistic";
//!     const ABOUT: &'static str = "scatter with exponential tails";
//!     const PARAMETERS: &'static [Parameter] = &[];
//!     const LINK: Link = Link::Identity;
//!
//!     fn new(_: &[f64]) -> Self {
//!         Self
//!     }
//!
//!     #[inline(always)]
//!     fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
//!         let distance = ((y - f) / size).abs();
//!         let odds = (-distance).exp();
//!         let pull = (-odds + 1.0) / (odds + 1.0);
//!         let slope = y.if_below(f, -pull, pull) / size;
//!         [-distance - (odds + 1.0).ln() * 2.0, slope, (pull * pull - 1.0) / (size * size * 2.0)]
//!     }
//!
//!     fn constant(&self, _: f64, size: f64) -> f64 {
//!         -size.ln()
//!     }
//!
//!     fn moments(&self, size: f64, f: f64) -> (f64, f64) {
//!         (f, (size * std::f64::consts::PI).powi(2) / 3.0)
//!     }
//!
//!     fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
//!         1.0 / (1.0 + ((f - y) / size).exp())
//!     }
//! }
//!
//! likelihoods::conformance::check::<Logistic>().unwrap();
//! assert_eq!(Family::of::<Logistic>().name(), "logistic");
//! ```

#[cfg(feature = "criterion")]
pub mod bench;
pub mod builtin;
pub mod conformance;
mod distribution;
mod erased;
mod family;
mod instance;
mod likelihood;
mod link;
mod mirrored;
mod parameter;
mod predictive;
mod quadrature;
mod quantile;
pub mod special;
mod tilted;

pub use distribution::Distribution;
pub use family::{Family, Observed};
pub use likelihood::Likelihood;
pub use linalg_core::Real;
pub use link::{Link, Size};
pub use mirrored::Mirrored;
pub use parameter::{Domain, Parameter};
pub use predictive::Predictive;
pub use rand::Rng;
pub use tilted::Tilted;
