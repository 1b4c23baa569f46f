//! A whole run: a config in, its results out.

use std::sync::Arc;
use std::time::Instant;

use gp_inference::model::Rival;

use crate::config::resolved::Resolved;
use crate::config::{DataConfig, FileConfig, Section, TargetConfig, axis, choice, rivals};
use crate::{
    Batch, Config, Data, GroupSink, MeanVariance, PriorDraws, Progress, Registry, Result, Smoothing, Source,
    Sweep, lessons,
};

/// The name under which a run's folder keeps data that came from no file.
pub const KEPT_DATA: &str = "data.csv";

/// What a task found.
pub enum Outcome {
    /// A curve through data.
    Smoothing(Box<Smoothing>),
    /// The lesson on one datum.
    MeanVariance(Box<MeanVariance>),
    /// The lesson on fields from white noise.
    PriorDraws(PriorDraws),
    /// A comparison of many fits.
    Sweep(Sweep),
    /// Many series, each fitted on its own.
    Batch(Box<Batch>),
}

/// A finished run.
pub struct Run {
    /// What it found.
    pub outcome: Outcome,
    /// Its config, with the defaults written out.
    pub config: String,
    /// What its folder must keep as [`KEPT_DATA`] for the config to run again.
    pub kept: Kept,
}

/// Data that are in no file.
pub enum Kept {
    /// There are none.
    Nothing,
    /// The bytes of standard input.
    Bytes(Arc<[u8]>),
    /// The fit's own columns.
    Columns,
}

#[derive(Clone, Copy)]
enum Task {
    Smooth,
    PriorDraws,
    MeanVariance,
}

const TASKS: [(&str, Task); 3] =
    [("smooth", Task::Smooth), ("prior-draws", Task::PriorDraws), ("mean-variance", Task::MeanVariance)];

/// Does what a config asks. Under `data.by`, each group's curves go to `groups`.
pub fn run(
    mut source: Source,
    registry: &Registry,
    progress: &dyn Progress,
    groups: &mut impl GroupSink,
) -> Result<Run> {
    source.read_standard_input()?;
    let root = Section::root(&source);
    let task = root.read("task", |entry| entry.choice(TASKS))?.unwrap_or(Task::Smooth);
    let mut resolved = Resolved(source.table.clone());
    let piped = source.piped.clone();
    resolved.fill(&["task"], "smooth");
    let outcome = match task {
        Task::MeanVariance => {
            Outcome::MeanVariance(Box::new(lessons::mean_variance(&source, &mut resolved)?))
        }
        Task::PriorDraws => Outcome::PriorDraws(PriorDraws::run(&source, registry, &mut resolved)?),
        Task::Smooth => {
            for table in ["data", "predict"] {
                let Some(file) = root.section(table)?.read("file", |entry| Ok(source.path(entry.text()?)))?
                else {
                    continue;
                };
                if table == "data" && piped.is_some() {
                    resolved.set(&["data", "file"], KEPT_DATA.into());
                } else {
                    resolved.set_path(&[table, "file"], &file);
                }
            }
            match root.get("sweep") {
                Some(_) => Outcome::Sweep(Sweep::run(&source, registry, progress)?),
                None => smooth(Config::new(source, registry)?, &mut resolved, progress, groups)?,
            }
        }
    };
    Ok(Run { outcome, config: resolved.to_text(), kept: piped.map_or(Kept::Nothing, Kept::Bytes) })
}

impl Run {
    /// The fit, if it is a single one.
    pub fn smoothing(&self) -> Option<&Smoothing> {
        if let Outcome::Smoothing(smoothing) = &self.outcome { Some(smoothing) } else { None }
    }

