//! Each solver's likelihoods, predictions and draws, for a batch of settings that share no work.

use std::sync::Arc;

use criterion::{Criterion, Throughput};
use experiment::Registry;
use gp_posterior::{Conditioning, Dataset, Geometry, Level, Model, Part, Plan, Process, SolverChoice};
use kernels::{Kernel, Points};
use ndarray::Array2;

const SETTINGS: usize = 16;

pub fn bench(criterion: &mut Criterion, registry: &Registry) {
    let cases = [
        (SolverChoice::Dense, "matern52", 500),
        (SolverChoice::StateSpace, "matern32", 100_000),
        (SolverChoice::Basis, "squared-exponential", 100_000),
        (SolverChoice::Vecchia, "matern32", 20_000),
    ];
    for (solver, name, count) in cases {
        let x: Vec<f64> = (0..count).map(|k| (f64::from(k) * 0.618_033_988_7).fract()).collect();
        let y: Vec<f64> = x.iter().map(|x| (30.0 * x).sin() + 0.1 * (1e7 * x).sin()).collect();
        let z: Vec<f64> = (0..count).map(|k| f64::from(k) / f64::from(count)).collect();
        let inputs = 1 + usize::from(solver == SolverChoice::Vecchia);
        let data = Arc::new(Dataset::new(&[&x[..], &z][..inputs], &y, None));
        let conditioning = Conditioning { neighbours: 32, group: 16, knots: 0 };
        let plan = (inputs > 1)
            .then(|| Arc::new(Plan::new(Arc::new(Geometry::new(&data.x, &[1.0; 2])), conditioning)));
        let kernel = Kernel::single(registry.kernels.get(name).expect("a built-in kernel"), &data.spans);
        let (level, backend) = (Level { mu: 0.0, sigma: 10.0 }, linalg_core::backends()[0]);
        let model = Model { kernel, level, slopes: Vec::new(), field: None, solver, backend };
        let process = Process::with_plan(&model, &data, plan).expect("the solver serves its kernel");
        let settings =
            Array2::from_shape_fn((SETTINGS, 3), |(row, k)| [0.05 + 0.002 * row as f64, 1.0, 0.1][k]);
        let (targets, seeds) = (Points::from_fn(200, inputs, |k, _| k as f64 / 200.0), [0; SETTINGS]);
        let mut group = criterion.benchmark_group(format!("solver/{}/{count}", process.solver()));
        group.throughput(Throughput::Elements(SETTINGS as u64));
        group.bench_function("likelihood", |b| b.iter(|| process.likelihoods(settings.view())));
        if process.gradients(settings.view(), &[0, 1]).is_some() {
            group.bench_function("gradient", |b| b.iter(|| process.gradients(settings.view(), &[0, 1])));
        }
        group.bench_function("predict", |b| {
            b.iter(|| process.predict(settings.view(), &targets, Part::WHOLE))
        });
        group.bench_function("draw", |b| {
            b.iter(|| process.draw(settings.view(), &targets, Part::WHOLE, &seeds))
        });
    }
}
