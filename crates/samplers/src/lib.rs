//! Importance sampling and NUTS, for more hyperparameters than a grid can cover.
//!
//! Both see a bare log density, start from its peaks, and keep working until their own diagnostics pass.
//! Importance sampling comes first in [`Auto`]: its points are independent, so they fill lanes and threads.

mod auto;
mod bridge;
mod chain;
mod convergence;
mod emulator;
mod histogram;
mod importance;
mod mixture;
mod nuts;
mod pareto;
mod scan;
mod weighted;

use std::sync::Arc;

pub use auto::Auto;
use grid_inference::{AdaptiveGrid, Integrator};
pub use importance::Importance;
pub use nuts::Nuts;
pub use pareto::{pareto_k, pareto_k_limit};

/// The integrators that a config can name, the default first.
pub fn builtin() -> Vec<Arc<dyn Integrator>> {
    vec![Arc::new(Auto), Arc::new(AdaptiveGrid), Arc::new(Importance), Arc::new(Nuts)]
}
