//! Prior distributions for positive hyperparameters.
//!
//! A [`Family`] names a distribution and its keys. A [`Prior`] adds the cuts and the power that any family
//! takes, and maps the value to a coordinate without edges, in which inference works.

mod families;
mod prior;

pub use families::{Distribution, Family, Registry};
pub use prior::{Prior, PriorError, Spec};
