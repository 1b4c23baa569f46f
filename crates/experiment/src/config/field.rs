//! The `[field]` table.

use gp_inference::MAX_NODES;
use gp_inference::model::Field;

use super::axis;
use super::entry::Entry;
use crate::Result;

pub(super) fn read(entry: &Entry) -> Result<Field> {
    let section = entry.section()?.allow(&["grid", "blur"])?;
    let axes = axis::read_grid(&section.require("grid")?, MAX_NODES)?;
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
    Ok(Field { axes, blur })
}
