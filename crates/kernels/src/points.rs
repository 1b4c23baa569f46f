//! Locations, laid out for vector loops.

use linalg_core::Matrix;
use ndarray::ArrayView2;

/// Points in the space of inputs, measured from the data's smallest coordinates.
#[derive(Clone, Debug)]
pub struct Points(pub(crate) Matrix);

impl Points {
    /// Takes a row for each point and a column for each input.
    pub fn new(coordinates: ArrayView2<f64>) -> Self {
        Self(coordinates.into())
    }

    /// Points along a single input.
    pub fn line(coordinates: &[f64]) -> Self {
        Self::new(ndarray::aview1(coordinates).insert_axis(ndarray::Axis(1)))
    }

    /// Builds `count` points from each one's coordinate along each input.
    pub fn from_fn(count: usize, inputs: usize, coordinate: impl Fn(usize, usize) -> f64) -> Self {
        let mut matrix = Matrix::zeros(count, inputs);
        for input in 0..inputs {
            matrix.column_mut(input).iter_mut().enumerate().for_each(|(i, x)| *x = coordinate(i, input));
        }
        Self(matrix)
    }

    /// The number of points.
    pub fn count(&self) -> usize {
        self.0.rows()
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.0.columns()
    }

    /// Every point's coordinate along one input.
    pub fn along(&self, input: usize) -> &[f64] {
        self.0.column(input)
    }

    /// The same, to be changed.
    pub fn along_mut(&mut self, input: usize) -> &mut [f64] {
        self.0.column_mut(input)
    }

    /// The points moved along the first input.
    #[must_use]
    pub fn shifted(&self, by: f64) -> Self {
        Self::from_fn(self.count(), self.inputs(), |i, input| {
            self.0[(i, input)] + if input == 0 { by } else { 0.0 }
        })
    }

    /// The points at these indices.
    pub fn select(&self, indices: &[usize]) -> Self {
        Self::from_fn(indices.len(), self.inputs(), |i, input| self.0[(indices[i], input)])
    }
}
