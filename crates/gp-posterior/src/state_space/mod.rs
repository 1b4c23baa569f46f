//! The state-space solver: exact and linear in time for one input, with eight settings in each filter.

mod filter;
mod leave_out;
mod smoother;
mod update;

use std::sync::Arc;

use kernels::StateSpace;
use linalg_core::{Block, LANES};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::observations::Observations;
use crate::solver::{self, Conditional, Request, Solver};
use filter::Filter;
use smoother::Smoother;
pub(crate) use update::dot;
use update::{Belief, belief_length};

/// The most states. The work for each point grows as their cube.
pub(crate) const MAX_STATES: usize = 64;
/// Batches take turns once the links of one would take more bytes than this.
const LARGE_LINKS: usize = 16 << 20;

pub(crate) struct Kalman {
    form: StateSpace,
    data: Arc<Observations>,
}

impl Kalman {
    pub fn new(form: StateSpace, data: Arc<Observations>) -> Self {
        Self { form, data }
    }

    fn evaluate_lanes(&self, settings: ArrayView2<f64>, out: &mut [f64]) {
        let (size, width) = (self.form.size(), self.data.columns.len());
        let mut filter = Filter::new(&self.form, &self.data, settings, width);
        let mut belief = vec![Block::default(); belief_length(size, width)];
        filter.start(&mut belief);
        filter.run(&mut belief, 0.0, 0..self.data.count(), None);
        let gram = &*Belief::new(size, width, &mut belief).gram;
        for (lane, evaluation) in out.chunks_mut(self.data.evaluation_length()).enumerate() {
            let values = [&filter.log_determinant].into_iter().chain(gram);
            evaluation.iter_mut().zip(values).for_each(|(to, from)| *to = from.0[lane]);
        }
    }
}

impl Solver for Kalman {
    fn name(&self) -> &'static str {
        "state-space"
    }

    fn cost(&self) -> f64 {
        let products: usize =
            self.form.terms().iter().map(|states| states.len().pow(2) * self.form.size()).sum();
        self.data.count() as f64 * (1.0 + 0.1 * products as f64)
    }

    fn bytes_per_target(&self) -> usize {
        belief_length(self.form.size(), self.form.size() + self.data.columns.len()) * size_of::<Block>()
    }

    fn evaluate(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let length = self.data.evaluation_length();
        let mut out = vec![0.0; settings.nrows() * length];
        let batches = out.par_chunks_mut(LANES * length).enumerate();
        batches.with_min_len(solver::jobs_per_task(LANES as f64 * self.cost())).for_each(|(batch, out)| {
            self.evaluate_lanes(
                settings.slice_axis(Axis(0), (batch * LANES..batch * LANES + out.len() / length).into()),
                out,
            );
        });
        Array2::from_shape_vec((settings.nrows(), length), out).expect("a row for each setting")
    }

    fn inverse(&self, settings: ArrayView2<f64>) -> Option<Vec<Option<Conditional>>> {
        let batches: Vec<ArrayView2<f64>> = settings.axis_chunks_iter(Axis(0), LANES).collect();
        Some(
            batches
                .into_par_iter()
                .flat_map_iter(|batch| leave_out::inverse(&self.form, &self.data, batch))
                .map(Some)
                .collect(),
        )
    }

    fn condition(
        &self,
        settings: ArrayView2<f64>,
        Request { targets, part, spread }: Request,
    ) -> Vec<Option<Conditional>> {
        let targets = solver::ascending(targets);
        let batches: Vec<ArrayView2<f64>> = settings.axis_chunks_iter(Axis(0), LANES).collect();
        let per_task = if self.bytes_per_target() * targets.len() > LARGE_LINKS { usize::MAX } else { 1 };
        let condition = |(batch, settings): (usize, ArrayView2<f64>)| {
            let rows = batch * LANES..batch * LANES + settings.nrows();
            let step = part.steps.and_then(|steps| steps[rows.clone()].iter().copied().reduce(f64::min));
            Smoother::new(&self.form, &self.data, settings.view(), part.terms, step).condition(
                &targets,
                &mut spread.normals(rows),
                spread.each(),
            )
        };
        batches
            .into_par_iter()
            .enumerate()
            .with_min_len(per_task)
            .flat_map_iter(condition)
            .map(Some)
            .collect()
    }
}
