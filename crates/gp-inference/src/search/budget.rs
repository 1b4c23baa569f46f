//! How much work one kernel's inference may take.
//!
//! It is counted from each solver's estimate of its cost and never from the clock, so that results repeat.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Method;
use crate::candidates::candidate_count;
use crate::problem::Problem;

/// The estimated nanoseconds of likelihoods that a kernel may take, within the two limits below.
const NANOSECONDS: f64 = 1e10;
/// Cheap likelihoods cost more in bookkeeping than in solving.
const MOST_LIKELIHOODS: f64 = 500_000.0;
/// However slow they are. A fit that goes well takes about a fifth of its least budget.
const FEWEST_LIKELIHOODS: f64 = 2000.0;
/// What each pair of free hyperparameters adds to that, since curvatures are measured pair by pair.
const LIKELIHOODS_A_PAIR: f64 = 300.0;
/// A sampler that was asked for by name is wanted for its accuracy, and gets this many times as much.
const NAMED_METHOD: f64 = 10.0;
/// Shares are counted in whole numbers of this, whose sum does not depend on the order of threads.
const GRAIN: f64 = 1e-12;

pub(crate) struct Budget {
    multiple: f64,
    fewest: f64,
    /// The settings of a fixed grid, which are evaluated whatever they cost.
    stated: f64,
    /// How many kernels have such a budget.
    kernels: usize,
    spent: AtomicU64,
}

impl Budget {
    pub fn new(problem: &Problem, free: usize) -> Self {
        let inference = &problem.inference;
        let stated = match &inference.method {
            Method::Grid(axes) => axes.iter().map(|(_, axis)| axis.steps.points as f64).product(),
            _ => 0.0,
        };
        let is_named =
            matches!(&inference.method, Method::Integrator(integrator) if !integrator.is_automatic());
        Self {
            multiple: inference.budget * if is_named { NAMED_METHOD } else { 1.0 },
            fewest: FEWEST_LIKELIHOODS + LIKELIHOODS_A_PAIR * (free * free) as f64,
            stated,
            kernels: candidate_count(&problem.model.kernel),
            spent: AtomicU64::new(0),
        }
    }

    /// How many likelihoods of this cost the whole of it buys.
    fn likelihoods(&self, cost: f64) -> f64 {
        self.stated + self.multiple * (NANOSECONDS / cost).min(MOST_LIKELIHOODS).max(self.fewest)
    }

    /// Counts likelihoods of this cost, and returns their share of all kernels' budgets.
    pub fn spend(&self, count: f64, cost: f64) -> f64 {
        let share = count / self.likelihoods(cost);
        self.spent.fetch_add((count * (self.likelihoods(cost) * GRAIN).recip().ceil()) as u64, Relaxed);
        share / self.kernels as f64
    }

    /// How many more likelihoods of this cost it buys.
    pub fn left(&self, cost: f64) -> usize {
        let share_left = (1.0 - self.spent.load(Relaxed) as f64 * GRAIN).max(0.0);
        (share_left * self.likelihoods(cost)) as usize
    }
}
