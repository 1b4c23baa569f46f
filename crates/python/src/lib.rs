//! The native half of the Python package: conversions and threads, with no mathematics and no config schema.

mod convert;
mod results;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use convert::Column;
use experiment::{Config, Data, Fit, Registry, Source};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use report::Files;
use results::Results;

/// Fits columns, with a config's tables.
#[pyfunction]
fn fit(
    py: Python,
    columns: (Vec<Column>, Column, Option<Column>, Vec<Column>),
    tables: &Bound<PyDict>,
    threads: usize,
    is_brief: bool,
) -> PyResult<Results> {
    let source = convert::source(Source::default(), tables)?;
    let (x, y, err, others) = columns;
    let inputs = x.len();
    let has_err = err.is_some();
    let table = convert::table(x.into_iter().chain([y]).chain(err).chain(others))?;
    let fit = work::run(py, threads, move |progress| {
        let config = Config::for_columns(source, &Registry::builtin(), is_brief)?;
        let data = Data::of_table(table, inputs, has_err, &config)?;
        Fit::new(config, data, progress)
    })?;
    Ok(Results::fitted(Arc::new(fit), threads))
}

/// Runs a config file, with these tables in place of its own keys.
#[pyfunction]
fn run(py: Python, path: PathBuf, tables: &Bound<PyDict>, threads: usize) -> PyResult<Results> {
    let source = convert::source(Source::read(&path).map_err(work::raised)?, tables)?;
    work::run(py, threads, move |progress| Results::ran(source, runner::run_name(&path), threads, progress))
}

/// Opens a run's folder.
#[pyfunction]
fn load(py: Python, folder: PathBuf) -> PyResult<Results> {
    work::run(py, 0, move |_| Results::stored(Files::read(&folder)?, Vec::new(), 0))
}

/// Opens a run's files.
#[pyfunction]
fn unpack(py: Python, files: Vec<(String, Vec<u8>)>) -> PyResult<Results> {
    work::run(py, 0, move |_| Results::stored(Files(files.into_iter().collect()), Vec::new(), 0))
}

/// Runs the `gpsmooth` command, and returns its exit status.
#[pyfunction]
fn execute(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| runner::execute(words, Registry::builtin()))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Results, execute, fit, load, run, unpack};
}
