//! Points to predict at, from a table.

use std::path::Path;

use gp_inference::model::Role;
use gp_inference::{Data, label_places};
use ndarray::Array2;
use series::Measure;
use tables::{Column, Kind, Options, Table};

use crate::config::MAX_TARGETS;
use crate::reading::read_file;
use crate::{Config, Error, NewPoints, Result, Series};

/// Points that were read from a table.
#[derive(Clone, Debug)]
pub struct Points {
    /// The points, with any groups and covariates of their own.
    pub new: NewPoints,
    /// What to beware of in the table.
    pub warnings: Vec<String>,
}

/// The column that has a fitted column's name, or its title as results write it.
fn find(table: &Table, data: &Data, fitted: &Series) -> Result<Option<usize>> {
    // Names match whatever their case, but `t` is not the covariate `T` where the data have both.
    let is_free = |&column: &usize| {
        let header = &table.names()[column];
        *header == fitted.name || data.given.all().all(|other| other.name != *header)
    };
    Ok(table.named(&fitted.name)?.or(table.named(&fitted.title())?).filter(is_free))
}

/// The inputs by name, or else in order if the table holds nothing but them and the order cannot be mistaken.
fn input_columns(table: &Table, data: &Data, taken: &[usize]) -> Result<Vec<usize>> {
    let named = data.given.x.iter().map(|input| find(table, data, input)).collect::<Result<Vec<_>>>()?;
    let Some(absent) = named.iter().position(Option::is_none) else {
        return Ok(named.into_iter().flatten().collect());
    };
    let mut free = table.content();
    free.retain(|column| !taken.contains(column));
    let is_unnamed =
        |(name, place): (&String, usize)| name.starts_with("column ") || *name == format!("x{place}");
    let has_names = data.inputs.len() > 1 && !data.inputs.iter().zip(1..).all(is_unnamed);
    // A header that starts like a number may be a point with a typo.
    let is_word = |&column: &usize| {
        table.names()[column].starts_with(char::is_alphabetic) || table.lines().heading == 0
    };
    let is_in_order =
        !table.has_header() || !has_names && named.iter().all(Option::is_none) && free.iter().all(is_word);
    if is_in_order && free.len() == data.inputs.len() {
        return Ok(free);
    }
    let name = &data.inputs[absent];
    let error = table.find(&Column::Name(name.clone())).err().map(Error::from);
    Err(error.unwrap_or_else(|| Error::Input(format!("{}: there is no column `{name}`", table.name()))))
}

/// The data's other columns that a point may have its own value of, each with its place and how it is read.
fn own_columns(data: &Data) -> Vec<(usize, &Series, Kind)> {
    let mut columns: Vec<(usize, &Series, Kind)> = Vec::new();
    for (other, (series, role)) in data.given.others.iter().zip(&data.roles).enumerate() {
        let kind = match role {
            Role::Group | Role::NoiseGroup => Kind::Labels,
            Role::Covariate => Kind::Like(series.measure),
            Role::Size(_) => continue,
        };
        // One column may name both the groups and their noises.
        if !columns.iter().any(|(_, earlier, own)| earlier.name == series.name && *own == kind) {
            columns.push((other, series, kind));
        }
    }
    columns
}

/// What a column of times is taken for, where its cells or its header suggest otherwise.
fn assumption(table: &Table, column: usize, fitted: &Series, options: &Options) -> Option<String> {
    let own = || Some(table.read(&[(column, Kind::NumbersOrTimes)], options).ok()?.pop()?.measure);
    let header = &table.names()[column];
    match fitted.measure {
        Measure::Date { is_utc: true } if own()? == Measure::Date { is_utc: false } => Some(format!(
            "The points' `{header}` has no time zone and the data's had one, so it is taken as UTC."
        )),
        Measure::Hours
            if header.contains(['(', '[']) && *header != fitted.title() && own()? == Measure::Number =>
        {
            Some(format!("The plain numbers in the points' `{header}` are taken as hours."))
        }
        _ => None,
    }
}

