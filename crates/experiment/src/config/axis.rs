//! One axis of a grid: of hyperparameters, of a field's nodes, or of points to predict at.

use gp_inference::model::Axis;
use grid_inference::GridAxis;
use toml::{Table, Value};

use super::entry::Entry;
use crate::Result;

/// Beyond this natural log, a value would overflow once squared and summed.
const LARGEST_LOG: f64 = 270.0;

pub(crate) fn read(entry: &Entry) -> Result<Axis> {
    let section = entry.section()?.allow(&["range", "log_range", "points"])?;
    let (key, range) = section
        .one_of(&["range", "log_range"])?
        .ok_or_else(|| section.fault("it needs `range` or `log_range`"))?;
    let (from, to) = range.range(|end| end.length().or_else(|_| end.position()))?;
    let is_log = key == "log_range";
    if is_log && from.abs().max(to.abs()) > LARGEST_LOG {
        return Err(range.expected(&format!("natural logs between -{LARGEST_LOG} and {LARGEST_LOG}")));
    }
    let points = section.require("points")?.count(2, u32::MAX as usize)?;
    Ok(Axis { steps: GridAxis { from, to, points }, is_log })
}

/// One axis or a list of them, with at most `most` nodes in all.
pub(crate) fn read_grid(entry: &Entry, most: usize) -> Result<Vec<Axis>> {
    let axes = entry.each(read)?;
    Axis::check_size(&axes, most).map_err(|problem| entry.fault(problem))?;
    Ok(axes)
}

/// The value that [`read`] reads back.
pub(crate) fn to_toml(Axis { steps, is_log }: Axis) -> Value {
    let range = (if is_log { "log_range" } else { "range" }, vec![steps.from, steps.to].into());
    let keys: [(&str, Value); 2] = [range, ("points", (steps.points as i64).into())];
    keys.into_iter().map(|(key, value)| (key.to_string(), value)).collect::<Table>().into()
}

/// The value that [`read_grid`] reads back.
pub(crate) fn grid_to_toml(axes: &[Axis]) -> Value {
    match axes {
        [only] => to_toml(*only),
        _ => Value::Array(axes.iter().copied().map(to_toml).collect()),
    }
}
