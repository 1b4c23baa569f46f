//! What a solver is asked, and what it answers.

mod batch;
mod by_evaluation;
mod covariances;
mod design;
mod error;
mod forms;
mod request;

pub use batch::Batch;
pub(crate) use covariances::{Wanted, correlated_draws};
pub use design::Design;
pub use error::SolverError;
pub use forms::{Gradient, QuadraticForms, Sensitivity};
pub use request::{Conditional, Request, Spread};

use crate::failure::Failure;
use crate::limits::MAX_DENSE_DRAW_POINTS;

/// The bytes for each target of a solver that keeps little but its results.
const BYTES_PER_TARGET: usize = 64;

/// Solves with S = K + N for a process of mean zero, at the points that it was prepared for.
///
/// K is the kernel's covariance, and N the diagonal of the rows' variances. The values and the variances may change
/// from call to call, so keep what depends on them in [`crate::Observations::memo`]. All questions can be answered
/// from [`Solver::evaluate`]; the optional methods answer them faster.
pub trait Solver: Send + Sync {
    /// The name under which results report it.
    fn name(&self) -> &'static str;

    /// Roughly the nanoseconds that one setting takes. Work is budgeted by it, and [`crate::Cheapest`] compares it.
    fn cost(&self) -> f64;

    /// ln|S| and CᵀS⁻¹C for the batch's columns C, at each setting.
    fn evaluate(&self, batch: Batch) -> QuadraticForms;

    /// The process at some targets, for each setting.
    ///
    /// By default the targets' covariances with the data are evaluated as further columns. That takes time in
    /// proportion to rows times targets, and does not serve a field.
    fn condition(&self, batch: Batch, request: Request) -> Vec<Result<Conditional, Failure>> {
        by_evaluation::condition(&|batch| self.evaluate(batch), batch, request)
    }

    /// For each setting, S⁻¹C in place of the means and the diagonal of S⁻¹ in place of the variances.
    /// `None` from a solver that has no better way than to condition at the data.
    fn inverse(&self, _batch: Batch) -> Option<Vec<Result<Conditional, Failure>>> {
        None
    }

    /// For each setting, the derivatives of −½(ln|S| + g(CᵀS⁻¹C)), where the sensitivity gives that of g. Of the
    /// kernel's hyperparameters only the wanted ones count. `None` leaves it to differences.
    fn gradients(
        &self,
        _batch: Batch,
        _wanted: &[usize],
        _sensitivity: Sensitivity,
    ) -> Option<Vec<Result<Gradient, Failure>>> {
        None
    }

    /// Whether all its methods put the last column through each setting's own [`Batch::log_scales`]. If not, settings
    /// that differ in those come in separate batches, with their values already mapped.
    fn maps_values(&self) -> bool {
        false
    }

    /// Whether a single setting keeps every thread busy. Calls are then made in turn, and sparingly.
    fn fills_threads(&self) -> bool {
        false
    }

    /// The memory that one setting takes, if it is enough to limit how many calls can run at once.
    fn bytes_per_setting(&self) -> usize {
        0
    }

    /// The memory that each target takes while it conditions.
    fn bytes_per_target(&self) -> usize {
        BYTES_PER_TARGET
    }

    /// The most targets at which it can draw.
    fn draw_limit(&self) -> usize {
        MAX_DENSE_DRAW_POINTS
    }
}

/// A kind of [`Solver`], which prepares one for each model and set of points.
pub trait SolverFactory: Send + Sync {
    /// Its name in a config.
    fn name(&self) -> &'static str;

    /// One line on what it serves.
    fn about(&self) -> &'static str;

    /// Prepares a solver, or says why this kind is [`SolverFactory::unsuited`].
    fn build(&self, design: Design) -> Result<Box<dyn Solver>, SolverError>;

    /// Whether it heeds [`Design::field`]. If not, it is never asked to build for one.
    fn takes_fields(&self) -> bool {
        false
    }

    /// Whether [`crate::Cheapest`] should take any other that serves this design, whatever their costs.
    fn is_last_resort(&self, _design: Design) -> bool {
        false
    }

    /// The error by which [`SolverFactory::build`] declines.
    fn unsuited(&self, reason: &str) -> SolverError {
        SolverError::Unsuited { solver: self.name(), reason: reason.into() }
    }
}

/// Builds a solver, unless it would overlook a field.
pub(crate) fn prepare(factory: &dyn SolverFactory, design: Design) -> Result<Box<dyn Solver>, SolverError> {
    if design.field.is_some() && !factory.takes_fields() {
        return Err(factory.unsuited("it does not take a `[field]`"));
    }
    factory.build(design)
}