impl Points {
    /// Reads a file of them.
    pub(crate) fn read(path: &Path, data: &Data, config: &Config) -> Result<Self> {
        let bytes = read_file(path)?;
        let options = config.options_for_points();
        let parse = |options: &Options| Table::parse(&path.display().to_string(), &bytes[..], options);
        let table = parse(&options)?;
        Self::of_table(&table, data, &options).or_else(|error| {
            // A lone column of dates or decimal commas looks like several, but has no header for each.
            let whole_lines =
                parse(&Options { is_one_column: true, ..options.clone() }).ok().filter(|lines| {
                    let is_named = || find(lines, data, &data.given.x[0]).is_ok_and(|found| found.is_some());
                    data.inputs.len() == 1 && (!table.has_header() || is_named())
                });
            whole_lines.and_then(|lines| Self::of_table(&lines, data, &options).ok()).ok_or(error)
        })
    }

    /// Takes them from a table, whose columns are read as those of the data were.
    pub(crate) fn of_table(table: &Table, data: &Data, options: &Options) -> Result<Self> {
        let has_only_inputs = !table.has_header() && table.content().len() == data.inputs.len();
        let mut others = Vec::new();
        let mut absent = Vec::new();
        for (other, series, kind) in own_columns(data) {
            match find(table, data, series)? {
                _ if has_only_inputs || data.input_behind(other).is_some() => {}
                Some(column) => others.push((series, (column, kind))),
                None => absent.push(&series.name),
            }
        }
        let is_input = |series: &Series| data.inputs.contains(&series.name);
        let taken: Vec<usize> =
            others.iter().filter(|(series, _)| !is_input(series)).map(|(_, (column, _))| *column).collect();
        let inputs = input_columns(table, data, &taken)?;
        let inputs = data
            .given
            .x
            .iter()
            .zip(inputs)
            .map(|(series, column)| (series, (column, Kind::Like(series.measure))));
        let (fitted, wanted): (Vec<&Series>, Vec<(usize, Kind)>) = inputs.chain(others).unzip();
        let read = table.read(&wanted, options)?;
        let count = read[0].numbers.len();
        if count > MAX_TARGETS {
            return Err(Error::Input(format!(
                "{} has over {MAX_TARGETS} points to predict at",
                table.name()
            )));
        }
        let assumed = fitted
            .iter()
            .zip(&wanted)
            .filter_map(|(fitted, &(column, _))| assumption(table, column, fitted, options));
        let mut warnings: Vec<String> = assumed.collect();
        let mut columns = Vec::new();
        for ((fitted, &(column, kind)), values) in fitted.into_iter().zip(&wanted).zip(read) {
            if let Some(row) = values.numbers.iter().position(|value| value.is_nan()) {
                return Err(table
                    .fault(row, column, "a point to predict at cannot have a missing value")
                    .into());
            }
            columns.push(Series { measure: fitted.measure, ..values.into_series(&fitted.name, kind) });
        }
        let others = columns.split_off(data.inputs.len());
        warnings.extend(others.iter().filter_map(|own| new_groups(own, data)));
        let lines = table.lines();
        if lines.comments + lines.closing > 0 {
            let name = table.name();
            let count = lines.comments + lines.closing;
            warnings.push(format!(
                "Lines of {name} that start with `#` or follow the table are no points: {count}."
            ));
        }
        // With no column to spare, none can be a misspelling.
        if table.content().len() > wanted.len() {
            warnings.extend(absent.into_iter().map(|name| {
                format!("The points have no column `{name}`, so the curve is for a typical value of it.")
            }));
        }
        let x = Array2::from_shape_fn((count, columns.len()), |(row, input)| columns[input].values[row]);
        Ok(Self { new: NewPoints { x, others }, warnings })
    }
}

fn new_groups(own: &Series, data: &Data) -> Option<String> {
    let fitted = data.given.others.iter().find(|fitted| fitted.name == own.name)?.labels.as_ref()?;
    let labels = own.labels.as_ref()?;
    let mut new = labels
        .iter()
        .zip(label_places(labels, fitted))
        .filter(|(_, place)| place.is_none())
        .map(|(label, _)| label);
    let first = new.next()?;
    let more = Some(new.count())
        .filter(|&more| more > 0)
        .map_or(String::new(), |more| format!(" (and {more} more)"));
    Some(format!(
        "The data have no `{}` called `{first}`{more}, so it is predicted as a new group.",
        own.name
    ))
}
