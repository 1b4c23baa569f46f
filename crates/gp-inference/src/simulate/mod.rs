//! Data with a known truth.

mod accuracy;
mod functions;

use std::sync::Arc;

pub use accuracy::Accuracy;
pub use functions::{FUNCTIONS, Shape};
use gp_posterior::Part;
use likelihoods::{Domain, Parameter};
use ndarray::{Array1, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::candidates::candidates;
use crate::conditioned::Gaussian;
use crate::data::TrueCurve;
use crate::model::{Observation, View};
use crate::problem::Problem;
use crate::{Columns, Data, Error, Family, Inference, Model, Result, Series, Truth};

/// A random function is drawn at the data and at this many even steps, and is linear in between.
const STEPS: usize = 1000;
/// The test functions vary by about 1, so this noise leaves them plain to see.
const USUAL_NOISE: f64 = 0.1;
/// Any shape of a simulated likelihood. As degrees of freedom it gives clear outliers that still have a variance.
const SHAPE: f64 = 3.0;
/// A noise at which observations say nothing, so that a solver's posterior is the prior.
const UNINFORMATIVE: f64 = 1e30;
/// Keeps a noise of zero from being divided by.
const LEAST_NOISE: f64 = 1e-100;

/// How to make data.
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    /// The true function.
    pub shape: Shape,
    /// The number of rows.
    pub count: usize,
    /// The noise or the dispersion. Without it a function from the prior has the noise that was drawn with it.
    pub noise: Option<f64>,
    /// The seed of the points, the function and the scatter.
    pub seed: u64,
    /// How the values scatter, if not as the model's likelihood says.
    pub family: Option<Family>,
    /// Whether the noise is passed on as known error bars.
    pub error_bars: Option<bool>,
}

impl Simulation {
    /// Data to fit with this model.
    pub fn data(&self, model: &Model, inference: &Inference) -> Result<Data> {
        if model.field.as_ref().is_some_and(|field| field.blur.is_some()) {
            return Err(Error::at("field.blur", "simulated data are not blurred"));
        } else if self.count < 2 {
            return Err(Error::at("data.simulate.n", "a fit needs at least two rows"));
        }
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let inputs = self.inputs(&mut rng);
        let (truth, noise) = self.truth(&inputs[0].values, model, inference, &mut rng)?;
        let family = self.family.unwrap_or(model.likelihood.family);
        let value =
            |parameter: &Parameter| if parameter.domain == Domain::NonNegative { noise } else { SHAPE };
        let distribution =
            family.at(&family.parameters().iter().map(value).collect::<Vec<_>>(), noise.max(LEAST_NOISE));
        let size = f64::from(!Observation::from(family).has_noise());
        let observe = |row: usize| {
            let point: Vec<f64> = inputs.iter().map(|input| input.values[row]).collect();
            distribution.draw(size, truth.at_point(&point).unwrap_or(f64::NAN), &mut rng)
        };
        let y = Series::new("y", (0..inputs[0].values.len()).map(observe).collect::<Vec<_>>());
        // With no extra noise allowed, error bars are the only way to account for the scatter.
        let has_error_bars = self.error_bars.unwrap_or(model.likelihood.is_noiseless());
        let err = has_error_bars.then(|| Series::new("err", vec![noise; y.values.len()]));
        let data = Data::new(Columns { x: inputs, y, err, others: Vec::new() }, model)?;
        Ok(Data { truth: Some(truth), ..data })
    }

    fn inputs(&self, rng: &mut Xoshiro256PlusPlus) -> Vec<Series> {
        let Shape::Image(_) = self.shape else {
            return vec![Series::new("x", (0..self.count).map(|_| rng.random()).collect::<Vec<f64>>())];
        };
        let side = self.count.isqrt().max(2);
        let pixels = |stride: usize| {
            (0..side * side).map(|k| (k / stride % side) as f64 / (side - 1) as f64).collect::<Vec<f64>>()
        };
        vec![Series::new("x", pixels(side)), Series::new("z", pixels(1))]
    }

    /// The function, and the noise around it.
    fn truth(
        &self,
        x: &[f64],
        model: &Model,
        inference: &Inference,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<(Truth, f64)> {
        let places = || {
            let mut places: Vec<f64> =
                (0..=STEPS).map(|k| k as f64 / STEPS as f64).chain(x.iter().copied()).collect();
            places.sort_by(f64::total_cmp);
            places.dedup();
            places
        };
        let curve = match self.shape {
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
            Shape::Prior => return self.draw_from_prior(prior_problem(model, inference, x)?, places(), rng),
        };
        Ok((Truth { curve, hyperparameters: Vec::new() }, self.noise.unwrap_or(USUAL_NOISE)))
    }

    /// Draws a kernel, its hyperparameters and a function.
    fn draw_from_prior(
        &self,
        problem: Problem,
        places: Vec<f64>,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<(Truth, f64)> {
        let mut candidates = candidates(&problem)?;
        let candidate = candidates.swap_remove(rng.random_range(0..candidates.len()));
        let mut setting = candidate.draw_setting(|| rng.random());
        let noise = self.noise.unwrap_or(candidate.noise(&setting, 0));
        let noises = candidate.model.layout.noise.clone();
        let drawn = (0..setting.len()).filter(|k| self.noise.is_none() || !noises.contains(k));
        let hyperparameters = drawn.map(|k| (candidate.parameters[k].name(), setting[k])).collect();
        setting[noises].fill(UNINFORMATIVE);
        let process =
            Gaussian::new(&candidate.model, &problem.data.dataset, &problem.inference.solver, None)?.process;
        if places.len() > process.draw_limit() {
            let most = process.draw_limit() - STEPS - 1;
            return Err(Error::at(
                "data.simulate.n",
                format!("this kernel can be drawn at {most} points at most"),
            ));
        }
        let targets = problem.data.locate(ndarray::aview1(&places).insert_axis(Axis(1)));
        let setting = Array1::from(setting).insert_axis(Axis(0));
        let y = process.draw(setting.view(), &targets, Part::WHOLE, &[rng.random()]).remove(0);
        let y = y.map_err(|cause| Error::numerical("no function could be drawn from the prior", cause))?;
        Ok((Truth { curve: TrueCurve::Drawn { x: places, y }, hyperparameters }, noise))
    }
}

/// The model's prior at these points. Default priors need data for their units, and these have a spread of 1.
pub(crate) fn prior_problem(model: &Model, inference: &Inference, x: &[f64]) -> Result<Problem> {
    let mut model = model.clone();
    let stated = &model.likelihood;
    let dispersion =
        stated.family.parameters().iter().find(|parameter| parameter.domain == Domain::NonNegative);
    let noise = match dispersion {
        _ if stated.has_noise() => stated.noise.clone(),
        Some(dispersion) => stated.given(dispersion.name).cloned(),
        None => Some(0.0.into()),
    };
    // The sums are on trial for Gaussian data alone.
    let has_trials = stated.family.is_gaussian();
    model.kernel.alternatives.retain(|alternative| has_trials || !alternative.is_on_trial);
    model.likelihood = Observation { noise, ..Observation::default() };
    model.view = View::default();
    let err = Some(Series::new("err", vec![1.0; x.len()]));
    let data = Data::new(Columns { err, ..Columns::xy(x, vec![0.0; x.len()]) }, &model)?;
    Ok(Problem { model: Arc::new(model), inference: inference.clone(), data: Arc::new(data) })
}
