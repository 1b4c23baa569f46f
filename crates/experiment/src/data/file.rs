//! Columns from a user's file.

use std::path::Path;

use ndarray::Array2;
use tables::{Column, Kind, Options, Order, Table, Values};
use toml::Value;

use super::{Columns, Data, Series};
use crate::config::{FileConfig, MAX_TARGETS, column_name};
use crate::{Config, Error, Family, Result};

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Error::Input(format!("cannot read {}: {error}", path.display())))
}

fn read_table(path: &Path, options: &Options) -> Result<Table> {
    Ok(Table::parse(&path.display().to_string(), read_file(path)?, options)?)
}

/// A file's columns, with what is needed to say where a bad value stands.
pub(crate) struct Loaded {
    table: Table,
    /// The file's column for each of [`Columns::all`].
    chosen: Vec<usize>,
    pub columns: Columns,
    /// The name and the labels of `data.by`.
    pub by: Option<(String, Values)>,
    /// The keys of `[data]` that say which columns were taken.
    pub keys: Vec<(&'static str, Value)>,
}

impl Loaded {
    pub fn new(file: &FileConfig, config: &Config, piped: Option<&[u8]>) -> Result<Self> {
        let table = match piped {
            Some(bytes) => Table::parse("standard input", bytes, &file.options)?,
            None => read_table(&file.path, &file.options)?,
        };
        let find =
            |key: &str, column: &Column| table.find(column).map_err(|error| config.source.fault(key, error));
        let others = config.other_columns().chain(file.by.iter().map(|by| ("data.by", by)));
        let others = others.map(|(key, column)| find(key, column)).collect::<Result<Vec<_>>>()?;
        let (x, y, err) = choose_columns(file, &table, &others, &find)?;
        let err = err.filter(|_| !config.likelihood.family.is_discrete());
        let chosen: Vec<usize> =
            x.iter().copied().chain([y]).chain(err).chain(others.iter().copied()).collect();
        let mut names = table.names();
        // A covariate may well be an input too, as a linear trend.
        let own = chosen.len() - others.len();
        if let Some(k) =
            (1..chosen.len()).find(|&k| chosen[..k].contains(&chosen[k]) && (k < own || chosen[k] == y))
        {
            return Err(config
                .source
                .fault("data", format!("the column `{}` is used twice", names[chosen[k]])));
        }
        let reference = |&column: &usize| match table.find(&Column::Name(names[column].clone())) {
            Ok(found) if found == column => Value::from(names[column].as_str()),
            _ => Value::Integer(column as i64 + 1),
        };
        let inputs = if let [only] = &x[..] {
            reference(only)
        } else {
            Value::Array(x.iter().map(reference).collect())
        };
        let mut keys: Vec<_> = [("x", inputs), ("y", reference(&y))]
            .into_iter()
            .chain(err.map(|err| ("err", reference(&err))))
            .collect();
        for (k, &column) in x.iter().enumerate() {
            if x[..k].iter().any(|&earlier| names[earlier] == names[column]) {
                names[column] += &format!(" {}", column + 1);
            }
        }
        let runs = [
            (x.len(), Kind::NumbersOrDates),
            (own - x.len(), Kind::Numbers),
            (config.groups.len(), Kind::Labels),
            (config.covariates.len(), Kind::NumbersOrDates),
            (config.likelihood.size.iter().count(), Kind::Numbers),
            (1, Kind::Labels),
        ];
        let kinds = runs.into_iter().flat_map(|(count, kind)| std::iter::repeat_n(kind, count));
        let mut wanted: Vec<_> = chosen.iter().copied().zip(kinds).collect();
        let may_be_words = config.likelihood.family == Family::Bernoulli && config.likelihood.size.is_none();
        if may_be_words && table.read(&[(y, Kind::Numbers)], &file.options).is_err() {
            wanted[x.len()].1 = Kind::Labels;
        }
        let mut read = table.read(&wanted, &file.options)?;
        if let (Kind::Labels, column) = (wanted[x.len()].1, &mut read[x.len()]) {
            column.numbers = super::answers::as_numbers(column, &file.options.missing)
                .map_err(|(row, problem)| table.fault(row, y, &problem))?;
        }
        let order = read.iter().find_map(|values| values.order);
        keys.extend(order.map(|order| {
            ("dates", if order == Order::DayFirst { "day-first" } else { "month-first" }.into())
        }));
        let by = file.by.as_ref().and_then(|_| Some((names[*chosen.last()?].clone(), read.pop()?)));
        let names = chosen[..own]
            .iter()
            .map(|&column| names[column].clone())
            .chain(config.other_columns().map(|(_, column)| column_name(column)));
        let mut series =
            names.zip(read).map(|(name, read)| Series { name, values: read.numbers, is_date: read.is_date });
        let (x, y) = (series.by_ref().take(x.len()).collect(), series.next().unwrap_or_default());
        let columns = Columns { x, y, err: err.and_then(|_| series.next()), others: series.collect() };
        Ok(Self { table, chosen, columns, by, keys })
    }

