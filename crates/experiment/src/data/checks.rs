//! Which rows can be fitted, and which are errors.

use kernels::MAX_INPUTS;

use super::{Columns, Locate};
use crate::{Config, Error, Result};

/// Values beyond this, or spreads below its inverse, would overflow once squared and summed.
pub(super) const LARGEST: f64 = 1e100;

/// Whether each row has every value.
pub(super) fn complete_rows(
    columns: &Columns,
    config: &Config,
    name: &str,
    locate: Locate,
) -> Result<Vec<bool>> {
    let (rows, inputs, view) = (columns.y.values.len(), columns.x.len(), &config.view);
    if !(1..=MAX_INPUTS).contains(&inputs) {
        return Err(Error::Input(format!(
            "{name}: there are {inputs} inputs, and a fit takes 1 to {MAX_INPUTS}"
        )));
    }
    if let Some(other) = columns.all().find(|series| series.values.len() != rows) {
        let (y, length) = (&columns.y.name, other.values.len());
        return Err(Error::Input(format!("`{}` has {length} values, and `{y}` has {rows}", other.name)));
    }
    if let Some(dates) = columns.x.iter().find(|input| input.is_date() && view.log_x) {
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
    if config.likelihood.family.is_discrete() {
        check_counts(columns, config, &mut keep, locate)?;
    }
    Ok(keep)
}

/// A row with no exposure or no trials says nothing, and is left out like a missing one.
fn check_counts(columns: &Columns, config: &Config, keep: &mut [bool], locate: Locate) -> Result<()> {
    let (family, sizes) = (config.likelihood.family, super::sizes(columns, config));
    if columns.err.is_some() {
        return Err(config
            .source
            .fault("likelihood.type", format!("the {} likelihood takes no error bars", family.name())));
    }
    for (row, kept) in keep.iter_mut().enumerate().filter(|(_, kept)| **kept) {
        let size = sizes.map_or(1.0, |sizes| sizes[row]);
        let of_size = family.check_size(size).map(|problem| (columns.all().count() - 1, problem));
        if let Some((column, problem)) =
            of_size.or_else(|| Some((columns.x.len(), family.check_value(columns.y.values[row], size)?)))
        {
            return Err(locate(row, column, &problem));
        }
        *kept = size > 0.0;
    }
    Ok(())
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
