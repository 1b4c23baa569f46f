//! Evaluated nodes of a regular lattice, and the posterior that they give. Both kinds of grid end here.

use ndarray::{Array2, Axis, concatenate};

use crate::sequence::Sequence;
use crate::{Posterior, Score, Weighted, basins};

/// Marks a neighbour that was not evaluated.
pub(crate) const ABSENT: u32 = u32::MAX;
/// Enough samples to place a quantile within about 0.02 standard deviations.
const SAMPLES: f64 = 6000.0;
/// A drop to a neighbour is cut to this, so that a cliff does not bend the interpolation.
const STEEPEST: f64 = 7.0;

pub(crate) struct Lattice {
    /// The step along each axis, as columns.
    pub steps: Array2<f64>,
    pub points: Array2<f64>,
    pub scores: Vec<Score>,
    /// For each node and axis, the nodes before and after it.
    pub neighbours: Vec<[u32; 2]>,
    /// Whether the region of integration ends at the outer nodes, and not half a step beyond them.
    pub bounded: bool,
}

pub(crate) fn sample_count(share: f64) -> usize {
    (SAMPLES * share.sqrt()) as usize + 200
}

impl Lattice {
    pub fn around(&self, node: usize) -> &[[u32; 2]] {
        let dimension = self.steps.ncols();
        &self.neighbours[node * dimension..][..dimension]
    }

    /// The log of each node's share of the integral, by the trapezoid rule.
    pub fn log_masses(&self) -> impl Iterator<Item = f64> + Clone {
        let log_volume: f64 = self.steps.diag().iter().map(|step| step.abs().ln()).sum();
        self.scores.iter().enumerate().map(move |(node, score)| {
            let edges =
                self.around(node).iter().filter(|pair| self.bounded && pair.contains(&ABSENT)).count();
            score.log_density + log_volume - edges as f64 * std::f64::consts::LN_2
        })
    }

    /// The change in log density to the nodes before and after. A missing one continues the other's slope.
    pub fn changes(&self, node: usize, axis: usize) -> [f64; 2] {
        let change = |other: u32| {
            let score = self.scores.get(other as usize)?;
            Some((score.log_density - self.scores[node].log_density).clamp(-STEEPEST, STEEPEST))
        };
        match self.around(node)[axis].map(change) {
            [Some(before), Some(after)] => [before, after],
            [Some(before), None] => [before, -before],
            [None, Some(after)] => [-after, after],
            [None, None] => [0.0, 0.0],
        }
    }

    /// Moves `point` from a node to a place in its cell, and returns the interpolated density ratio.
    fn scatter(&self, node: usize, unit: impl Fn(usize) -> f64, point: &mut [f64]) -> f64 {
        let mut log_ratio = 0.0;
        for (axis, pair) in self.around(node).iter().enumerate() {
            let offset = match (unit(axis) - 0.5, pair) {
                (offset, [ABSENT, _]) if self.bounded => offset.abs(),
                (offset, [_, ABSENT]) if self.bounded => -offset.abs(),
                (offset, _) => offset,
            };
            let [before, after] = self.changes(node, axis);
            log_ratio += 0.5 * offset * (after - before + offset * (after + before));
            point.iter_mut().enumerate().for_each(|(k, x)| *x += offset * self.steps[(k, axis)]);
        }
        log_ratio.exp()
    }
}

/// The posterior on lattices that cover separate regions.
pub(crate) fn posterior(method: &'static str, lattices: &[Lattice], share: f64) -> Option<Posterior> {
    let points: Vec<_> = lattices.iter().map(|lattice| lattice.points.view()).collect();
    let scores = lattices.iter().flat_map(|lattice| lattice.scores.iter().copied()).collect();
    let log_masses: Vec<f64> = lattices.iter().flat_map(Lattice::log_masses).collect();
    let mut top_of = Vec::new();
    for lattice in lattices {
        let first = top_of.len();
        top_of.extend(basins::tops(lattice).into_iter().map(|top| first + top));
    }
    let mut posterior =
        Posterior::new(method, concatenate(Axis(0), &points).ok()?, scores, &log_masses, &top_of)?;
    posterior.samples = samples(lattices, &posterior.nodes, sample_count(share));
    Some(posterior)
}

/// Spreads samples over the cells, so that quantiles do not snap to nodes. The tails get more than their share.
fn samples(lattices: &[Lattice], nodes: &Weighted, count: usize) -> Weighted {
    let dimension = nodes.points.ncols();
    let sequence = Sequence::new(dimension);
    let (mut points, mut weights) = (Vec::with_capacity(count * dimension), Vec::with_capacity(count));
    let cells =
        lattices.iter().flat_map(|lattice| (0..lattice.scores.len()).map(move |node| (lattice, node)));
    let mut due = 0.5;
    let total: f64 = nodes.weights.iter().map(|weight| weight.sqrt()).sum();
    for ((lattice, node), weight) in cells.zip(&nodes.weights) {
        let expected = weight.sqrt() / total * count as f64;
        due += expected;
        let each = weight / if expected > 1.0 { due.floor() } else { expected };
        while due >= 1.0 {
            due -= 1.0;
            let index = weights.len();
            points.extend(lattice.points.row(node));
            weights.push(
                each * lattice.scatter(
                    node,
                    |axis| sequence.at(index, axis),
                    &mut points[index * dimension..],
                ),
            );
        }
    }
    Weighted::new(Array2::from_shape_vec((weights.len(), dimension), points).expect("a row each"), weights)
}
