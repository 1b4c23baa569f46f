//! The config schema: every key is read, checked and given its meaning here and nowhere else.

pub(crate) mod axis;
pub(crate) mod choice;
mod data;
mod entry;
mod field;
pub(crate) mod inference;
mod kernel;
pub(crate) mod likelihood;
mod predict;
pub(crate) mod quantity;
pub(crate) mod resolved;
pub(crate) mod rivals;
mod source;
mod typed;

use std::sync::Arc;

pub(crate) use data::{DataConfig, FileConfig};
pub(crate) use entry::{Entry, Section};
use gp_inference::model::Mean;
use gp_inference::{Inference, Model};
pub(crate) use predict::{MAX_DRAWS, MAX_TARGETS, Predict, TargetConfig};
use resolved::TABLES;
use series::Series;
pub use source::Source;

use crate::{Registry, Result};

/// A checked config for smoothing.
#[derive(Clone)]
pub struct Config {
    pub(crate) source: Source,
    pub(crate) model: Arc<Model>,
    pub(crate) inference: Inference,
    pub(crate) data: DataConfig,
    /// How a table's cells are read.
    pub(crate) options: tables::Options,
    pub(crate) predict: Predict,
}

impl Config {
    /// Checks everything that can be checked without the data.
    pub fn new(source: Source, registry: &Registry) -> Result<Self> {
        let root = Section::root(&source).allow(&TABLES)?;
        let data = root.section("data")?;
        let mean = root.section("mean")?.allow(&["level", "covariates", "periods"])?;
        let inference = inference::read(root.section("inference")?, registry)?;
        let model = Model {
            field: root.read("field", field::read)?,
            likelihood: likelihood::read(root.section("likelihood")?, &data, registry)?,
            kernel: kernel::read(root.section("kernel")?, registry)?,
            rivals: root.read("rivals", rivals::read)?.unwrap_or_default(),
            view: data::read_view(&data)?,
            mean: Mean {
                covariates: mean
                    .read("covariates", |entry| entry.each_or_none(Entry::column))?
                    .unwrap_or_default(),
                level: mean.read("level", choice::read_level)?,
                periods: mean.read("periods", |entry| entry.each_or_none(Entry::length))?.unwrap_or_default(),
            },
            families: registry.priors.clone(),
        };
        model.check().and_then(|()| inference.check(&model)).map_err(|error| source.locate(error))?;
        Ok(Self {
            model: Arc::new(model),
            inference,
            options: data::read_options(&data)?,
            data: DataConfig::read(data, registry)?,
            predict: Predict::read(root.section("predict")?)?,
            source,
        })
    }

    /// The config that states a typed model, for data with these inputs.
    pub fn of(model: Model, inference: Inference, inputs: &[Series]) -> Result<Self> {
        model.check().and_then(|()| inference.check(&model))?;
        let source = Source::from(typed::table(&model, &inference, inputs));
        Ok(Self {
            model: Arc::new(model),
            inference,
            options: tables::Options::default(),
            data: DataConfig::Supplied,
            predict: Predict::read(Section::root(&source).section("predict")?)?,
            source,
        })
    }

    /// A config for one fit of columns that the caller holds. `is_brief` marks it as one of many, as `by` does.
    pub fn for_columns(source: Source, registry: &Registry, is_brief: bool) -> Result<Self> {
        let mut config = Self::new(source, registry)?;
        let root = Section::root(&config.source);
        root.read("task", |entry| entry.choice([("smooth", ())]))?;
        if let Some(entry) =
            root.get("sweep").or(root.section("data")?.one_of(&["file", "simulate"])?.map(|(_, entry)| entry))
        {
            return Err(entry.fault("this is one fit of the data that were passed. Run a config for it"));
        }
        config.predict.is_brief = is_brief;
        Ok(config)
    }

    /// What a table of new points shares with that of the data.
    pub(crate) fn options_for_points(&self) -> tables::Options {
        let own = &self.options;
        tables::Options { dates: own.dates, encoding: own.encoding, ..Default::default() }
    }

    /// Whether `data.exclude` has any range.
    pub fn excludes_rows(&self) -> bool {
        !self.model.view.exclude.is_empty()
    }

    /// How many joint draws its results hold.
    pub fn draws(&self) -> usize {
        self.predict.draws()
    }

    /// The engine's result, with any error placed at the key that it is about.
    pub(crate) fn located<T>(&self, result: gp_inference::Result<T>) -> Result<T> {
        result.map_err(|error| self.source.locate(error))
    }
}
