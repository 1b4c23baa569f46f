//! One vector of white noise, turned into a field by each of several kernels.

use gp_inference::lessons::{field_from_noise, white_noise};
use gp_inference::model::Axis;
use rayon::prelude::*;
use toml::Value;

use crate::config::resolved::Resolved;
use crate::config::{Section, TargetConfig, axis};
use crate::{Config, Registry, Result, Series, Source};

/// The root takes an eigendecomposition, whose time grows as the cube of this.
const MAX_POINTS: usize = 4000;
/// Each has a panel of the figure.
const MAX_FIELDS: usize = 24;
/// The points of the usual grid, from 0 to 1.
const USUAL_POINTS: usize = 100;
/// Below, near and far above the spacing of those.
const USUAL_SCALES: [f64; 3] = [0.002, 0.02, 0.2];

/// Fields that share their white noise.
#[derive(Clone, Debug)]
pub struct PriorDraws {
    /// Where the fields are drawn.
    pub x: Vec<f64>,
    /// The white noise.
    pub noise: Vec<f64>,
    /// Each field, named by what sets it apart.
    pub fields: Vec<Series>,
}

impl PriorDraws {
    pub(crate) fn run(source: &Source, registry: &Registry, resolved: &mut Resolved) -> Result<Self> {
        let root = Section::root(source).allow(&["task", "kernel", "field", "predict", "inference"])?;
        root.section("inference")?.allow(&["seed", "backend"])?;
        root.section("predict")?.allow(&["grid"])?;
        if root.get("kernel").is_none() {
            resolved.fill(&["kernel", "type"], "squared-exponential");
            resolved.fill(&["kernel", "scale"], USUAL_SCALES.to_vec());
        }
        let mut source = source.clone();
        source.table.clone_from(&resolved.0);
        let variants = variants(&source)?;
        let configs = variants
            .iter()
            .map(|(_, source)| Config::new(source.clone(), registry))
            .collect::<Result<Vec<_>>>()?;
        let grid = grid(&configs[0])?;
        resolved.fill(&["field", "grid"], axis::to_toml(grid));
        resolved.fill(&["inference", "seed"], configs[0].inference.seed as i64);
        let x = Axis::nodes(&[grid]).column(0).to_vec();
        let noise = white_noise(x.len(), configs[0].inference.seed);
        let fields = variants.par_iter().zip(configs).map(|((name, _), config)| {
            Ok(Series::new(name, config.located(field_from_noise(&config.model, &x, &noise))?))
        });
        Ok(Self { fields: fields.collect::<Result<_>>()?, noise, x })
    }
}

/// A config for each value of the one key in `[kernel]` that lists several.
fn variants(source: &Source) -> Result<Vec<(String, Source)>> {
    let kernel = Section::root(source).section("kernel")?;
    let leaves = kernel.flattened(&|table| table.contains_key("prior"))?;
    let mut lists = leaves.iter().filter(|(name, entry)| entry.value.is_array() && !name.ends_with("inputs"));
    let Some((name, list)) = lists.next() else { return Ok(vec![("field".into(), source.clone())]) };
    if let Some((_, second)) = lists.next() {
        return Err(second.fault(format!("only one key may list several values, and `{name}` does")));
    }
    if list.value.as_array().is_some_and(|values| values.len() > MAX_FIELDS) {
        return Err(list.fault(format!("it may list up to {MAX_FIELDS} values")));
    }
    list.each(|entry| {
        let mut variant = source.clone();
        variant.set(&entry.key, entry.value.clone(), source.place(&entry.key))?;
        let value =
            if let Value::String(word) = entry.value { word.clone() } else { entry.value.to_string() };
        Ok((format!("{name} = {value}"), variant))
    })
}

fn grid(config: &Config) -> Result<Axis> {
    let (key, axes) = match (&config.predict.targets, &config.model.field) {
        (TargetConfig::Grid(axes), _) => ("predict.grid", axes),
        (_, Some(field)) => ("field.grid", &field.axes),
        _ => return Ok(Axis::linear(0.0, 1.0, USUAL_POINTS)),
    };
    match axes[..] {
        [axis] if axis.steps.points <= MAX_POINTS => Ok(axis),
        _ => Err(config.source.fault(key, format!("prior draws take one axis of up to {MAX_POINTS} points"))),
    }
}
