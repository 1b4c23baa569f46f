//! The observations that a config names, checked and ready to fit.

mod file;
mod points;

use std::ops::Deref;

pub(crate) use file::Loaded;
use gp_inference::Locate;
pub use points::Points;

use crate::config::{DataConfig, quantity};
use crate::{Columns, Config, Reading, Result};

/// Checked observations, with how their file was taken.
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) checked: gp_inference::Data,
    /// How their file was taken.
    pub reading: Reading,
}

impl Deref for Data {
    type Target = gp_inference::Data;

    fn deref(&self) -> &Self::Target {
        &self.checked
    }
}

impl Data {
    /// Checks columns that the caller holds, and applies the config's `[data]` to them.
    pub fn new(columns: Columns, config: &Config) -> Result<Self> {
        Self::of(gp_inference::Data::new(columns, &config.model), config)
    }

    /// The same for a table of this many inputs, y, perhaps error bars, and then any columns that the config names.
    pub fn of_table(table: tables::Table, inputs: usize, has_err: bool, config: &Config) -> Result<Self> {
        Self::of_loaded(&mut Loaded::in_order(table, inputs, has_err, config)?, config)
    }

    /// Reads or simulates the data of a config, with the keys of `[data]` that say which columns were taken.
    pub(crate) fn load(config: &Config) -> Result<(Self, Vec<(&'static str, toml::Value)>)> {
        match &config.data {
            DataConfig::File(file) => {
                let mut loaded = Loaded::from_file(file, config)?;
                let data = Self::of_loaded(&mut loaded, config)?;
                loaded.compare_with_earlier(file, config, Some((data.dataset.count(), data.skipped)));
                Ok((Self { reading: loaded.reading, ..data }, loaded.keys))
            }
            DataConfig::Simulate(simulation) => {
                Ok((Self::of(simulation.data(&config.model, &config.inference), config)?, Vec::new()))
            }
            DataConfig::Supplied => Err(config.source.fault("data", "it needs the key `file` or `simulate`")),
        }
    }

    fn of_loaded(loaded: &mut Loaded, config: &Config) -> Result<Self> {
        let columns = std::mem::take(&mut loaded.columns);
        Self::located(columns, config, loaded.name(), &|row, column, problem| {
            loaded.fault(row, column, problem)
        })
    }

    /// For columns of the table called `name`, whose others are those of the config in its order.
    pub(crate) fn located(columns: Columns, config: &Config, name: &str, locate: Locate) -> Result<Self> {
        Self::of(gp_inference::Data::located(columns, &config.model, name, locate), config)
    }

    fn of(checked: gp_inference::Result<gp_inference::Data>, config: &Config) -> Result<Self> {
        let checked = config.located(checked)?;
        quantity::check_kinds(&config.source, &checked.given.x)?;
        Ok(Self { checked, reading: Reading::default() })
    }
}
