//! Python's values as a config's, and its arrays as columns.

use experiment::Source;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString};
use tables::{Cell, Cells, Table};
use toml::Value;

use crate::work::raised;

/// A column's cells, as `_convert.py` leaves them.
#[derive(FromPyObject)]
pub(crate) enum PyCells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    /// Ticks since 1970, the nanoseconds in each, and whether they are in UTC.
    Moments(PyReadonlyArray1<'py, i64>, i64, bool),
    Mixed(Vec<Option<PyCell>>),
}

#[derive(FromPyObject)]
pub(crate) enum PyCell {
    Text(String),
    Boolean(bool),
    Integer(i128),
    Number(f64),
    /// Nanoseconds, and whether they are since 1970 in UTC. That is `None` for a length of time.
    Time(i128, Option<bool>),
}

/// A name and its cells.
pub(crate) type Column<'py> = (String, PyCells<'py>);

fn cell(cell: Option<PyCell>) -> Cell {
    match cell {
        None => Cell::Empty,
        Some(PyCell::Text(text)) => Cell::Text(text),
        Some(PyCell::Boolean(value)) => Cell::Boolean(value),
        Some(PyCell::Integer(value)) => Cell::Integer(value),
        Some(PyCell::Number(value)) => Cell::Number(value),
        Some(PyCell::Time(nanoseconds, Some(is_utc))) => Cell::Moment { nanoseconds, is_utc },
        Some(PyCell::Time(nanoseconds, None)) => Cell::Elapsed { nanoseconds },
    }
}

pub(crate) fn table<'py>(columns: impl IntoIterator<Item = Column<'py>>) -> PyResult<Table> {
    let cells = |cells| match cells {
        PyCells::Numbers(values) => Cells::Numbers(values.as_array().to_vec()),
        PyCells::Moments(ticks, nanoseconds_per_tick, is_utc) => {
            Cells::Moments { ticks: ticks.as_array().to_vec(), nanoseconds_per_tick, is_utc }
        }
        PyCells::Mixed(cells) => Cells::Mixed(cells.into_iter().map(cell).collect()),
    };
    Table::of_columns(columns.into_iter().map(|(name, own)| (name, cells(own))).collect())
        .map_err(|error| raised(error.into()))
}

fn value(key: &str, item: &Bound<PyAny>) -> PyResult<Value> {
    Ok(if item.is_instance_of::<PyBool>() {
        Value::Boolean(item.extract()?)
    } else if item.is_instance_of::<PyString>() {
        Value::String(item.extract()?)
    } else if let Ok(list) = item.cast::<PyList>() {
        Value::Array(list.iter().map(|inner| value(key, &inner)).collect::<PyResult<_>>()?)
    } else if let Ok(table) = item.cast::<PyDict>() {
        let entry = |(name, inner): (Bound<PyAny>, Bound<PyAny>)| {
            Ok((name.to_string(), value(&format!("{key}.{name}"), &inner)?))
        };
        Value::Table(table.iter().map(entry).collect::<PyResult<_>>()?)
    } else {
        let number = item.extract().map(Value::Integer).or_else(|_| item.extract().map(Value::Float));
        number.map_err(|_: PyErr| PyValueError::new_err(format!("`{key}`: a config cannot hold {item:?}")))?
    })
}

/// Sets each key of each table. Its other keys stay.
pub(crate) fn source(mut source: Source, tables: &Bound<PyDict>) -> PyResult<Source> {
    for (name, table) in tables {
        let name = name.to_string();
        match value(&name, &table)? {
            Value::Table(keys) => {
                keys.into_iter().try_for_each(|(key, inner)| source.set(&format!("{name}.{key}"), inner, ""))
            }
            other => source.set(&name, other, ""),
        }
        .map_err(raised)?;
    }
    Ok(source)
}
