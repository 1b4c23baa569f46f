//! Importance sampling and NUTS, for more hyperparameters than a grid can cover.
//!
//! Both see a bare log density, start from its peaks, and keep working until their own diagnostics pass.
//! Importance sampling comes first in [`Auto`]: its points are independent, so they fill lanes and threads.
//!
//! ```
//! # use grid_inference::{Guide, LogDensity, Score};
//! #
//! # struct Bell([Guide; 1]);
//! #
//! # impl LogDensity for Bell {
//! #     fn guides(&self) -> &[Guide] {
//! #         &self.0
//! #     }
//! #
//! #     fn evaluate(&self, points: ndarray::ArrayView2<f64>) -> Vec<Score> {
//! #         points.iter().map(|x| (-0.5 * x * x).into()).collect()
//! #     }
//! # }
//! #
//! # let bell = Bell([Guide { range: (-5.0, 5.0), ..Guide::default() }]);
//! // `bell` is a `LogDensity`: the standard normal without its constant.
//! let posterior = grid_inference::integrate_all(&[(&bell, &samplers::Importance)], 0).remove(0).unwrap();
//! assert_eq!(posterior.convergence, grid_inference::Convergence::Converged);
//! assert!((posterior.nodes.moments().1[(0, 0)] - 1.0).abs() < 0.1);
//! ```

mod auto;
mod bridge;
mod chain;
mod diagnostics;
mod histogram;
mod importance;
mod mixture;
mod nuts;
mod pareto;
mod scan;
mod surrogate;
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
