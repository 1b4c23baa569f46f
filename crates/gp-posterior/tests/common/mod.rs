//! Kernels, awkward data sets and a textbook solution, shared by the solver tests.

use std::sync::Arc;

use gp_posterior::{Dataset, Level, Model, Slope, SolverChoice};
use kernels::{Factor, Kernel, Product, Registry};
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
    Example { name: name.into(), kernel: Kernel { terms, spans: data.spans.clone() }, theta }
}

pub fn model(example: &Example, data: &Dataset, solver: SolverChoice) -> Model {
    let has_slope = example.kernel.factors().any(|factor| factor.kind.free_slope);
    Model {
        kernel: example.kernel.clone(),
        level: Level { mu: data.mean + data.spread, sigma: 3.0 * data.spread },
        slopes: has_slope
            .then_some(Slope { input: 0, pivot: 0.0, sigma: data.spread / data.spans[0] })
            .into_iter()
            .collect(),
        field: None,
        solver,
        backend: linalg_core::backends()[0],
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
