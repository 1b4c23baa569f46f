//! One axis of a grid: of hyperparameters, of a field's nodes, or of points to predict at.

use grid_inference::GridAxis;
use ndarray::Array2;

use super::Entry;
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Axis {
    pub steps: GridAxis,
    /// Whether `steps` are natural logs of the values.
    pub is_log: bool,
}

impl Axis {
    pub fn linear(from: f64, to: f64, points: usize) -> Self {
        Self { steps: GridAxis { from, to, points }, is_log: false }
    }

    pub fn read(entry: &Entry) -> Result<Self> {
        let section = entry.section()?.allow(&["range", "log_range", "points"])?;
        let (key, range) = section
            .one_of(&["range", "log_range"])?
            .ok_or_else(|| section.fault("it needs `range` or `log_range`"))?;
        let ((from, to), is_log) =
            (range.range(|end| end.length().or_else(|_| end.position()))?, key == "log_range");
        if is_log && from.abs().max(to.abs()) > 270.0 {
            return Err(range.expected("natural logs between -270 and 270"));
        }
        let points = section.require("points")?.count(2, u32::MAX as usize)?;
        Ok(Self { steps: GridAxis { from, to, points }, is_log })
    }

    /// One axis or a list of them, with at most `most` nodes in all.
    pub fn read_grid(entry: &Entry, most: usize) -> Result<Vec<Self>> {
        let axes = entry.each(Self::read)?;
        check_size(&axes, most).map_err(|problem| entry.fault(problem))?;
        Ok(axes)
    }

    /// The value that [`Axis::read`] reads back.
    pub fn to_toml(self) -> toml::Value {
        let range =
            (if self.is_log { "log_range" } else { "range" }, vec![self.steps.from, self.steps.to].into());
        let keys: [(&str, toml::Value); 2] = [range, ("points", (self.steps.points as i64).into())];
        keys.into_iter().map(|(key, value)| (key.to_string(), value)).collect::<toml::Table>().into()
    }

    pub fn value(&self, coordinate: f64) -> f64 {
        if self.is_log { coordinate.exp() } else { coordinate }
    }
}

pub(crate) fn check_size<'a>(
    axes: impl IntoIterator<Item = &'a Axis>,
    most: usize,
) -> std::result::Result<(), String> {
    let count: f64 = axes.into_iter().map(|axis| axis.steps.points as f64).product();
    if count > most as f64 {
        return Err(format!("the grid has {count} points, and the limit that memory sets is {most}"));
    }
    Ok(())
}

/// Every node, a row each, with the last axis changing fastest.
pub(crate) fn nodes(axes: &[Axis]) -> Array2<f64> {
    let count = |axes: &[Axis]| axes.iter().map(|axis| axis.steps.points).product::<usize>();
    Array2::from_shape_fn((count(axes), axes.len()), |(node, k)| {
        axes[k].value(axes[k].steps.at(node / count(&axes[k + 1..]) % axes[k].steps.points))
    })
}
