//! One call that benchmarks a solver with criterion: [`solver`].

use std::sync::Arc;

use criterion::{Criterion, Throughput};
use kernels::{Kernel, KernelType, Points, Role};
use ndarray::Array2;

use crate::{Dataset, Level, Model, Part, Process, SolverFactory};

/// Two full sets of lanes.
const SETTINGS: usize = 16;
/// About as many as a figure has.
const TARGETS: usize = 200;
/// Multiples of the golden ratio are uneven, and never tie.
const GOLDEN: f64 = 0.618_033_988_7;
/// The first setting's lengths, which suit the data's wave.
const LENGTH: f64 = 0.05;
/// What each later setting adds to its lengths, so that no two share work.
const LENGTH_STEP: f64 = 0.002;
/// The noise of the data and of every setting.
const NOISE: f64 = 0.1;

/// A noisy wave on uneven points in the unit interval, or for two inputs in the unit square.
pub fn dataset(rows: usize, inputs: usize) -> Arc<Dataset> {
    let x: Vec<f64> = (0..rows).map(|k| (k as f64 * GOLDEN).fract()).collect();
    let z: Vec<f64> = (0..rows).map(|k| k as f64 / rows as f64).collect();
    let y: Vec<f64> = x.iter().map(|x| (30.0 * x).sin() + NOISE * (1e7 * x).sin()).collect();
    Arc::new(Dataset::new(&[&x[..], &z][..inputs], &y, None))
}

/// Times a solver's likelihoods, predictions, draws and any gradients, for a kernel on this many rows in one input.
///
/// # Panics
///
/// If the solver does not serve the kernel.
pub fn solver(criterion: &mut Criterion, factory: &dyn SolverFactory, kind: KernelType, rows: usize) {
    solver_on(criterion, factory, kind, &dataset(rows, 1));
}

/// The same on given data that span about 1, such as a [`dataset`].
pub fn solver_on(
    criterion: &mut Criterion,
    factory: &dyn SolverFactory,
    kind: KernelType,
    data: &Arc<Dataset>,
) {
    let model = Model::new(Kernel::single(kind, &data.spans), Level { mu: 0.0, sigma: 10.0 });
    let process = Process::new(&model, data, factory).expect("the solver serves the kernel");
    let entry = |(row, k): (usize, usize)| match kind.parameters.get(k) {
        Some(parameter) if matches!(parameter.role, Role::Number { .. }) => parameter.example(0.5),
        Some(_) => LENGTH + LENGTH_STEP * row as f64,
        None if model.layout.noise.contains(&k) => NOISE,
        None => 1.0,
    };
    let settings = Array2::from_shape_fn((SETTINGS, model.layout.width()), entry);
    let settings = settings.view();
    let targets = Points::from_fn(TARGETS, data.spans.len(), |k, _| k as f64 / TARGETS as f64);
    let wanted: Vec<usize> = model.layout.kernel.clone().collect();
    let mut group = criterion.benchmark_group(format!("solver/{}/{}", process.solver(), data.count()));
    group.throughput(Throughput::Elements(SETTINGS as u64));
    group.bench_function("likelihood", |b| b.iter(|| process.likelihoods(settings)));
    if process.gradients(settings, &wanted).is_some() {
        group.bench_function("gradient", |b| b.iter(|| process.gradients(settings, &wanted)));
    }
    group.bench_function("predict", |b| b.iter(|| process.predict(settings, &targets, Part::WHOLE)));
    group
        .bench_function("draw", |b| b.iter(|| process.draw(settings, &targets, Part::WHOLE, &[0; SETTINGS])));
    group.finish();
}
