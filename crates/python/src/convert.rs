//! Python's values as a config's, and its arrays as columns.

use experiment::{Series, Source};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString};
use toml::Value;

use crate::work::raised;

/// A name, values, and whether they are days since 1970.
pub(crate) type Column<'py> = (String, PyReadonlyArray1<'py, f64>, bool);

pub(crate) fn series((name, values, is_date): Column) -> Series {
    Series { name, values: values.as_array().to_vec(), is_date }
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
