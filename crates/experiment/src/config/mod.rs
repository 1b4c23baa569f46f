//! The config schema: every key is read, checked and given its meaning here and nowhere else.

pub(crate) mod axis;
pub(crate) mod choice;
mod data;
mod entry;
mod inference;
pub(crate) mod kernel;
mod predict;
pub(crate) mod quantity;
pub(crate) mod resolved;
mod source;

pub(crate) use axis::Axis;
pub(crate) use choice::Choice;
pub(crate) use data::{DataConfig, FileConfig, Simulation, View};
pub(crate) use entry::{Entry, Section, column_name, suggestion};
use gp_posterior::{Level, MAX_FIELD_NODES, SolverChoice};
pub(crate) use inference::{Inference, MAX_NEIGHBOURS, Method};
pub(crate) use kernel::KernelConfig;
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
    pub(crate) noise: Option<Choice>,
    pub(crate) field: Option<Vec<Axis>>,
    pub(crate) inference: Inference,
    pub(crate) predict: Predict,
}

impl Config {
    /// Checks everything that can be checked without the data.
    pub fn new(source: Source, registry: &Registry) -> Result<Self> {
        let root = Section::root(&source).allow(&TABLES)?;
        let inference = Inference::read(root.section("inference")?, registry)?;
        let field = root.read("field", read_field)?;
        let likelihood = root.section("likelihood")?.allow(&["type", "noise"])?;
        likelihood.read("type", |entry| entry.choice([("gaussian", ())]))?;
        let noise = likelihood.read("noise", |entry| Choice::read(entry, &registry.priors, true))?;
        if inference.joint_map && !matches!(noise, Some(Choice::Fixed(_))) {
            let problem =
                "it needs a fixed `likelihood.noise`, since the joint density has no maximum otherwise";
            return Err(source.fault("inference.joint_map", problem));
        }
        let kernel = root.section("kernel")?;
        let is_default_kernel = kernel.entries().next().is_none()
            && (inference.method.name(), inference.solver, &field) == ("auto", SolverChoice::Auto, &None);
        let mut fallback = kernel::DEFAULT_TYPES.to_vec();
        fallback.extend(kernel::SUMS.iter().filter(|_| is_default_kernel).map(|sum| sum.0));
        let (kernel, view) =
            (KernelConfig::read(kernel, registry, &fallback)?, View::read(&root.section("data")?)?);
        let (mean, groups) = (root.section("mean")?.allow(&["level", "covariates"])?, kernel.groups());
        if field.iter().flatten().any(|axis| axis.is_log != view.log_x) {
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
            noise,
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

    /// Whether `data.exclude` has any range.
    pub fn excludes_rows(&self) -> bool {
        !self.view.exclude.is_empty()
    }

    /// How many joint draws its results hold.
    pub fn draws(&self) -> usize {
        self.predict.draws()
    }

    /// The groups and then the covariates, each with the key that names it.
    pub(crate) fn other_columns(&self) -> impl Iterator<Item = (&'static str, &Column)> {
        let groups = self.groups.iter().map(|column| ("kernel", column));
        groups.chain(self.covariates.iter().map(|column| ("mean.covariates", column)))
    }
}

fn read_field(entry: &Entry) -> Result<Vec<Axis>> {
    Axis::read_grid(&entry.section()?.allow(&["grid"])?.require("grid")?, MAX_FIELD_NODES)
}
