//! Evaluated nodes of a regular lattice.

use ndarray::Array2;

use crate::Score;

/// Marks a neighbour that was not evaluated.
pub(crate) const ABSENT: u32 = u32::MAX;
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
    pub fn jitter(&self, node: usize, unit: impl Fn(usize) -> f64, point: &mut [f64]) -> f64 {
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
