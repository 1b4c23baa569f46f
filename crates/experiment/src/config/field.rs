//! The `[field]` table.

use gp_posterior::MAX_FIELD_NODES;

use super::{Axis, Entry};
use crate::Result;

/// `auto` solves a field of up to this many nodes without MGVI: under a Gaussian likelihood, and under any other.
const MODEST: (usize, usize) = (2048, 512);

#[derive(Clone, Debug)]
pub(crate) struct FieldConfig {
    pub axes: Vec<Axis>,
    /// The standard deviation of the blur along each input.
    pub blur: Option<Vec<f64>>,
}

impl FieldConfig {
    pub fn read(entry: &Entry) -> Result<Self> {
        let section = entry.section()?.allow(&["grid", "blur"])?;
        let axes = Axis::read_grid(&section.require("grid")?, field_inference::MAX_NODES)?;
        let width = |entry: &Entry| {
            Some(entry.length()?).filter(|width| *width >= 0.0).ok_or_else(|| entry.expected("zero or more"))
        };
        let blur = |entry: &Entry| match entry.each(width)? {
            widths if widths.len() == 1 || widths.len() == axes.len() => {
                Ok(widths.into_iter().cycle().take(axes.len()).collect::<Vec<f64>>())
            }
            _ => Err(entry.expected("one number, or one for each input")),
        };
        let blur = section.read("blur", blur)?.filter(|widths| widths.iter().any(|&width| width > 0.0));
        Ok(Self { axes, blur })
    }

    fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.steps.points).product()
    }

    /// What only MGVI can do, with the key that asks for it.
    pub fn needs_mgvi(&self) -> Option<(&'static str, String)> {
        let size = || {
            (
                "field.grid",
                format!("its {} nodes are over the {MAX_FIELD_NODES} that are solved exactly", self.count()),
            )
        };
        let blur = self.blur.as_ref().map(|_| ("field.blur", "a blur is not solved exactly".into()));
        blur.or_else(|| (self.count() > MAX_FIELD_NODES).then(size))
    }

    pub fn prefers_mgvi(&self, is_gaussian: bool) -> bool {
        self.axes.len() <= field_inference::MAX_INPUTS
            && self.count() > if is_gaussian { MODEST.0 } else { MODEST.1 }
    }
}
