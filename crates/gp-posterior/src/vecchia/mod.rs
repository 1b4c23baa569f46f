//! The Vecchia solver: any kernel in several inputs, in near-linear time, approximately.
//!
//! The density of the data is a product over small groups, each given only its nearest predecessors. Eight groups
//! are factorised side by side, so even a single setting fills the lanes and the threads.

mod bundle;
mod inverse;
mod knots;
mod plan;
mod predict;
mod targets;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use bundle::{Bundle, Targets, Workspace};
use kernels::{Kernel, Points};
use knots::{Knots, Sums};
use linalg_core::{Backend, Block, LogProduct, Vector, with_lanes};
use plan::Sets;
pub use plan::{Conditioning, Geometry, Plan};
use rayon::prelude::*;

use crate::failure::Failure;
use crate::limits::targets_that_fit;
use crate::observations::Observations;
use crate::packed;
use crate::products::dot_lanes;
use crate::solver::{
    Batch, Conditional, Design, QuadraticForms, Request, Solver, SolverError, SolverFactory, Spread,
};

/// Bundles are computed this many at a time, and then summed in their own order.
const WAVE: usize = 256;
/// Without knots, this many settings share the work of collecting each bundle's points.
const SHARING: usize = 32;
/// With knots, the inverse takes a few kilobytes for each row. More rows are predicted in its place, which is slower.
const MOST_INVERTED: usize = 120_000;
/// With knots each setting holds dense matrices, so no more than this many run at once.
const MOST_WITH_KNOTS: usize = 8;
/// A target's share of its set's indices and results.
const BYTES_PER_TARGET: usize = 1024;

/// Any kernel in several inputs, approximately, in near-linear time. The plan must be made for the data's points.
#[derive(Clone)]
pub struct Vecchia(pub Arc<Plan>);

impl Vecchia {
    /// Its [`SolverFactory::name`], for where there is no plan yet.
    pub const NAME: &'static str = "vecchia";
    /// The same for [`SolverFactory::about`].
    pub const ABOUT: &'static str =
        "any kernel in several inputs, in near-linear time; it measures its own error";
}

impl SolverFactory for Vecchia {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn about(&self) -> &'static str {
        Self::ABOUT
    }

    fn build(&self, design: Design) -> Result<Box<dyn Solver>, SolverError> {
        let geometry = self.0.geometry();
        let rows = design.points.count();
        if geometry.order.len() != rows {
            let planned = geometry.order.len();
            return Err(self.unsuited(&format!("its plan is for {planned} rows, and the data have {rows}")));
        }
        let knots = geometry.order[..self.0.conditioning().knots].iter();
        let knots: Vec<usize> = knots.map(|&point| geometry.row(point) as usize).collect();
        Ok(Box::new(VecchiaSolver { plan: self.0.clone(), knots: design.points.select(&knots), rows }))
    }
}

struct VecchiaSolver {
    plan: Arc<Plan>,
    knots: Points,
    rows: usize,
}

/// The solver with one batch.
struct Call<'a> {
    batch: Batch<'a>,
    kernel: &'a Kernel,
    backend: &'static dyn Backend,
    data: &'a Observations,
    plan: &'a Plan,
    knots: &'a Points,
}

impl<'a> Call<'a> {
    fn new(VecchiaSolver { plan, knots, .. }: &'a VecchiaSolver, batch: Batch<'a>) -> Self {
        Self {
            batch,
            kernel: batch.design.kernel,
            backend: batch.design.backend,
            data: batch.data,
            plan,
            knots,
        }
    }
}

