//! Vectors over the rows whose quadratic forms add up to an estimate of a trace.
//!
//! Each row has a random sign in one probe and is zero in the others. The error comes from pairs of rows in the same
//! probe, so neighbours go into different ones (Tang and Saad 2012). No kernel enters, so rivals get the same probes.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::problem::Problem;

pub(crate) struct Probes {
    /// The rows, with neighbours together. The probes take them in turn.
    order: Vec<usize>,
    signs: Vec<bool>,
    count: usize,
}

impl Probes {
    pub fn new(problem: &Problem, count: usize) -> Self {
        let mut order: Vec<usize> = (0..problem.observed.y.len()).collect();
        arrange(&mut order, &places(problem), count);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(problem.seed);
        let signs = order.iter().map(|_| rng.random()).collect();
        Self { order, signs, count }
    }

    pub fn get(&self, probe: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.order.len()];
        for &row in self.order.iter().skip(probe).step_by(self.count) {
            values[row] = if self.signs[row] { 1.0 } else { -1.0 };
        }
        values
    }
}

/// Along each input, the centre of the nodes that each row sees. A poor guess costs precision, but adds no bias.
fn places(problem: &Problem) -> Vec<Vec<f64>> {
    let nodes = problem.field.nodes();
    let totals = problem.response.apply(&vec![1.0; nodes.count()]);
    let along = |(input, axis): (usize, &gp_posterior::FieldAxis)| {
        let moments = problem.response.apply(nodes.along(input));
        let place =
            |(moment, total): (&f64, &f64)| if *total == 0.0 { 0.0 } else { moment / total / axis.step() };
        moments.iter().zip(&totals).map(place).collect()
    };
    problem.field.0.iter().enumerate().map(along).collect()
}

/// Sorts rows as the leaves of a k-d tree, so that each run of `run` rows is a compact cell.
fn arrange(rows: &mut [usize], places: &[Vec<f64>], run: usize) {
    if rows.len() < 2 {
        return;
    }
    let extent = |along: &[f64]| {
        let values = rows.iter().map(|&row| along[row]);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    };
    let widest = places.iter().max_by(|a, b| extent(a).total_cmp(&extent(b))).expect("at least one input");
    let middle = if rows.len() > run { (rows.len() / 2).next_multiple_of(run) } else { rows.len() / 2 };
    rows.select_nth_unstable_by(middle, |&a, &b| widest[a].total_cmp(&widest[b]).then(a.cmp(&b)));
    let (low, high) = rows.split_at_mut(middle);
    arrange(low, places, run);
    arrange(high, places, run);
}
