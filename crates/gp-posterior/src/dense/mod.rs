//! The dense solver: any kernel and any number of inputs, in cubic time. It also serves fields.

mod call;
mod error_table;
mod evaluate;
mod inverse;
mod predict;
mod reduction;
mod whitened;
mod workspace;

use kernels::Points;

use crate::failure::Failure;
use crate::limits::{MAX_DENSE_DRAW_POINTS, MAX_DENSE_ROWS, dense_cost, jobs_in_turn};
use crate::schedule::jobs_per_task;
use crate::solver::{
    Batch, Conditional, Design, Gradient, QuadraticForms, Request, Sensitivity, Solver, SolverError,
    SolverFactory, Spread, Wanted,
};
use call::Call;
use whitened::Interpolation;
use workspace::{Pool, Workspace};

/// The nanoseconds of an exponential in lanes, for each entry of a matrix of which half is computed.
const ENTRY_COST: f64 = 0.4;
/// Larger matrices are freed after each call: other models have their own solvers, and their buffers would add up.
const LARGEST_KEPT: usize = 2000;

/// Any kernel, in cubic time. With a field the time is cubic in its nodes, and linear in the rows.
#[derive(Clone, Copy, Debug)]
pub struct Dense;

impl SolverFactory for Dense {
    fn name(&self) -> &'static str {
        "dense"
    }

    fn about(&self) -> &'static str {
        "any kernel, in cubic time"
    }

    fn build(&self, design: Design) -> Result<Box<dyn Solver>, SolverError> {
        let rows = design.points.count();
        if rows > MAX_DENSE_ROWS && design.field.is_none() {
            return Err(SolverError::TooLarge { rows, why_dense: String::new() });
        }
        Ok(Box::new(DenseSolver::new(design)))
    }

    fn takes_fields(&self) -> bool {
        true
    }
}

struct DenseSolver {
    rows: usize,
    /// How many points the kernel is evaluated at: the rows, or the field's nodes.
    size: usize,
    field: Option<(Points, Interpolation)>,
    /// How many matrices of that size a setting needs.
    matrices: usize,
    cost: f64,
    pool: Pool,
}

impl DenseSolver {
    fn new(Design { kernel, points, field, .. }: Design) -> Self {
        let size = field.map_or(points.count(), |field| field.count());
        let slowness: f64 = kernel.factors().map(|factor| factor.kind.cost - 1.0).sum();
        Self {
            rows: points.count(),
            size,
            field: field.map(|field| (field.nodes(), Interpolation::new(field.weights(points, false), size))),
            matrices: if field.is_some() || kernel.terms.len() > 1 { 3 } else { 1 },
            cost: dense_cost(size) + ENTRY_COST * slowness * (size as f64).powi(2),
            pool: Pool::default(),
        }
    }

    fn bytes(&self, size: usize) -> usize {
        size_of::<f64>() * self.matrices * size * size
    }

    /// Runs `job` for each index, on as many threads as there is memory for matrices of `size` rows.
    fn each<T: Send>(
        &self,
        count: usize,
        size: usize,
        job: impl Fn(usize, &mut Workspace) -> T + Sync,
    ) -> Vec<T> {
        let per_task = jobs_per_task(self.cost).max(jobs_in_turn(count, self.bytes(size)));
        let results = self.pool.each(count, per_task, job);
        if size > LARGEST_KEPT {
            self.pool.clear();
        }
        results
    }
}

impl Solver for DenseSolver {
    fn name(&self) -> &'static str {
        if self.size < self.rows { "basis" } else { "dense" }
    }

    fn cost(&self) -> f64 {
        self.cost
    }

    fn evaluate(&self, batch: Batch) -> QuadraticForms {
        Call::new(self, batch).evaluate()
    }

    fn gradients(
        &self,
        batch: Batch,
        wanted: &[usize],
        sensitivity: Sensitivity,
    ) -> Option<Vec<Result<Gradient, Failure>>> {
        let call = self.field.is_none().then(|| Call::new(self, batch))?;
        Some(
            self.each(batch.count(), 2 * self.size, |row, work| {
                call.gradient(row, wanted, sensitivity, work)
            }),
        )
    }

    fn condition(&self, batch: Batch, request: Request) -> Vec<Result<Conditional, Failure>> {
        let call = Call::new(self, batch);
        let terms = request.part.terms.map(|marked| batch.design.kernel.only(marked));
        let kernel = terms.as_ref().unwrap_or(batch.design.kernel);
        let is_joint = matches!(request.spread, Spread::Draws(..)) && self.field.is_none();
        let size = self.size + if is_joint { request.targets.count() } else { 0 };
        self.each(batch.count(), size, |row, work| {
            call.condition(row, &Wanted::new(kernel, batch.theta(row), request, row), work)
        })
    }

    fn inverse(&self, batch: Batch) -> Option<Vec<Result<Conditional, Failure>>> {
        let call = self.field.is_none().then(|| Call::new(self, batch))?;
        Some(self.each(batch.count(), 2 * self.size, |row, work| call.inverse(row, work)))
    }

    fn bytes_per_setting(&self) -> usize {
        self.bytes(self.size)
    }

    fn draw_limit(&self) -> usize {
        if self.field.is_some() { usize::MAX } else { MAX_DENSE_DRAW_POINTS }
    }
}
