//! Data with a known truth.

use gp_posterior::{Part, Process};
use kernels::Points;
use likelihoods::{Family, Predictive, Scatter};
use ndarray::{Array1, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{StandardNormal, StudentT};

use super::{Columns, Data, Series, Shape};
use crate::config::{Simulation, View};
use crate::{Config, Error, Result, model};

/// A random function is drawn at the data and at this many even steps, and is linear in between.
const STEPS: usize = 1000;
const USUAL_NOISE: f64 = 0.1;
/// The degrees of freedom of simulated outliers.
const NU: f64 = 3.0;

/// The function that simulated data came from.
#[derive(Clone, Debug)]
pub struct Truth {
    curve: TrueCurve,
    /// The hyperparameters' values, if they were drawn from their priors.
    pub hyperparameters: Vec<(String, f64)>,
}

#[derive(Clone, Debug)]
enum TrueCurve {
    Formula(fn(f64) -> f64),
    Image(fn(f64, f64) -> f64),
    Drawn { x: Vec<f64>, y: Vec<f64> },
}

impl Truth {
    /// Its value, where that is known.
    pub fn at(&self, at: f64) -> Option<f64> {
        self.at_point(&[at])
    }

    /// The same at a point with a coordinate for each input.
    pub fn at_point(&self, point: &[f64]) -> Option<f64> {
        let at = point[0];
        match &self.curve {
            TrueCurve::Image(function) => Some(function(at, *point.get(1)?)),
            TrueCurve::Formula(function) => Some(function(at)).filter(|value| value.is_finite()),
            TrueCurve::Drawn { x, y } => (0.0..=1.0).contains(&at).then(|| {
                let after = x.partition_point(|&x| x < at).max(1);
                y[after - 1] + (y[after] - y[after - 1]) * (at - x[after - 1]) / (x[after] - x[after - 1])
            }),
        }
    }
}

pub(super) fn load(simulation: &Simulation, config: &Config) -> Result<Data> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(simulation.seed);
    if config.field.as_ref().is_some_and(|field| field.blur.is_some()) {
        return Err(config.source.fault("field.blur", "simulated data are not blurred"));
    }
    let (side, is_image) = (simulation.count.isqrt().max(2), matches!(simulation.shape, Shape::Image(_)));
    let pixels = |stride: usize| {
        (0..side * side).map(|k| (k / stride % side) as f64 / (side - 1) as f64).collect::<Vec<f64>>()
    };
    let x: Vec<f64> =
        if is_image { pixels(side) } else { (0..simulation.count).map(|_| rng.random()).collect() };
    let places = || {
        let mut places: Vec<f64> =
            (0..=STEPS).map(|k| k as f64 / STEPS as f64).chain(x.iter().copied()).collect();
        places.sort_by(f64::total_cmp);
        places.dedup();
        places
    };
    let (mut noise, mut hyperparameters) = (simulation.noise.unwrap_or(USUAL_NOISE), Vec::new());
    let curve = match simulation.shape {
        Shape::Formula(function) => TrueCurve::Formula(function),
        Shape::Image(function) => TrueCurve::Image(function),
        Shape::RandomWalk => {
            let x = places();
            let walk = x.iter().scan((0.0, 0.0), |(last, sum): &mut (f64, f64), &x| {
                *sum += (x - std::mem::replace(last, x)).sqrt() * rng.sample::<f64, _>(StandardNormal);
                Some(*sum)
            });
            TrueCurve::Drawn { y: walk.collect(), x }
        }
        Shape::Prior => {
            let places = places();
            let y = draw_from_prior(config, &x, &places, &mut rng, &mut hyperparameters)?;
            let drawn_noise = hyperparameters.pop_if(|_| simulation.noise.is_some()).is_none();
            noise = hyperparameters.last().filter(|_| drawn_noise).map_or(noise, |(_, noise)| *noise);
            TrueCurve::Drawn { x: places, y }
        }
    };
    let truth = Truth { curve, hyperparameters };
    let inputs: Vec<Series> =
        [Series::new("x", x)].into_iter().chain(is_image.then(|| Series::new("z", pixels(1)))).collect();
    let family = simulation.family.unwrap_or(config.likelihood.family);
    let scatters = [Scatter::of(family, &[NU, noise], 1e-100)];
    let observe = |row: usize| {
        let function = truth
            .at_point(&[inputs[0].values[row], inputs[inputs.len() - 1].values[row]])
            .unwrap_or(f64::NAN);
        match family {
            Family::Gaussian => function + noise * rng.sample::<f64, _>(StandardNormal),
            Family::StudentT => function + noise * StudentT::new(NU).map_or(f64::NAN, |own| rng.sample(own)),
            _ => Predictive { scatters: &scatters, size: 1.0 }
                .quantile(rng.random_range(1e-12..1.0 - 1e-12), (function, 0.0)),
        }
    };
    let y = Series::new("y", (0..inputs[0].values.len()).map(observe).collect::<Vec<_>>());
    // With no extra noise allowed, error bars are the only way to account for the scatter.
    let err = simulation
        .error_bars
        .unwrap_or(config.likelihood.is_noiseless())
        .then(|| Series::new("err", vec![noise; y.values.len()]));
    let data = Data::new(Columns { x: inputs, y, err, others: Vec::new() }, config)?;
    Ok(Data { truth: Some(truth), ..data })
}

/// Draws a kernel, its hyperparameters (the noise last) and a function. Default priors take y's spread to be 1.
fn draw_from_prior(
    config: &Config,
    x: &[f64],
    places: &[f64],
    rng: &mut Xoshiro256PlusPlus,
    hyperparameters: &mut Vec<(String, f64)>,
) -> Result<Vec<f64>> {
    let mut config = Config { view: View::default(), ..config.clone() };
    config.likelihood.family = Family::Gaussian;
    let (config, err) = (&config, Some(Series::new("err", vec![1.0; x.len()])));
    let reference = Data::new(Columns { err, ..Columns::xy(x, vec![0.0; x.len()]) }, config)?;
    let mut candidates = model::candidates(config, &reference)?;
    let candidate = candidates.swap_remove(rng.random_range(0..candidates.len()));
    let mut setting: Array1<f64> = candidate.draw_setting(|| rng.random()).into();
    hyperparameters.extend(candidate.parameters.iter().zip(&setting).map(|(p, value)| (p.name(), *value)));
    // Observations this noisy say nothing, so the posterior that the solver draws from is the prior.
    setting[candidate.parameters.len() - 1] = 1e30;
    let (dataset, failed) =
        (&reference.dataset, || Error::Failed("no function could be drawn from the prior".into()));
    let process = Process::new(&candidate.model, dataset)
        .map_err(|error| config.source.fault("data.simulate", error))?;
    if places.len() > process.draw_limit() {
        let most = process.draw_limit() - STEPS - 1;
        return Err(config
            .source
            .fault("data.simulate.n", format!("this kernel can be drawn at {most} points at most")));
    }
    let targets: Points = reference.locate(ndarray::aview1(places).insert_axis(Axis(1)));
    process
        .draw(setting.insert_axis(Axis(0)).view(), &targets, Part::WHOLE, &[rng.random()])
        .remove(0)
        .ok_or_else(failed)
}
