//! Prior distributions for hyperparameters, positive or signed.
//!
//! A [`Family`] names a distribution and its keys. A [`Prior`] adds the cuts and the power that any family
//! takes, and maps the value to a coordinate without edges, in which inference works.
//!
//! ```
//! use priors::{Prior, Registry, Spec};
//!
//! let family = Registry::builtin().get("log-uniform").unwrap();
//! let prior = Prior::new(Spec::new(family, &[1.0, 100.0])).unwrap();
//! assert!((prior.quantile(0.5) - 10.0).abs() < 1e-9);
//! ```

mod families;
mod prior;

pub use families::{Distribution, Family, Registry};
pub use prior::{Prior, PriorError, Spec};
