//! The config of the lesson on one datum from a normal distribution of unknown mean and variance.

use gp_inference::Level;
use gp_inference::model::Axis;

use crate::config::choice::{level_to_toml, read_level};
use crate::config::resolved::Resolved;
use crate::config::{Entry, MAX_DRAWS, Section, axis};
use crate::{Error, MeanVariance, Result, Source};

const NAMES: [&str; 2] = ["mu", "log_v"];
/// Each node is a row of the lesson's table.
const MAX_POINTS: usize = 1_000_000;
/// Wide beside the usual datum of 1, so that the likelihood's funnel shows.
const PRIOR_VARIANCE: f64 = 5.0;
/// The grid reaches a little over two standard deviations of that prior.
const REACH: f64 = 5.0;
/// About one for each pixel of a panel.
const POINTS: usize = 300;
/// Enough to show where the posterior's mass lies, without hiding it.
const DRAWS: usize = 30;

pub(crate) fn mean_variance(source: &Source, resolved: &mut Resolved) -> Result<MeanVariance> {
    let root = Section::root(source).allow(&["task", "data", "prior", "inference", "predict"])?;
    let datum = root.section("data")?.allow(&["value"])?.read("value", Entry::number)?.unwrap_or(1.0);
    let predict = root.section("predict")?.allow(&["draws"])?;
    let count = predict.read("draws", |entry| entry.count(0, MAX_DRAWS))?.unwrap_or(DRAWS);
    let inference = root.section("inference")?.allow(&["method", "seed", "grid"])?;
    inference.read("method", |entry| entry.choice([("grid", ())]))?;
    let seed = inference.read("seed", Entry::seed)?.unwrap_or(0);
    let given_priors = root.section("prior")?.allow(&NAMES)?;
    let given_axes = inference.section("grid")?.allow(&NAMES)?;
    let mut priors = [Level { mu: 0.0, sigma: PRIOR_VARIANCE.sqrt() }; 2];
    let mut axes = [Axis::linear(-REACH, REACH, POINTS); 2];
    for (k, name) in NAMES.into_iter().enumerate() {
        priors[k] = given_priors.read(name, read_normal)?.unwrap_or(priors[k]);
        axes[k] = given_axes.read(name, read_range)?.unwrap_or(axes[k]);
        resolved.fill(&["prior", name], level_to_toml(priors[k]));
        resolved.fill(&["inference", "grid", name], axis::to_toml(axes[k]));
    }
    Axis::check_size(&axes, MAX_POINTS).map_err(|problem| given_axes.fault(problem))?;
    resolved.fill(&["data", "value"], datum);
    resolved.fill(&["inference", "seed"], seed as i64);
    resolved.fill(&["predict", "draws"], count as i64);
    MeanVariance::new(datum, priors, axes.map(|axis| axis.steps), count, seed)
        .ok_or_else(|| Error::Input("the posterior is zero everywhere on `inference.grid`".into()))
}

fn read_normal(entry: &Entry) -> Result<Level> {
    entry.section()?;
    read_level(entry)
}

fn read_range(entry: &Entry) -> Result<Axis> {
    entry.section()?.allow(&["range", "points"])?;
    axis::read(entry)
}
