//! A grid that the user lays out.

use ndarray::{Array1, Array2, Axis};

use crate::lattice::{ABSENT, Lattice};
use crate::{Context, Integrator, LogDensity, Posterior, quadrature};

/// Evenly spaced values of one coordinate, ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridAxis {
    /// The first value.
    pub from: f64,
    /// The last value.
    pub to: f64,
    /// How many there are: at least two.
    pub points: usize,
}

impl GridAxis {
    /// The distance between values.
    pub fn step(&self) -> f64 {
        (self.to - self.from) / (self.points - 1) as f64
    }

    /// The value with this index.
    pub fn at(&self, index: usize) -> f64 {
        if index + 1 == self.points { self.to } else { self.from + index as f64 * self.step() }
    }
}

/// An estimate of the mass beyond one end of an axis.
#[derive(Clone, Copy, Debug)]
pub struct EdgeLoss {
    /// Whether it is the axis's last end.
    pub upper: bool,
    /// The mass beyond, as a fraction of the whole, if the marginal keeps its slope.
    pub fraction: f64,
}

/// Every combination of its axes, with the last changing fastest.
#[derive(Clone, Debug)]
pub struct FixedGrid(pub Vec<GridAxis>);

/// Points evaluated in one batch: enough to fill the threads, and few enough to show progress.
const BATCH: usize = 8192;

impl FixedGrid {
    fn stride(&self, axis: usize) -> usize {
        self.0[axis + 1..].iter().map(|axis| axis.points).product()
    }

    fn index(&self, node: usize, axis: usize) -> usize {
        node / self.stride(axis) % self.0[axis].points
    }

    /// The marginal density at each value of an axis, from a posterior on this grid.
    pub fn marginal(&self, posterior: &Posterior, axis: usize) -> Vec<f64> {
        let GridAxis { points, .. } = self.0[axis];
        let mut density = vec![0.0; points];
        for (node, weight) in posterior.nodes.weights.iter().enumerate() {
            density[self.index(node, axis)] += weight / self.0[axis].step();
        }
        // The trapezoid rule gave the ends half a cell.
        density[0] *= 2.0;
        density[points - 1] *= 2.0;
        density
    }

    /// What lies beyond the two ends of an axis.
    pub fn edge_losses(&self, posterior: &Posterior, axis: usize) -> [EdgeLoss; 2] {
        let density = self.marginal(posterior, axis);
        let last = density.len() - 1;
        [(false, density[0], density[1]), (true, density[last], density[last - 1])].map(
            |(upper, edge, inner)| {
                // A flat or rising marginal is taken to go on for as long again as the axis.
                let cells = (inner / edge).ln().max(1.0 / last as f64).recip();
                let beyond = edge * self.0[axis].step() * cells;
                EdgeLoss { upper, fraction: beyond / (1.0 + beyond) }
            },
        )
    }
}

impl Integrator for FixedGrid {
    fn name(&self) -> &'static str {
        "grid"
    }

    fn needs_peaks(&self) -> bool {
        false
    }

    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior> {
        let dimension = self.0.len();
        let count = self.0.iter().map(|axis| axis.points).product();
        let points =
            Array2::from_shape_fn((count, dimension), |(node, axis)| self.0[axis].at(self.index(node, axis)));
        let scores =
            points.axis_chunks_iter(Axis(0), BATCH).flat_map(|batch| density.evaluate(batch)).collect();
        let around = |node: usize, axis: usize| {
            let index = self.index(node, axis);
            let stride = self.stride(axis);
            let before = if index > 0 { (node - stride) as u32 } else { ABSENT };
            [before, if index + 1 < self.0[axis].points { (node + stride) as u32 } else { ABSENT }]
        };
        let neighbours = (0..count * dimension).map(|at| around(at / dimension, at % dimension)).collect();
        let steps = Array2::from_diag(&self.0.iter().map(GridAxis::step).collect::<Array1<f64>>());
        quadrature::posterior(
            self.name(),
            &[Lattice { steps, points, scores, neighbours, bounded: true }],
            context.share,
        )
    }
}
