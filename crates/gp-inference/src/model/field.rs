//! A function that lives on a grid.

use field_inference::MAX_NODES;

use super::axis::Axis;
use crate::{Error, Result};

/// The nodes of a regular grid, between which the function is interpolated.
#[derive(Clone, Debug)]
pub struct Field {
    /// One axis for each input.
    pub axes: Vec<Axis>,
    /// The standard deviation, along each input, of a Gaussian blur through which the data see it.
    pub blur: Option<Vec<f64>>,
}

impl Field {
    pub(crate) fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.steps.points).product()
    }

    pub(super) fn check(&self, log_x: bool) -> Result<()> {
        self.axes.iter().try_for_each(|axis| axis.check("field.grid"))?;
        Axis::check_size(&self.axes, MAX_NODES).map_err(|problem| Error::at("field.grid", problem))?;
        if self.axes.iter().any(|axis| axis.is_log != log_x) {
            let problem =
                "a field's nodes are evenly spaced, so give a `range`, or a `log_range` under `data.log_x`";
            return Err(Error::at("field.grid", problem));
        }
        let is_sound = |widths: &Vec<f64>| {
            widths.len() == self.axes.len() && widths.iter().all(|width| (0.0..f64::INFINITY).contains(width))
        };
        if self.blur.iter().all(is_sound) {
            Ok(())
        } else {
            Err(Error::at("field.blur", "it needs a width of zero or more for each input"))
        }
    }
}
