//! Which rows can be fitted, and which are errors.

use kernels::MAX_INPUTS;

use super::{Columns, Locate};
use crate::config::View;
use crate::{Error, Result};

/// Values beyond this, or spreads below its inverse, would overflow once squared and summed.
pub(super) const LARGEST: f64 = 1e100;

/// Whether each row has every value.
pub(super) fn complete_rows(columns: &Columns, view: &View, name: &str, locate: Locate) -> Result<Vec<bool>> {
    let (rows, inputs) = (columns.y.values.len(), columns.x.len());
    if !(1..=MAX_INPUTS).contains(&inputs) {
        return Err(Error::Input(format!(
            "{name}: there are {inputs} inputs, and a fit takes 1 to {MAX_INPUTS}"
        )));
    }
    if let Some(other) = columns.all().find(|series| series.values.len() != rows) {
        let (y, length) = (&columns.y.name, other.values.len());
        return Err(Error::Input(format!("`{}` has {length} values, and `{y}` has {rows}", other.name)));
    }
    if let Some(dates) = columns.x.iter().find(|input| input.is_date && view.log_x) {
        return Err(Error::Input(format!("`data.log_x`: `{}` holds dates, which have no log", dates.name)));
    }
    let mut keep = vec![true; rows];
    for series in columns.all() {
        keep.iter_mut().zip(&series.values).for_each(|(kept, value)| *kept &= !value.is_nan());
    }
    for (column, series) in columns.all().enumerate() {
        let is_error_bar = column == inputs + 1 && columns.err.is_some();
        let is_logged = column < inputs && view.log_x || column == inputs && view.log_y;
        let least = if is_logged {
            f64::MIN_POSITIVE
        } else if is_error_bar {
            0.0
        } else {
            -LARGEST
        };
        let is_bad = |(value, kept): (&f64, &bool)| *kept && !(least..=LARGEST).contains(value);
        if let Some(row) = series.values.iter().zip(&keep).position(is_bad) {
            let problem = match series.values[row] {
                value if value.abs() > LARGEST => format!("{value:e} is beyond the limit of 1e100"),
                value if is_logged => format!(
                    "{value} has no log, and `data.log_{}` is set",
                    if column < inputs { "x" } else { "y" }
                ),
                value => format!("the error bar {value} is negative"),
            };
            return Err(locate(row, column, &problem));
        }
    }
    Ok(keep)
}

pub(super) fn enough_rows(name: &str, fitted: usize, excluded: usize, missing: usize) -> Result<()> {
    let note =
        |count: usize, what: &str| if count > 0 { format!(" ({count} more {what})") } else { String::new() };
    let (found, notes) = (
        ["there are no rows", "there is only one row"].get(fitted),
        note(excluded, "excluded") + &note(missing, "with a missing value"),
    );
    found.map_or(Ok(()), |found| {
        Err(Error::Input(format!("{name}: {found} to fit{notes}. A fit needs at least two")))
    })
}
