//! New points to predict at, with any groups and covariates of their own.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use kernels::Points;
use ndarray::{Array2, ArrayView2, s};
use tables::{Column, Kind, Options, Table};

use super::{Data, Series, read_file};
use crate::config::MAX_TARGETS;
use crate::{Config, Error, Result};

/// Points to predict at, in the units of the data.
#[derive(Clone, Debug, Default)]
pub struct NewPoints {
    /// A row for each point and a column for each input.
    pub x: Array2<f64>,
    /// Groups and covariates, under the names that they have in the data. Without its column a covariate is at its
    /// mean, and the function is what the groups share.
    pub others: Vec<Series>,
    /// What to beware of in the table that they came from.
    pub warnings: Vec<String>,
}

impl From<Array2<f64>> for NewPoints {
    fn from(x: Array2<f64>) -> Self {
        Self { x, ..Self::default() }
    }
}

impl From<ArrayView2<'_, f64>> for NewPoints {
    fn from(x: ArrayView2<f64>) -> Self {
        x.to_owned().into()
    }
}

/// The column with this header. Digits are no position here, since the points need not be laid out as the data were.
fn find(table: &Table, name: &str) -> Result<usize> {
    let column = table.find(&Column::Name(name.into()))?;
    if table.has_header() && name.parse::<usize>().is_ok() && table.names()[column] != name {
        return Err(Error::Input(format!("{}: there is no column `{name}`", table.name())));
    }
    Ok(column)
}

/// The inputs by name, or else in order if the table holds nothing but them and the order cannot be mistaken.
fn input_columns(table: &Table, data: &Data, taken: &[usize]) -> Result<Vec<usize>> {
    let named: Vec<Result<usize>> = data.inputs.iter().map(|name| find(table, name)).collect();
    let is_unnamed =
        |(name, place): (&String, usize)| name.starts_with("column ") || *name == format!("x{place}");
    let has_names =
        table.has_header() && data.inputs.len() > 1 && !data.inputs.iter().zip(1..).all(is_unnamed);
    let mut free = table.content();
    free.retain(|column| !taken.contains(column));
    let is_in_order = if table.has_header() {
        !has_names && named.iter().all(Result::is_err)
    } else {
        named.iter().any(Result::is_err)
    };
    if is_in_order && free.len() == data.inputs.len() { Ok(free) } else { named.into_iter().collect() }
}

impl NewPoints {
    /// Reads a file of them.
    pub fn read(path: &Path, data: &Data, config: &Config) -> Result<Self> {
        let bytes = read_file(path)?;
        let read = |is_one_column: bool| {
            let options = Options { is_one_column, ..config.options_for_points() };
            Self::of_table(&Table::parse(&path.display().to_string(), &bytes[..], &options)?, data, &options)
        };
        // A lone column of dates or decimal commas looks like several columns.
        read(false).or_else(|error| (data.inputs.len() == 1).then(|| read(true).ok()).flatten().ok_or(error))
    }

