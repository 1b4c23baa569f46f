//! One axis of a grid: of hyperparameters, of a field's nodes, or of points to predict at.

use grid_inference::GridAxis;
use ndarray::Array2;

use crate::{Error, Result};

/// Evenly spaced values, or values with evenly spaced logs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    /// The first, the last and their number.
    pub steps: GridAxis,
    /// Whether `steps` are natural logs of the values.
    pub is_log: bool,
}

impl Axis {
    /// This many evenly spaced values, ends included.
    pub fn linear(from: f64, to: f64, points: usize) -> Self {
        Self { steps: GridAxis { from, to, points }, is_log: false }
    }

    /// The value at a place on its steps.
    pub fn value(&self, coordinate: f64) -> f64 {
        if self.is_log { coordinate.exp() } else { coordinate }
    }

    /// Every node of a grid, a row each, with the last axis changing fastest.
    pub fn nodes(axes: &[Self]) -> Array2<f64> {
        let count = |axes: &[Self]| axes.iter().map(|axis| axis.steps.points).product::<usize>();
        Array2::from_shape_fn((count(axes), axes.len()), |(node, k)| {
            axes[k].value(axes[k].steps.at(node / count(&axes[k + 1..]) % axes[k].steps.points))
        })
    }

    /// What is wrong with the size of a grid that may have `most` nodes.
    pub fn check_size<'a>(
        axes: impl IntoIterator<Item = &'a Self>,
        most: usize,
    ) -> std::result::Result<(), String> {
        let count: f64 = axes.into_iter().map(|axis| axis.steps.points as f64).product();
        if count > most as f64 {
            return Err(format!("the grid has {count} points, and the limit that memory sets is {most}"));
        }
        Ok(())
    }

    pub(crate) fn check(&self, key: &str) -> Result<()> {
        let GridAxis { from, to, points } = self.steps;
        if points >= 2 && from < to && (to - from).is_finite() {
            Ok(())
        } else {
            Err(Error::at(key, "an axis needs two or more points, from a low end to a high one"))
        }
    }
}
