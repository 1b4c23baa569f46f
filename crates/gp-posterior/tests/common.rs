//! Kernels and data sets, shared by the solver tests.

use std::sync::Arc;

use gp_posterior::{Dataset, Level, MeanFunction, Model, Slope};
use kernels::{Factor, Kernel, Points, Product, Registry};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A kernel with one setting of its hyperparameters, the noise not included.
pub struct Example {
    pub name: String,
    pub kernel: Kernel,
    pub theta: Vec<f64>,
}

/// Builds a sum of products from text such as `matern32*cosine+brownian`, with lengths near `length`.
///
/// An oscillator's quality follows a colon.
pub fn example(name: &str, length: f64, data: &Dataset) -> Example {
    let registry = Registry::builtin().with::<kernel_gibbs::Gibbs>();
    let (mut theta, mut terms) = (Vec::new(), Vec::new());
    for term in name.split('+') {
        let (mut factors, mut amplitude) = (Vec::new(), data.spread);
        for factor in term.split('*') {
            let (kind, number) = factor.split_once(':').unwrap_or((factor, "2"));
            let single: Factor =
                Kernel::single(registry.get(kind).unwrap(), &data.spans).terms.remove(0).factors.remove(0);
            let first = theta.len();
            let values = [length * (1.0 + 0.37 * first as f64), number.parse().unwrap()];
            theta.extend(&values[..single.parameters.len()]);
            amplitude /= data.spans[0].powf(single.kind.amplitude_power);
            let shift = |indices: &[usize]| indices.iter().map(|index| index + first).collect();
            factors.push(Factor {
                scales: shift(&single.scales),
                parameters: shift(&single.parameters),
                ..single
            });
        }
        terms.push(Product { amplitude: theta.len(), weights: Vec::new(), factors });
        theta.push(amplitude);
    }
    Example {
        name: name.into(),
        kernel: Kernel { terms, spans: data.spans.clone(), zoom: None, shear: None },
        theta,
    }
}

pub fn model(example: &Example, data: &Dataset) -> Model {
    let level = Level { mu: data.mean + data.spread, sigma: 3.0 * data.spread };
    let has_slope = example.kernel.factors().any(|factor| factor.kind.free_slope);
    Model {
        slopes: has_slope
            .then_some(Slope { input: 0, pivot: 0.0, sigma: data.spread / data.spans[0] })
            .into_iter()
            .collect(),
        ..Model::new(example.kernel.clone(), level)
    }
}

/// A sine of period about 2 with uniform noise at these points, in the given unit of x.
pub fn series(x: &[f64], unit: f64, noise: f64, with_errors: bool) -> Arc<Dataset> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(x.len() as u64);
    let y: Vec<f64> = x.iter().map(|x| 5.0 + (3.0 * x).sin() + noise * rng.random_range(-1.7..1.7)).collect();
    let err: Vec<f64> = x.iter().map(|_| noise * rng.random_range(0.0..2.0)).collect();
    let x: Vec<f64> = x.iter().map(|x| x * unit).collect();
    Arc::new(Dataset::new(&[&x], &y, with_errors.then_some(&err)))
}

pub fn uneven(count: usize, span: f64, seed: u64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| rng.random_range(0.0..span)).collect()
}

/// A wave on random points, followed by a column of groups whose noises differ.
pub fn grouped(count: usize, inputs: usize, groups: usize, with_errors: bool) -> Arc<Dataset> {
    let mut columns: Vec<Vec<f64>> =
        (0..inputs).map(|input| uneven(count, 4.0, (count + input) as u64)).collect();
    columns.push((0..count).map(|row| (row % groups) as f64).collect());
    let scatter = uneven(count, 0.3, 7);
    let y: Vec<f64> = (0..count)
        .map(|k| 5.0 + (3.0 * columns[0][k]).sin() + scatter[k] * (1.0 + columns[inputs][k]))
        .collect();
    let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
    Arc::new(Dataset::new(&columns, &y, with_errors.then_some(&uneven(count, 0.2, 8))))
}

/// a·exp(b·x).
pub struct Decay;

impl MeanFunction for Decay {
    fn values(&self, parameters: &[f64], points: &Points) -> Vec<f64> {
        points.along(0).iter().map(|x| parameters[0] * (parameters[1] * x).exp()).collect()
    }
}
