//! Integration over a few hyperparameters, for any log density.
//!
//! Every request to a [`LogDensity`] is a batch, so that it can share work and fill lanes and threads. An
//! [`Integrator`] returns a [`Posterior`]: weighted points, modes and the evidence. [`integrate_all`] does so
//! for rival models, and spends little on those with negligible evidence.
//!
//! ```
//! use grid_inference::{AdaptiveGrid, Guide, LogDensity, Score, integrate_all};
//!
//! struct Bell([Guide; 1]);
//!
//! impl LogDensity for Bell {
//!     fn guides(&self) -> &[Guide] {
//!         &self.0
//!     }
//!
//!     fn evaluate(&self, points: ndarray::ArrayView2<f64>) -> Vec<Score> {
//!         points.iter().map(|x| (-0.5 * x * x).into()).collect()
//!     }
//! }
//!
//! let bell = Bell([Guide { range: (-5.0, 5.0), ..Guide::default() }]);
//! let posterior = integrate_all(&[(&bell, &AdaptiveGrid)], 0).remove(0).unwrap();
//! assert!((posterior.log_evidence.exp() - std::f64::consts::TAU.sqrt()).abs() < 0.01);
//! ```

mod adaptive;
mod ascend;
mod basins;
mod chord;
mod climb;
mod density;
mod fixed;
mod flood;
mod gaussian;
mod integrator;
mod lattice;
mod marginal;
mod peak;
mod posterior;
mod quadrature;
mod score;
mod search;
mod sequence;
mod sketch;
mod thin;

pub use adaptive::AdaptiveGrid;
pub use climb::maximise;
pub use density::{Cost, Guide, LogDensity, Profile, Start, central_differences};
pub use fixed::{EdgeLoss, FixedGrid, GridAxis};
pub use integrator::{Context, Integrator, integrate_all, integrate_from, peaks_of_all};
pub use marginal::Marginal;
pub use peak::Peak;
pub use posterior::{Convergence, Mode, Posterior, Weighted, log_sum_exp};
pub use score::Score;
pub use search::{find_peaks, peak_from, peaks_after, peaks_near, peaks_of_starts};
pub use sketch::Sketch;
