//! Columns from a user's file.

use std::path::Path;

use ndarray::Array2;
use tables::{Column, Options, Table};
use toml::Value;

use super::{Columns, Data, Series};
use crate::config::{FileConfig, MAX_TARGETS};
use crate::{Error, Result, Source};

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Error::Input(format!("cannot read {}: {error}", path.display())))
}

pub(crate) fn read_table(path: &Path) -> Result<Table> {
    Ok(Table::parse(&path.display().to_string(), &read_file(path)?)?)
}

/// The data, and the keys of `[data]` that say which columns they came from.
pub(super) fn load(
    config: &FileConfig,
    source: &Source,
    piped: Option<&[u8]>,
) -> Result<(Data, Vec<(&'static str, Value)>)> {
    let table = match piped {
        Some(bytes) => Table::parse("standard input", bytes)?,
        None => read_table(&config.path)?,
    };
    let (x, y, err) = choose_columns(config, source, &table)?;
    let chosen: Vec<usize> = x.iter().copied().chain([y]).chain(err).collect();
    let mut names = table.names();
    if let Some(k) = (1..chosen.len()).find(|&k| chosen[..k].contains(&chosen[k])) {
        return Err(source.fault("data", format!("the column `{}` is used twice", names[chosen[k]])));
    }
    let reference = |&column: &usize| match table.find(&Column::Name(names[column].clone())) {
        Ok(found) if found == column => Value::from(names[column].as_str()),
        _ => Value::Integer(column as i64 + 1),
    };
    let inputs =
        if let [only] = &x[..] { reference(only) } else { Value::Array(x.iter().map(reference).collect()) };
    let mut keys = vec![("x", inputs), ("y", reference(&y))];
    keys.extend(err.map(|err| ("err", reference(&err))));
    for (k, &column) in x.iter().enumerate() {
        if x[..k].iter().any(|&earlier| names[earlier] == names[column]) {
            names[column] += &format!(" {}", column + 1);
        }
    }
    let values = table.numbers(&chosen, &config.options)?;
    let mut series = chosen.iter().zip(values).map(|(&column, values)| Series::new(&names[column], values));
    let x = series.by_ref().take(x.len()).collect();
    let columns = Columns { x, y: series.next().expect("y was chosen"), err: series.next() };
    let locate = |row, column: usize, problem: &str| table.fault(row, chosen[column], problem).into();
    Ok((Data::check(columns, table.name(), &locate)?, keys))
}

/// The columns that the config names. What it leaves out must be the only possibility.
fn choose_columns(
    config: &FileConfig,
    source: &Source,
    table: &Table,
) -> Result<(Vec<usize>, usize, Option<usize>)> {
    let find = |key: &str, column: &Column| table.find(column).map_err(|error| source.fault(key, error));
    let x = config.x.iter().flatten().map(|column| find("data.x", column)).collect::<Result<Vec<_>>>()?;
    let y = config.y.as_ref().map(|column| find("data.y", column)).transpose()?;
    let err = config.err.as_ref().map(|column| find("data.err", column)).transpose()?;
    if let (false, Some(y)) = (x.is_empty(), y) {
        return Ok((x, y, err));
    }
    let is_free = |column: &usize| !x.contains(column) && Some(*column) != y && Some(*column) != err;
    let free: Vec<usize> = table.content().filter(is_free).collect();
    let roles = table.roles(x.first().copied(), y, &free)?;
    Ok((if x.is_empty() { vec![roles.x] } else { x }, roles.y, err.or(roles.err)))
}

/// Points to predict at, a row each. The file has the inputs by name, or else nothing but them, in order.
pub(crate) fn read_points(table: &Table, inputs: &[String]) -> Result<Array2<f64>> {
    let named = inputs.iter().map(|name| table.find(&Column::Name(name.clone())));
    let columns = named.collect::<std::result::Result<Vec<usize>, _>>().or_else(|error| {
        let is_known = |name: &String| table.find(&Column::Name(name.clone())).is_ok();
        let in_order = table.content().len() == inputs.len() && !inputs.iter().any(is_known);
        if in_order { Ok(table.content().collect()) } else { Err(error) }
    })?;
    let values = table.numbers(&columns, &Options::default())?;
    if values[0].len() > MAX_TARGETS {
        return Err(Error::Input(format!("{} has over {MAX_TARGETS} points to predict at", table.name())));
    }
    for (&column, values) in columns.iter().zip(&values) {
        if let Some(row) = values.iter().position(|value| value.is_nan()) {
            return Err(table.fault(row, column, "a point to predict at cannot be missing").into());
        }
    }
    Ok(Array2::from_shape_fn((values[0].len(), inputs.len()), |(row, input)| values[input][row]))
}