    /// The run of a fit to columns that the caller held. Its folder keeps them as [`KEPT_DATA`].
    pub fn of(smoothing: Smoothing) -> Self {
        let mut resolved = Resolved(smoothing.fit.config().source.table.clone());
        let given = &smoothing.fit.data().given;
        resolved.fill(&["task"], "smooth");
        // The kept table is written in one plain form, whatever form the caller's cells had.
        resolved.remove("data", &["decimal", "missing", "dates"]);
        resolved.fill(&["data", "file"], KEPT_DATA);
        resolved.fill(&["data", "x"], (1..=given.x.len() as i64).collect::<Vec<_>>());
        resolved.fill(&["data", "y"], given.x.len() as i64 + 1);
        given.err.iter().for_each(|_| resolved.fill(&["data", "err"], given.x.len() as i64 + 2));
        if let TargetConfig::File(points) = &smoothing.fit.config().predict.targets {
            resolved.set_path(&["predict", "file"], points);
        }
        write_defaults(&smoothing, &mut resolved);
        Self {
            outcome: Outcome::Smoothing(Box::new(smoothing)),
            config: resolved.to_text(),
            kept: Kept::Columns,
        }
    }
}

fn smooth(
    config: Config,
    resolved: &mut Resolved,
    progress: &dyn Progress,
    groups: &mut impl GroupSink,
) -> Result<Outcome> {
    progress.stage("reading", None);
    if let DataConfig::File(file @ FileConfig { by: Some(_), .. }) = &config.data {
        let batch = Batch::run(file, config.clone(), progress, groups)?;
        batch.keys.iter().for_each(|(key, column)| resolved.fill(&["data", key], column.clone()));
        return Ok(Outcome::Batch(Box::new(batch)));
    }
    let start = Instant::now();
    let (data, columns) = Data::load(&config)?;
    let reading = start.elapsed().as_secs_f64();
    let mut smoothing = Smoothing::new(config, data, progress)?;
    smoothing.summary.seconds.read = reading;
    columns.into_iter().for_each(|(key, column)| resolved.fill(&["data", key], column));
    write_defaults(&smoothing, resolved);
    Ok(Outcome::Smoothing(Box::new(smoothing)))
}

fn write_defaults(smoothing: &Smoothing, resolved: &mut Resolved) {
    let fit = &smoothing.fit;
    let config = fit.config();
    if let DataConfig::Simulate(simulation) = &config.data {
        resolved.fill(&["data", "simulate", "n"], simulation.count as i64);
        resolved.fill(&["data", "simulate", "seed"], simulation.seed as i64);
    }
    // The priors that a function is drawn from have units of their own, which the fit's would replace.
    let is_drawn = fit.data().truth.as_ref().is_some_and(|truth| !truth.hyperparameters.is_empty());
    if let Some(level) = fit.level().filter(|_| !is_drawn) {
        resolved.fill(&["mean", "level"], choice::level_to_toml(level));
        let was_fitted = |name: &str| smoothing.summary.kernels.contains_key(name);
        let kept =
            config.model.kernel.alternatives.iter().filter(|own| !own.is_on_trial || was_fitted(own.name));
        let types: Vec<&str> = kept.map(|alternative| alternative.name).collect();
        if !types.is_empty() {
            resolved.fill(&["kernel", "type"], types);
        }
        resolved.fill(&["likelihood", "type"], config.model.likelihood.family.name());
        fit.defaults().into_iter().for_each(|(path, default)| resolved.fill(path, choice::to_toml(default)));
    }
    for rival in Rival::ALL {
        resolved.fill(&["rivals", rival.name()], rivals::to_toml(config.model.allowance(rival)));
    }
    let inference = &config.inference;
    resolved.fill(&["inference", "method"], inference.method.name());
    resolved.fill(&["inference", "solver"], inference.solver.name());
    resolved.fill(&["inference", "backend"], inference.backend.name());
    resolved.fill(&["inference", "joint_map"], inference.joint_map);
    resolved.fill(&["inference", "seed"], inference.seed as i64);
    if let Some(axes) = &smoothing.default_grid {
        resolved.fill(&["predict", "grid"], axis::grid_to_toml(axes));
    }
    resolved.fill(&["predict", "draws"], config.predict.draws() as i64);
}
