//! Which rows can be fitted, and which are errors.

use kernels::MAX_INPUTS;
use series::Columns;

use super::Locate;
use crate::model::Rival;
use crate::{Error, Model, Result};

/// Values beyond this, or spreads below its inverse, would overflow once squared and summed.
pub(crate) const LARGEST: f64 = 1e100;

/// Whether each row has every value.
pub(super) fn complete_rows(
    columns: &Columns,
    model: &Model,
    name: &str,
    locate: Locate,
) -> Result<Vec<bool>> {
    let rows = columns.y.values.len();
    let inputs = columns.x.len();
    let view = &model.view;
    if !(1..=MAX_INPUTS).contains(&inputs) {
        return Err(Error::Input(format!(
            "{name}: there are {inputs} inputs, and a fit takes 1 to {MAX_INPUTS}"
        )));
    }
    if let Some(other) = columns.all().find(|series| series.values.len() != rows) {
        let y = &columns.y.name;
        let length = other.values.len();
        return Err(Error::Input(format!("`{}` has {length} values, and `{y}` has {rows}", other.name)));
    }
    if let Some(dates) = columns.x.iter().find(|input| input.is_date() && view.log_x) {
        return Err(Error::Input(format!("`data.log_x`: `{}` holds dates, which have no log", dates.name)));
    }
    let mut keep = vec![true; rows];
    let has_error_bars = columns.err.iter().flat_map(|err| &err.values).any(|err| !err.is_nan());
    let is_optional =
        |column: usize| column == inputs + 1 && has_error_bars && model.weighs_rows(Rival::MissingErrors);
    for (_, series) in columns.all().enumerate().filter(|(column, _)| !is_optional(*column)) {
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
        let is_bad = |(value, kept): (&f64, &bool)| *kept && (*value < least || *value > LARGEST);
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
    check_values(columns, model, &mut keep, locate)?;
    Ok(keep)
}

/// The exposures or trials, if the model has a column of them.
pub(super) fn sizes<'a>(columns: &'a Columns, model: &Model) -> Option<&'a [f64]> {
    model.likelihood.size.as_ref().and(columns.others.last()).map(|series| &series.values[..])
}

/// A row with no exposure or no trials says nothing, and is left out like a missing one.
fn check_values(columns: &Columns, model: &Model, keep: &mut [bool], locate: Locate) -> Result<()> {
    let family = model.likelihood.family;
    let has_noise = model.likelihood.has_noise();
    if columns.err.is_some() && !has_noise {
        return Err(Error::at(
            "likelihood.type",
            format!("the {} likelihood takes no error bars", family.name()),
        ));
    }
    let sizes = sizes(columns, model);
    for (row, kept) in keep.iter_mut().enumerate().filter(|(_, kept)| **kept) {
        let size = sizes.map_or(1.0, |sizes| sizes[row]);
        if let Some(problem) = sizes.and_then(|_| family.check_size(size)) {
            return Err(locate(row, columns.all().count() - 1, &problem));
        } else if let Some(problem) = family.check_value(columns.y.values[row], size) {
            return Err(locate(row, columns.x.len(), &problem));
        }
        *kept = size > 0.0;
    }
    Ok(())
}

pub(super) fn enough_rows(name: &str, fitted: usize, excluded: usize, missing: usize) -> Result<()> {
    let note =
        |count: usize, what: &str| if count > 0 { format!(" ({count} more {what})") } else { String::new() };
    let found = ["there are no rows", "there is only one row"].get(fitted);
    let notes = note(excluded, "excluded") + &note(missing, "with a missing value");
    found.map_or(Ok(()), |found| {
        Err(Error::Input(format!("{name}: {found} to fit{notes}. A fit needs at least two")))
    })
}

pub(super) fn enough_spread(name: &str, given: &Columns, dataset: &gp_posterior::Dataset) -> Result<()> {
    let is_constant = dataset.spread == 0.0 && dataset.y.iter().all(|&y| y == dataset.y[0]);
    let spans =
        dataset.spans.iter().zip(given.x.iter().chain(&given.others)).filter(|(span, _)| **span > 0.0);
    let mut spreads = spans.chain((!is_constant).then_some((&dataset.spread, &given.y)));
    match spreads.find(|(spread, _)| **spread < LARGEST.recip()) {
        Some((_, series)) => {
            Err(Error::Input(format!("{name}: `{}` varies by under 1e-100. Change its unit", series.name)))
        }
        None => Ok(()),
    }
}
