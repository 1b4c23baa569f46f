//! Integration over a few hyperparameters, for any log density.
//!
//! Every request to a [`LogDensity`] is a batch, so that it can share work and fill lanes and threads. An
//! [`Integrator`] returns a [`Posterior`]: weighted points, modes and the evidence. [`integrate_all`] does so
//! for rival models, and spends little on those that have lost.

mod adaptive;
mod ascend;
mod basins;
mod climb;
mod density;
mod fixed;
mod flood;
mod gaussian;
mod integrator;
mod lattice;
mod marginal;
mod peaks;
mod posterior;
mod sequence;
mod thin;

pub use adaptive::AdaptiveGrid;
pub use climb::{Peak, maximise};
pub use density::{Guide, LogDensity, Score, Tooth, central_differences};
pub use fixed::{EdgeLoss, FixedGrid, GridAxis};
pub use integrator::{Context, Integrator, integrate_all};
pub use marginal::Marginal;
pub use peaks::{find_peaks, peaks_after, peaks_near, peaks_of_comb};
pub use posterior::{Mode, Posterior, Weighted, log_sum_exp};
