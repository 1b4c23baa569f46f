//! The Vecchia solver: any kernel in several inputs, in near-linear time, approximately.
//!
//! The density of the data is a product over small groups, each given only its nearest predecessors. Eight groups
//! are factorised side by side, so even a single setting fills the lanes and the threads.

mod batch;
mod inverse;
mod knots;
mod plan;
mod predict;
mod targets;
mod tree;

use std::sync::Arc;

use batch::{Batch, Targets, Workspace};
use kernels::{Kernel, Points};
use knots::{Knots, Sums};
use linalg_core::{Backend, Block, LogProduct, Vector, with_lanes};
use ndarray::{Array2, ArrayView2, Axis};
use plan::Sets;
pub use plan::{Conditioning, Geometry, Plan};
use rayon::prelude::*;

use crate::observations::Observations;
use crate::solver::{self, Conditional, Request, Solver, Spread};
use crate::{Model, packed};

/// Batches are computed this many at a time, and then summed in their own order.
const WAVE: usize = 256;
/// Without knots, this many settings share the work of collecting each batch's points.
const SHARING: usize = 32;
/// With knots, the inverse takes a few kilobytes for each row. More rows are predicted in its place, which is slower.
const MOST_INVERTED: usize = 120_000;

pub(crate) struct Vecchia {
    kernel: Kernel,
    backend: &'static dyn Backend,
    data: Arc<Observations>,
    plan: Arc<Plan>,
    knots: Points,
}

impl Vecchia {
    pub fn new(model: &Model, data: Arc<Observations>, plan: Arc<Plan>) -> Self {
        let geometry = plan.geometry();
        let rows: Vec<usize> = geometry.order[..plan.conditioning().knots]
            .iter()
            .map(|&point| geometry.row(point) as usize)
            .collect();
        Self {
            kernel: model.kernel.clone(),
            backend: model.backend,
            knots: data.x().select(&rows),
            data,
            plan,
        }
    }

    /// Runs `job` on every batch, and hands `gather` the results in order, each with its batch's indices.
    fn in_waves<'a, T: Send>(
        &self,
        sets: &'a Sets,
        targets: Option<Targets>,
        job: impl Fn(&Batch, &mut Workspace) -> T + Sync,
        mut gather: impl FnMut(Vec<(&'a [u32], T)>),
    ) {
        thread_local!(static WORKSPACE: std::cell::RefCell<Workspace> = Default::default());
        let run = |&indices: &&'a [u32]| {
            (
                indices,
                WORKSPACE.with_borrow_mut(|work| job(&Batch::new(self, sets.shape, indices, targets), work)),
            )
        };
        sets.batches().chunks(WAVE).for_each(|wave| gather(wave.par_iter().map(run).collect()));
    }

    fn sums(&self, settings: ArrayView2<f64>) -> Vec<Sums> {
        let (sets, columns) = (&self.plan.sets, self.data.columns.len());
        let length = 1 + packed::length(columns + sets.shape.knots);
        let terms = |batch: &Batch, work: &mut Workspace| {
            let mut blocks = Vec::with_capacity(settings.nrows() * length);
            for setting in settings.rows() {
                batch.factorise(solver::parts(setting), sets.shape.size(), work);
                if sets.shape.knots > 0 {
                    batch.whiten(work);
                }
                with_lanes!(zero => push_terms(zero, batch, columns, work, &mut blocks));
            }
            blocks
        };
        let mut sums: Vec<Sums> =
            settings.rows().into_iter().map(|_| Sums::new(self.knots.count(), columns)).collect();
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
    fn each<T: Send>(&self, settings: ArrayView2<f64>, finish: impl Fn(usize, Sums) -> T + Sync) -> Vec<T> {
        let at_once = if self.knots.count() > 0 { rayon::current_num_threads().min(8) } else { SHARING };
        let some = |(k, some): (usize, ArrayView2<f64>)| -> Vec<T> {
            self.sums(some)
                .into_par_iter()
                .enumerate()
                .map(|(row, sums)| finish(k * at_once + row, sums))
                .collect()
        };
        settings.axis_chunks_iter(Axis(0), at_once).enumerate().flat_map(some).collect()
    }

    /// What `job` makes of each setting, given the knots' posterior.
    fn given_knots(
        &self,
        settings: ArrayView2<f64>,
        job: impl Fn(usize, Knots) -> Option<Conditional> + Sync,
    ) -> Vec<Option<Conditional>> {
        let finish = |row: usize, sums: Sums| job(row, sums.knots(self, solver::parts(settings.row(row)).0)?);
        match self.knots.count() {
            0 => {
                (0..settings.nrows()).map(|row| finish(row, Sums::new(0, self.data.columns.len()))).collect()
            }
            _ => self.each(settings, finish),
        }
    }
}

/// The members' log determinant, then the packed Gram matrix of the whitened columns and the knots' coefficients.
#[inline(always)]
fn push_terms<V: Vector>(zero: V, batch: &Batch, columns: usize, work: &mut Workspace, out: &mut Vec<Block>) {
    let (given, members, mut determinant) = (batch.shape.given(), batch.shape.members, LogProduct::new(zero));
    let mut whitened = Vec::with_capacity(columns * members);
    for place in given..given + members {
        determinant.include(batch.if_present(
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
    for a in 0..columns + batch.shape.knots {
        for b in 0..a + 1 {
            out.push(crate::state_space::dot(zero, members, vector(a), vector(b)).block());
        }
    }
}

impl Solver for Vecchia {
    fn name(&self) -> &'static str {
        "vecchia"
    }

    fn cost(&self) -> f64 {
        self.plan.conditioning().cost(self.data.count())
    }

    fn evaluate(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let evaluations =
            self.each(settings, |row, sums| sums.evaluation(self, solver::parts(settings.row(row)).0));
        Array2::from_shape_fn((settings.nrows(), self.data.evaluation_length()), |(row, k)| {
            evaluations[row].as_ref().map_or(f64::NAN, |evaluation| evaluation[k])
        })
    }

    /// It gives no derivatives, which are only asked for in one input.
    fn condition(
        &self,
        settings: ArrayView2<f64>,
        Request { targets, part, spread }: Request,
    ) -> Vec<Option<Conditional>> {
        let kernel = part.terms.map(|marked| self.kernel.only(marked));
        let sets = match spread {
            Spread::Variances => self.plan.sets_to_predict(targets).into(),
            Spread::Draws(..) => vec![self.plan.sets_to_draw(targets)],
        };
        let targets = Targets { points: targets, kernel: kernel.as_ref() };
        let condition = |row: usize, knots: Knots| {
            let setting = part.steps.is_none().then(|| solver::parts(settings.row(row)))?;
            if let Spread::Draws(seeds, each) = spread {
                return Some(self.draw(setting, &knots, &sets[0], targets, (seeds[row], each)));
            }
            let mut result = Conditional::zeros(self.data.columns.len(), targets.points.count(), 1);
            sets.iter().for_each(|sets| self.predict(setting, &knots, sets, targets, &mut result));
            Some(result)
        };
        self.given_knots(settings, condition)
    }

    fn inverse(&self, settings: ArrayView2<f64>) -> Option<Vec<Option<Conditional>>> {
        let inverse =
            |row: usize, knots: Knots| Some(self.inverse_at(solver::parts(settings.row(row)), &knots));
        (self.knots.count() == 0 || self.data.count() <= MOST_INVERTED)
            .then(|| self.given_knots(settings, inverse))
    }

    fn bytes_per_target(&self) -> usize {
        1024
    }
}