    pub fn name(&self) -> &str {
        self.table.name()
    }

    pub fn fault(&self, row: usize, column: usize, problem: &str) -> Error {
        self.table.fault(row, self.chosen[column], problem).into()
    }
}

/// The inputs, y and err that the config names. What it leaves out must be the only possibility.
fn choose_columns(
    file: &FileConfig,
    table: &Table,
    taken: &[usize],
    find: &dyn Fn(&str, &Column) -> Result<usize>,
) -> Result<(Vec<usize>, usize, Option<usize>)> {
    let x = file.x.iter().flatten().map(|column| find("data.x", column)).collect::<Result<Vec<_>>>()?;
    let y = file.y.as_ref().map(|column| find("data.y", column)).transpose()?;
    let err = file.err.as_ref().map(|column| find("data.err", column)).transpose()?;
    if let (false, Some(y)) = (x.is_empty(), y) {
        return Ok((x, y, err));
    }
    let mut free = table.content();
    free.retain(|column| !x.iter().chain(&y).chain(&err).chain(taken).any(|other| other == column));
    let roles = table.roles(x.first().copied(), y, &free)?;
    Ok((if x.is_empty() { vec![roles.x] } else { x }, roles.y, err.or(roles.err)))
}

/// Points to predict at, a row each. The file has the inputs by name, or else nothing but them, in order.
pub fn read_points(path: &Path, data: &Data, config: &Config) -> Result<Array2<f64>> {
    let options = Options { dates: config.data.date_order(), ..Options::default() };
    // A lone column of dates or decimal commas looks like several columns.
    points(path, data, &options).or_else(|error| {
        let whole_lines = (data.inputs.len() == 1)
            .then(|| points(path, data, &Options { is_one_column: true, ..options }).ok());
        whole_lines.flatten().ok_or(error)
    })
}

fn points(path: &Path, data: &Data, options: &Options) -> Result<Array2<f64>> {
    let (table, inputs) = (read_table(path, options)?, &data.inputs);
    let named = inputs.iter().map(|name| table.find(&Column::Name(name.clone())));
    let columns = named.clone().collect::<std::result::Result<Vec<usize>, _>>().or_else(|error| {
        let in_order = table.content().len() == inputs.len() && named.clone().all(|found| found.is_err());
        if in_order { Ok(table.content()) } else { Err(error) }
    })?;
    let kinds =
        data.given.x.iter().map(|input| if input.is_date { Kind::NumbersOrDates } else { Kind::Numbers });
    let values = table.read(&columns.iter().copied().zip(kinds).collect::<Vec<_>>(), options)?;
    if values[0].numbers.len() > MAX_TARGETS {
        return Err(Error::Input(format!("{} has over {MAX_TARGETS} points to predict at", table.name())));
    }
    for ((&column, values), input) in columns.iter().zip(&values).zip(&data.given.x) {
        if let Some(row) = values.numbers.iter().position(|value| value.is_nan()) {
            return Err(table.fault(row, column, "a point to predict at cannot be missing").into());
        } else if input.is_date && !values.is_date {
            return Err(table.fault(0, column, "expected a date, as in the data").into());
        }
    }
    Ok(Array2::from_shape_fn((values[0].numbers.len(), inputs.len()), |(row, input)| {
        values[input].numbers[row]
    }))
}
