//! How observations scatter around a function.
//!
//! Each [`Family`] is written once, in [`Scatter::terms`], as a log density with two derivatives that runs on a
//! float or in lanes. Every method of inference takes what it needs from there. An observation is a value and a
//! size: an error bar, an exposure or a number of trials.

mod family;
mod predictive;
mod scatter;
mod tilted;

pub use family::{Family, Link, Observed};
pub use predictive::Predictive;
pub use scatter::Scatter;
pub use tilted::Tilted;
