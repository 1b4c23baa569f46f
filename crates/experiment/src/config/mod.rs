//! The config schema: every key is read, checked and given its meaning here and nowhere else.

pub(crate) mod axis;
pub(crate) mod choice;
mod data;
mod entry;
mod field;
mod inference;
pub(crate) mod kernel;
mod likelihood;
mod predict;
pub(crate) mod quantity;
pub(crate) mod resolved;
mod source;

pub(crate) use axis::Axis;
pub(crate) use choice::Choice;
pub(crate) use data::{DataConfig, FileConfig, Simulation, View};
pub(crate) use entry::{Entry, Section, column_name, suggestion};
use field::FieldConfig;
use gp_posterior::{Level, SolverChoice};
pub(crate) use inference::{Inference, MAX_NEIGHBOURS, Method};
pub(crate) use kernel::KernelConfig;
use likelihood::LikelihoodConfig;
pub(crate) use predict::{MAX_TARGETS, Predict, TargetConfig};
pub use source::Source;

use tables::Column;

use crate::{Registry, Result};

/// The tables of a config.
pub(crate) const TABLES: [&str; 9] =
    ["task", "data", "mean", "kernel", "likelihood", "field", "inference", "predict", "sweep"];

const MAX_COVARIATES: usize = 32;

/// A checked config for smoothing.
#[derive(Clone)]
pub struct Config {
    pub(crate) source: Source,
    pub(crate) families: priors::Registry,
    pub(crate) data: DataConfig,
    pub(crate) view: View,
    pub(crate) level: Option<Level>,
    pub(crate) covariates: Vec<Column>,
    /// The columns that terms are grouped by.
    pub(crate) groups: Vec<Column>,
    pub(crate) kernel: KernelConfig,
    /// Whether the kernel is the default one in full, whose sums are only kept where they matter.
    pub(crate) is_default_kernel: bool,
    pub(crate) likelihood: LikelihoodConfig,
    pub(crate) field: Option<FieldConfig>,
    pub(crate) inference: Inference,
    pub(crate) predict: Predict,
}

impl Config {
    /// Checks everything that can be checked without the data.
    pub fn new(source: Source, registry: &Registry) -> Result<Self> {
        let root = Section::root(&source).allow(&TABLES)?;
        let inference = Inference::read(root.section("inference")?, registry)?;
        let field = root.read("field", FieldConfig::read)?;
        let likelihood =
            LikelihoodConfig::read(root.section("likelihood")?, &root.section("data")?, &registry.priors)?;
        if inference.joint_map && !matches!(likelihood.noise, Some(Choice::Fixed(_))) {
            let key = likelihood.family.keys().last().unwrap_or(&"noise");
            let problem = format!(
                "it needs a fixed `likelihood.{key}`, since the joint density has no maximum otherwise"
            );
            return Err(source.fault("inference.joint_map", problem));
        }
        let kernel = root.section("kernel")?;
        let is_automatic = (inference.method.name(), inference.solver) == ("auto", SolverChoice::Auto);
        let is_default_kernel =
            kernel.entries().next().is_none() && is_automatic && field.is_none() && likelihood.is_gaussian();
        let is_large = |field: &FieldConfig| {
            field.needs_mgvi().is_some() || field.prefers_mgvi(likelihood.is_gaussian())
        };
        let takes_mgvi =
            inference.method.name() == "mgvi" || is_automatic && field.as_ref().is_some_and(is_large);
        let mut fallback = if takes_mgvi { vec!["matern32"] } else { kernel::DEFAULT_TYPES.to_vec() };
        fallback.extend(kernel::SUMS.iter().filter(|_| is_default_kernel).map(|sum| sum.0));
        let (kernel, view) =
            (KernelConfig::read(kernel, registry, &fallback)?, View::read(&root.section("data")?)?);
        let (mean, groups) = (root.section("mean")?.allow(&["level", "covariates"])?, kernel.groups());
        if field.iter().flat_map(|field| &field.axes).any(|axis| axis.is_log != view.log_x) {
            return Err(source.fault(
                "field.grid",
                "a field's nodes are evenly spaced, so give a `range`, or a `log_range` under `data.log_x`",
            ));
        } else if field.is_some() && !groups.is_empty() {
            return Err(source.fault("field", "a field cannot have a term with a `group`"));
        }
        let covariates =
            mean.read("covariates", |entry| entry.each_or_none(Entry::column))?.unwrap_or_default();
        if covariates.len() > MAX_COVARIATES {
            return Err(source.fault("mean.covariates", format!("there may be up to {MAX_COVARIATES}")));
        }
        Ok(Self {
            covariates,
            groups,
            view,
            families: registry.priors.clone(),
            data: DataConfig::read(root.section("data")?)?,
            level: mean.read("level", choice::read_level)?,
            kernel,
            predict: Predict::read(root.section("predict")?)?,
            is_default_kernel,
            likelihood,
            field,
            inference,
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
    pub fn options_for_points(&self) -> tables::Options {
        let own = &self.view.options;
        tables::Options { dates: own.dates, encoding: own.encoding, ..Default::default() }
    }

    /// Whether `data.exclude` has any range.
    pub fn excludes_rows(&self) -> bool {
        !self.view.exclude.is_empty()
    }

    /// How many joint draws its results hold.
    pub fn draws(&self) -> usize {
        self.predict.draws()
    }

    pub(crate) fn prefers_mgvi(&self) -> bool {
        self.field.as_ref().is_some_and(|field| field.prefers_mgvi(self.likelihood.is_gaussian()))
    }

    /// The same under a method whose coordinates can be searched for peaks, as a fixed grid's cannot.
    pub(crate) fn for_search(&self) -> Self {
        let mut config = self.clone();
        config.inference.method = Method::Named(std::sync::Arc::new(samplers::Auto));
        config
    }

    /// The groups, the covariates and the exposures or trials, each with the key that names it.
    pub(crate) fn other_columns(&self) -> impl Iterator<Item = (&'static str, &Column)> {
        let groups = self.groups.iter().map(|column| ("kernel", column));
        groups
            .chain(self.covariates.iter().map(|column| ("mean.covariates", column)))
            .chain(self.likelihood.size.iter().map(|(key, column)| (*key, column)))
    }
}
