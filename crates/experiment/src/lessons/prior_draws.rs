//! One vector of white noise, turned into a field by each of several kernels.

use kernels::Entries;
use linalg_core::{Eigen, Matrix};
use ndarray::{Array1, Array2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;
use toml::Value;

use crate::config::resolved::Resolved;
use crate::config::{Axis, Section, TargetConfig, axis};
use crate::data::{Columns, Series};
use crate::{Config, Data, Error, Registry, Result, Source, model};

/// The root takes an eigendecomposition, whose time grows as the cube of this.
const MAX_POINTS: usize = 4000;
const MAX_FIELDS: usize = 24;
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
        resolved.fill(&["field", "grid"], grid.to_toml());
        resolved.fill(&["inference", "seed"], configs[0].inference.seed as i64);
        let x = axis::nodes(&[grid]).column(0).to_vec();
        let rng = Xoshiro256PlusPlus::seed_from_u64(configs[0].inference.seed);
        let noise: Array1<f64> = rng.sample_iter(StandardNormal).take(x.len()).collect();
        // Default priors need data for their units, and these have a spread of 1.
        let err = Some(Series::new("err", vec![1.0; x.len()]));
        let data = Data::new(Columns { err, ..Columns::xy(&x[..], vec![0.0; x.len()]) }, &configs[0])?;
        let fields = variants.par_iter().zip(configs).map(|((name, _), config)| {
            Ok(Series::new(name, field(Config { field: None, ..config }, &data, &noise)?))
        });
        Ok(Self { fields: fields.collect::<Result<_>>()?, noise: noise.to_vec(), x })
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
    let (key, axes) = match (&config.predict.targets, &config.field) {
        (TargetConfig::Grid(axes), _) => ("predict.grid", axes),
        (_, Some(field)) => ("field.grid", &field.axes),
        _ => return Ok(Axis::linear(0.0, 1.0, 100)),
    };
    match axes[..] {
        [axis] if axis.steps.points <= MAX_POINTS => Ok(axis),
        _ => Err(config.source.fault(key, format!("prior draws take one axis of up to {MAX_POINTS} points"))),
    }
}

/// The symmetric root exists for a singular covariance too, and smooths the noise where it stands.
fn field(config: Config, data: &Data, noise: &Array1<f64>) -> Result<Vec<f64>> {
    let [candidate] = &model::candidates(&config, data)?[..] else {
        return Err(config.source.fault("kernel", "prior draws need a `type`"));
    };
    let (mut covariance, mut scratch) = (Matrix::default(), Matrix::default());
    let mut setting = candidate.draw_setting(|| 0.5);
    for (value, parameter) in setting.iter_mut().zip(&candidate.parameters).filter(|(_, p)| p.is_default) {
        *value = parameter.guess.unwrap_or(*value);
    }
    candidate.model.kernel.covariance(
        &setting,
        Entries::Lower(&data.dataset.x),
        &mut covariance,
        &mut scratch,
    );
    let covariance: Array2<f64> = covariance.to_array();
    let eigen =
        Eigen::of(covariance.view()).ok_or_else(|| Error::Failed("the covariance is not finite".into()))?;
    let rounding = 1e-15 * eigen.values[noise.len() - 1];
    let roots = eigen.values.mapv(|value| if value > rounding { value.sqrt() } else { 0.0 });
    Ok(eigen.vectors.dot(&(noise.dot(&eigen.vectors) * roots)).to_vec())
}