impl Call<'_> {
    /// Runs `job` on every bundle, and hands `gather` the results in order, each with its bundle's indices.
    fn in_waves<'a, T: Send>(
        &self,
        sets: &'a Sets,
        targets: Option<Targets>,
        job: impl Fn(&Bundle, &mut Workspace) -> T + Sync,
        mut gather: impl FnMut(Vec<(&'a [u32], T)>),
    ) {
        thread_local!(static WORKSPACE: std::cell::RefCell<Workspace> = Default::default());
        let run = |&indices: &&'a [u32]| {
            (
                indices,
                WORKSPACE.with_borrow_mut(|work| job(&Bundle::new(self, sets.shape, indices, targets), work)),
            )
        };
        sets.bundles().chunks(WAVE).for_each(|wave| gather(wave.par_iter().map(run).collect()));
    }

    fn sums(&self, settings: Range<usize>) -> Vec<Sums> {
        let sets = &self.plan.sets;
        let columns = self.data.columns.len();
        let length = 1 + packed::length(columns + sets.shape.knots);
        let terms = |bundle: &Bundle, work: &mut Workspace| {
            let mut blocks = Vec::with_capacity(settings.len() * length);
            for setting in settings.clone() {
                bundle.factorise(setting, sets.shape.size(), work);
                if sets.shape.knots > 0 {
                    bundle.whiten(work);
                }
                with_lanes!(zero => push_terms(zero, bundle, columns, work, &mut blocks));
            }
            blocks
        };
        let mut sums: Vec<Sums> = settings.clone().map(|_| Sums::new(self.knots.count(), columns)).collect();
        self.in_waves(sets, None, terms, |wave| {
            sums.par_iter_mut()
                .enumerate()
                .with_min_len(if sets.shape.knots > 0 { 1 } else { SHARING })
                .for_each(|(k, sums)| {
                    wave.iter().for_each(|(indices, blocks)| {
                        sums.add(sets.shape, indices, &blocks[k * length..][..length])
                    });
                });
        });
        sums
    }

    /// What `finish` makes of each setting's sums. Knots take much memory, so few settings are then held at once.
    fn each<T: Send>(&self, finish: impl Fn(usize, Sums) -> T + Sync) -> Vec<T> {
        let count = self.batch.count();
        let at_once =
            if self.knots.count() > 0 { rayon::current_num_threads().min(MOST_WITH_KNOTS) } else { SHARING };
        let some = |first: usize| -> Vec<T> {
            let sums = self.sums(first..count.min(first + at_once));
            sums.into_par_iter().enumerate().map(|(k, sums)| finish(first + k, sums)).collect()
        };
        (0..count).step_by(at_once).flat_map(some).collect()
    }

    /// What `job` makes of each setting, given the knots' posterior.
    fn given_knots(
        &self,
        job: impl Fn(usize, Knots) -> Conditional + Sync,
    ) -> Vec<Result<Conditional, Failure>> {
        let finish = |setting: usize, sums: Sums| Ok(job(setting, sums.knots(self, setting)?));
        match self.knots.count() {
            0 => (0..self.batch.count()).map(|k| finish(k, Sums::new(0, self.data.columns.len()))).collect(),
            _ => self.each(finish),
        }
    }
}

/// The members' log determinant, then the packed Gram matrix of the whitened columns and the knots' coefficients.
#[inline(always)]
fn push_terms<V: Vector>(
    zero: V,
    bundle: &Bundle,
    columns: usize,
    work: &mut Workspace,
    out: &mut Vec<Block>,
) {
    let given = bundle.shape.given();
    let members = bundle.shape.members;
    let mut determinant = LogProduct::new(zero);
    let mut whitened = Vec::with_capacity(columns * members);
    for place in given..given + members {
        determinant.include(bundle.if_present(
            place,
            zero.load(&work.factor.blocks(place)[place]),
            zero + 1.0,
        ));
    }
    out.push((determinant.ln() * 2.0).block());
    for c in 0..columns {
        whitened.extend((given..given + members).map(|place| work.solved.blocks(place)[c]));
    }
    let vector =
        |k: usize| if k < columns { &whitened[k * members..] } else { work.coefficients.blocks(k - columns) };
    for a in 0..columns + bundle.shape.knots {
        for b in 0..a + 1 {
            out.push(dot_lanes(zero, members, vector(a), vector(b)).block());
        }
    }
}

impl Solver for VecchiaSolver {
    fn name(&self) -> &'static str {
        Vecchia::NAME
    }

    fn cost(&self) -> f64 {
        self.plan.conditioning().cost(self.rows)
    }

    fn evaluate(&self, batch: Batch) -> QuadraticForms {
        let call = Call::new(self, batch);
        QuadraticForms::from_results(batch, call.each(|setting, sums| sums.forms(&call, setting)))
    }

    /// It gives no derivatives, which are only asked for in one input.
    fn condition(
        &self,
        batch: Batch,
        Request { targets, part, spread }: Request,
    ) -> Vec<Result<Conditional, Failure>> {
        if part.steps.is_some() {
            return (0..batch.count()).map(|_| Err(Failure::Unsupported)).collect();
        }
        let call = Call::new(self, batch);
        let kernel = part.terms.map(|marked| call.kernel.only(marked));
        let sets = match spread {
            Spread::Variances => self.plan.sets_to_predict(targets).into(),
            Spread::Draws(..) => vec![self.plan.sets_to_draw(targets)],
        };
        let targets = Targets { points: targets, kernel: kernel.as_ref() };
        call.given_knots(|setting, knots| {
            if let Spread::Draws(seeds, each) = spread {
                return call.draw(setting, &knots, &sets[0], targets, (seeds[setting], each));
            }
            let mut result = Conditional::zeros(call.data.columns.len(), targets.points.count(), 1);
            sets.iter().for_each(|sets| call.predict(setting, &knots, sets, targets, &mut result));
            result
        })
    }

    fn inverse(&self, batch: Batch) -> Option<Vec<Result<Conditional, Failure>>> {
        let call = Call::new(self, batch);
        (self.knots.count() == 0 || self.rows <= MOST_INVERTED)
            .then(|| call.given_knots(|setting, knots| call.inverse_at(setting, &knots)))
    }

    fn fills_threads(&self) -> bool {
        true
    }

    fn bytes_per_target(&self) -> usize {
        BYTES_PER_TARGET
    }

    fn draw_limit(&self) -> usize {
        targets_that_fit(BYTES_PER_TARGET)
    }
}
