//! A function that lives on the nodes of a regular grid and is interpolated linearly between them.

use kernels::Points;

use crate::sparse::SparseRows;

/// The most nodes of a field that is solved exactly. Its covariance is dense.
pub const MAX_FIELD_NODES: usize = 10_000;

/// Evenly spaced nodes along one input, ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldAxis {
    /// The first node.
    pub from: f64,
    /// The last node, above the first.
    pub to: f64,
    /// How many there are: at least two.
    pub points: usize,
}

impl FieldAxis {
    /// The distance between two nodes.
    pub fn step(&self) -> f64 {
        (self.to - self.from) / (self.points - 1) as f64
    }
}

/// One axis for each input, measured from the dataset's origin. The last changes fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Field(pub Vec<FieldAxis>);

impl Field {
    /// The number of nodes.
    pub fn count(&self) -> usize {
        self.0.iter().fold(1, |count, axis| count.saturating_mul(axis.points))
    }

    fn stride(&self, input: usize) -> usize {
        self.0[input + 1..].iter().map(|axis| axis.points).product()
    }

    /// Every node.
    pub fn nodes(&self) -> Points {
        Points::from_fn(self.count(), self.0.len(), |node, input| {
            let FieldAxis { from, to, points } = self.0[input];
            let index = node / self.stride(input) % points;
            if index + 1 == points { to } else { from + (to - from) * index as f64 / (points - 1) as f64 }
        })
    }

    /// The weights that interpolate each point from the corners of its cell, in ascending order of node.
    /// With `is_slope`, they give the derivative along the first input.
    pub fn weights(&self, points: &Points, is_slope: bool) -> SparseRows {
        let inputs = self.0.len();
        let mut rows = SparseRows::new(1 << inputs);
        for point in 0..points.count() {
            rows.push((0..1usize << inputs).map(|corner| {
                self.0.iter().enumerate().fold((0, 1.0), |(node, weight), (input, axis)| {
                    let cells = (axis.points - 1) as f64;
                    let place = ((points.along(input)[point] - axis.from) / (axis.to - axis.from) * cells)
                        .clamp(0.0, cells);
                    let cell = (place as usize).min(axis.points - 2);
                    let upper = corner >> (inputs - 1 - input) & 1;
                    let fraction = place - cell as f64;
                    let share = match (is_slope && input == 0, upper) {
                        (true, _) => (2.0 * upper as f64 - 1.0) * cells / (axis.to - axis.from),
                        (false, 1) => fraction,
                        (false, _) => 1.0 - fraction,
                    };
                    (node + (cell + upper) * self.stride(input), weight * share)
                })
            }));
        }
        rows
    }
}
