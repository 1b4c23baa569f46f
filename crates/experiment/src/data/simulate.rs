//! Data with a known truth.

use gp_posterior::{Part, Process};
use kernels::Points;
use ndarray::{Array1, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{Columns, Data, Series, Shape};
use crate::config::{Choice, Simulation, View};
use crate::{Config, Error, Result, model};

/// A random function is drawn at the data and at this many even steps, and is linear in between.
const STEPS: usize = 1000;
const USUAL_NOISE: f64 = 0.1;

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
    Drawn { x: Vec<f64>, y: Vec<f64> },
}

impl Truth {
    /// Its value, where that is known.
    pub fn at(&self, at: f64) -> Option<f64> {
        match &self.curve {
            TrueCurve::Formula(function) => Some(function(at)).filter(|value| value.is_finite()),
            TrueCurve::Drawn { x, y } => (0.0..=1.0).contains(&at).then(|| {
                let after = x.partition_point(|&x| x < at).max(1);
                y[after - 1] + (y[after] - y[after - 1]) * (at - x[after - 1]) / (x[after] - x[after - 1])
            }),
        }
    }
}

fn data(x: &[f64], y: Vec<f64>, err: Option<f64>, config: &Config) -> Result<Data> {
    let err = err.map(|err| Series::new("err", vec![err; x.len()]));
    Data::new(Columns { err, ..Columns::xy(x, y) }, config)
}

pub(super) fn load(simulation: &Simulation, config: &Config) -> Result<Data> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(simulation.seed);
    let x: Vec<f64> = (0..simulation.count).map(|_| rng.random()).collect();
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
    let observe = |&x: &f64| truth.at(x).unwrap_or(f64::NAN) + noise * rng.sample::<f64, _>(StandardNormal);
    // With no extra noise allowed, error bars are the only way to account for the scatter.
    let error_bars = simulation.error_bars.unwrap_or(config.noise == Some(Choice::Fixed(0.0)));
    let data = data(&x, x.iter().map(observe).collect(), error_bars.then_some(noise), config)?;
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
    let reference =
        data(x, vec![0.0; x.len()], Some(1.0), &Config { view: View::default(), ..config.clone() })?;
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
