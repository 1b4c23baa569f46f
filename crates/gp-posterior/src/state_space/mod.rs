//! The state-space solver: exact and linear in time for one input, with eight settings in each filter.

mod filter;
mod leave_out;
mod smoother;
mod update;

use linalg_core::{Block, LANES};
use rayon::prelude::*;

use crate::failure::Failure;
use crate::limits::{dense_cost, targets_that_fit};
use crate::schedule::{ascending, jobs_per_task};
use crate::solver::{
    Batch, Conditional, Design, QuadraticForms, Request, Solver, SolverError, SolverFactory,
};
use filter::Filter;
use smoother::Smoother;
use update::{Belief, belief_length};

/// The most states. The work for each point grows as their cube.
const MAX_STATES: usize = 64;
/// Batches take turns once the links of one would take more bytes than this.
const LARGE_LINKS: usize = 16 << 20;
/// The measured nanoseconds of a row at one setting, before any product.
const ROW_COST: f64 = 1.0;
/// The same for each product in moving the covariance.
const PRODUCT_COST: f64 = 0.1;

/// Kernels with a state-space form in one input, exactly and in linear time.
#[derive(Clone, Copy, Debug)]
pub struct StateSpace;

impl SolverFactory for StateSpace {
    fn name(&self) -> &'static str {
        "state-space"
    }

    fn about(&self) -> &'static str {
        "one input, kernels with a state-space form, in linear time"
    }

    fn build(&self, design: Design) -> Result<Box<dyn Solver>, SolverError> {
        Ok(Box::new(Kalman::new(design).map_err(|reason| self.unsuited(&reason))?))
    }

    /// Its cost counts on full lanes, so it must beat a dense factorisation of even the quickest kernel.
    fn is_last_resort(&self, design: Design) -> bool {
        Kalman::new(design).is_ok_and(|kalman| kalman.cost() >= dense_cost(kalman.rows))
    }
}

struct Kalman {
    form: kernels::StateSpace,
    rows: usize,
    /// How many columns the data have, which sets the memory of a link.
    columns: usize,
}

impl Kalman {
    fn new(design: Design) -> Result<Self, String> {
        let form = kernels::StateSpace::of(design.kernel)?;
        match form.size() {
            0..=MAX_STATES => Ok(Self { form, rows: design.points.count(), columns: design.columns }),
            size => Err(format!("it needs {size} states, and the limit is {MAX_STATES}")),
        }
    }

    fn evaluate_lanes(&self, batch: Batch, out: &mut [f64]) {
        let size = self.form.size();
        let width = batch.data.columns.len();
        let mut filter = Filter::new(&self.form, batch, width);
        let mut belief = vec![Block::default(); belief_length(size, width)];
        filter.start(&mut belief);
        filter.run(&mut belief, 0.0, 0..self.rows, None);
        let gram = &*Belief::new(size, width, &mut belief).gram;
        for (lane, forms) in out.chunks_mut(batch.data.forms_length()).enumerate() {
            let values = [&filter.log_determinant].into_iter().chain(gram);
            forms.iter_mut().zip(values).for_each(|(to, from)| *to = from.0[lane]);
        }
    }
}

impl Solver for Kalman {
    fn name(&self) -> &'static str {
        StateSpace.name()
    }

    fn cost(&self) -> f64 {
        let products: usize =
            self.form.terms().iter().map(|states| states.len().pow(2) * self.form.size()).sum();
        self.rows as f64 * (ROW_COST + PRODUCT_COST * products as f64)
    }

    fn maps_values(&self) -> bool {
        true
    }

    fn bytes_per_target(&self) -> usize {
        belief_length(self.form.size(), self.form.size() + self.columns) * size_of::<Block>()
    }

    fn draw_limit(&self) -> usize {
        targets_that_fit(self.bytes_per_target())
    }

    fn evaluate(&self, batch: Batch) -> QuadraticForms {
        let length = batch.data.forms_length();
        let mut out = vec![0.0; batch.count() * length];
        let runs = out.par_chunks_mut(LANES * length).enumerate();
        runs.with_min_len(jobs_per_task(LANES as f64 * self.cost())).for_each(|(run, out)| {
            self.evaluate_lanes(batch.slice(run * LANES..run * LANES + out.len() / length), out);
        });
        QuadraticForms::from_lanes(batch, out)
    }

    fn inverse(&self, batch: Batch) -> Option<Vec<Result<Conditional, Failure>>> {
        let runs: Vec<Batch> = batch.chunks(LANES).collect();
        Some(runs.into_par_iter().flat_map_iter(|run| leave_out::inverse(&self.form, run)).map(Ok).collect())
    }

    fn condition(
        &self,
        batch: Batch,
        Request { targets, part, spread }: Request,
    ) -> Vec<Result<Conditional, Failure>> {
        let places = targets.along(0);
        let targets = ascending(targets);
        let runs: Vec<Batch> = batch.chunks(LANES).collect();
        let per_task = if self.bytes_per_target() * targets.len() > LARGE_LINKS { usize::MAX } else { 1 };
        let condition = |(k, run): (usize, Batch)| {
            let rows = k * LANES..k * LANES + run.count();
            let step = part.steps.and_then(|steps| steps[rows.clone()].iter().copied().reduce(f64::min));
            let smoother = Smoother::new(&self.form, run, part.terms, step);
            let mut found = smoother.condition(&targets, &mut spread.normals(rows), spread.each());
            for (setting, found) in found.iter_mut().enumerate().filter(|_| step.is_some()) {
                if let Some(lens) = run.design.kernel.lens(run.theta(setting)) {
                    found.scale(spread, |target| lens.magnification(places[target]));
                }
            }
            found
        };
        runs.into_par_iter().enumerate().with_min_len(per_task).flat_map_iter(condition).map(Ok).collect()
    }
}