    /// Takes them from a table, whose columns are read as those of the data were.
    pub fn of_table(table: &Table, data: &Data, options: &Options) -> Result<Self> {
        let (mut others, mut absent) = (Vec::new(), Vec::new());
        for (other, series) in data.given.others.iter().enumerate().take(data.usual.len()) {
            let kind = if other < data.groups { Kind::Labels } else { Kind::Like(series.measure) };
            match find(table, &series.name) {
                _ if data.input_behind(other).is_some() => {}
                Ok(column) => others.push((series, (column, kind))),
                Err(_) => absent.push(&series.name),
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
        let mut columns = Vec::new();
        for ((fitted, &(column, kind)), values) in fitted.into_iter().zip(&wanted).zip(read) {
            if let Some(row) = values.numbers.iter().position(|value| value.is_nan()) {
                return Err(table
                    .fault(row, column, "a point to predict at cannot have a missing value")
                    .into());
            }
            columns.push(Series { measure: fitted.measure, ..Series::read(&fitted.name, kind, values) });
        }
        let others = columns.split_off(data.inputs.len());
        let mut warnings: Vec<String> = others.iter().filter_map(|own| new_groups(own, data)).collect();
        // With no column to spare, none can be a misspelling.
        if table.content().len() > wanted.len() {
            warnings.extend(absent.into_iter().map(|name| {
                format!("The points have no column `{name}`, so the curve is for a typical value of it.")
            }));
        }
        Ok(Self {
            x: Array2::from_shape_fn((count, columns.len()), |(row, input)| columns[input].values[row]),
            others,
            warnings,
        })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.x.nrows()
    }
}

fn new_groups(own: &Series, data: &Data) -> Option<String> {
    let fitted = data.given.others.iter().find(|fitted| fitted.name == own.name)?.labels.as_ref()?;
    let fitted: std::collections::HashSet<&String> = fitted.iter().collect();
    let mut new = own.labels.as_ref()?.iter().filter(|label| !fitted.contains(label));
    let first = new.next()?;
    let more = Some(new.count())
        .filter(|&more| more > 0)
        .map_or(String::new(), |more| format!(" (and {more} more)"));
    Some(format!(
        "The data have no `{}` called `{first}`{more}, so it is predicted as a new group.",
        own.name
    ))
}

/// [`NewPoints`] matched with the data's groups and covariates.
pub(crate) struct Matched<'a> {
    data: &'a Data,
    x: ArrayView2<'a, f64>,
    /// The values of each of the data's groups and covariates, if the points have them.
    others: Vec<Option<Vec<f64>>>,
}

impl<'a> Matched<'a> {
    pub fn new(points: &'a NewPoints, data: &'a Data) -> Result<Self> {
        let fitted = &data.given.others[..data.usual.len()];
        for own in &points.others {
            if !fitted.iter().any(|fitted| fitted.name == own.name) {
                return Err(Error::Input(format!("the fit has no group or covariate `{}`", own.name)));
            } else if own.values.len() != points.count()
                || !own.values.iter().all(|value| value.abs() <= super::checks::LARGEST)
            {
                return Err(Error::Input(format!(
                    "`{}` needs a number under 1e100 for each point",
                    own.name
                )));
            }
        }
        let values = |(other, fitted): (usize, &Series)| {
            let suits =
                |own: &&Series| own.name == fitted.name && (other < data.groups || own.labels.is_none());
            points.others.iter().find(suits).map(|own| coded(own, fitted)).transpose()
        };
        Ok(Self {
            data,
            x: points.x.view(),
            others: fitted.iter().enumerate().map(values).collect::<Result<_>>()?,
        })
    }

    /// The columns of groups that the points have.
    pub fn known_groups(&self) -> Vec<usize> {
        (0..self.data.groups).filter(|&group| self.others[group].is_some()).collect()
    }

    /// Some of the points as solvers take them, with or without their own covariates.
    pub fn locate(&self, rows: Range<usize>, has_covariates: bool) -> Points {
        let (data, usual) = (self.data, self.data.locate(self.x.slice(s![rows.clone(), ..])));
        let own = |input: usize| {
            let other =
                input.checked_sub(data.inputs.len()).filter(|&other| has_covariates || other < data.groups);
            self.others[other?].as_ref()
        };
        Points::from_fn(rows.len(), data.dataset.spans.len(), |k, input| {
            own(input)
                .map_or(usual.along(input)[k], |values| values[rows.start + k] - data.dataset.origin[input])
        })
    }
}

/// A column of the points in the numbers that the data have for it. Each new group gets a number of its own.
fn coded(own: &Series, fitted: &Series) -> Result<Vec<f64>> {
    let Some(labels) = &own.labels else { return Ok(own.values.clone()) };
    let known = fitted.labels.as_ref().ok_or_else(|| {
        Error::Input(format!(
            "this run does not hold the names of the groups in `{}`. Fit it again, or leave that column out of the points",
            fitted.name
        ))
    })?;
    let codes: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let code = |index: usize| *codes.get(&labels[index]).unwrap_or(&(known.len() + index)) as f64;
    Ok(own.values.iter().map(|&index| code(index as usize)).collect())
}
