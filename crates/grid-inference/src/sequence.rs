//! Evenly spread points in the unit cube, with no seed.

use std::f64::consts::TAU;

use ndarray::Array2;

/// Each step toward the ratio cuts its error about threefold or more, so these reach full precision.
const ITERATIONS: usize = 40;

/// Roberts's additive sequence, whose steps are powers of a generalised golden ratio.
pub(crate) struct Sequence(Vec<f64>);

impl Sequence {
    pub fn new(dimension: usize) -> Self {
        let ratio = (0..ITERATIONS).fold(2.0f64, |x, _| (1.0 + x).powf(1.0 / (dimension as f64 + 1.0)));
        Self((1..=dimension).map(|k| ratio.powi(-(k as i32))).collect())
    }

    /// So many standard normal points, by the transform of Box and Muller.
    pub fn normals(count: usize, dimension: usize) -> Array2<f64> {
        let sequence = Self::new(2 * dimension);
        Array2::from_shape_fn((count, dimension), |(index, axis)| {
            let length = (-2.0 * (1.0 - sequence.at(index, 2 * axis)).ln()).sqrt();
            length * (TAU * sequence.at(index, 2 * axis + 1)).cos()
        })
    }

    /// One coordinate of the point with this index, in [0, 1).
    pub fn at(&self, index: usize, axis: usize) -> f64 {
        let position = 0.5 + self.0[axis] * index as f64;
        position - (position as u64) as f64
    }
}
