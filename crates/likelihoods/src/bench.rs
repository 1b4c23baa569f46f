//! One call that benchmarks a likelihood with criterion: [`likelihood`].

use criterion::{Criterion, Throughput};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::{Family, Likelihood, Predictive};

/// Few enough rows to stay on one thread.
const COUNT: usize = 1024;
/// Variances of the function that take the short and the long quadrature.
const VARIANCES: [(&str, f64); 2] = [("tilted-narrow", 0.01), ("tilted-wide", 1.0)];

/// Times a likelihood's density, its tilted moments, its work for MGVI and its predictive quantiles.
pub fn likelihood<L: Likelihood>(criterion: &mut Criterion) {
    family(criterion, Family::of::<L>());
}

/// The same for a [`Family`].
pub fn family(criterion: &mut Criterion, family: Family) {
    let parameters: Vec<f64> = family.parameters().iter().map(|parameter| parameter.example(0.0)).collect();
    let distribution = family.at(&parameters, 0.0);
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let function: Vec<f64> = (0..COUNT).map(|row| (row as f64).sin()).collect();
    let y: Vec<f64> = function.iter().map(|&f| distribution.draw(1.0, f, rng)).collect();
    let sizes = [1.0; COUNT];
    let mut group = criterion.benchmark_group(format!("likelihood/{}", family.name()));
    group.throughput(Throughput::Elements(COUNT as u64));
    group.bench_function("density", |b| {
        b.iter(|| y.iter().zip(&function).map(|(&y, &f)| distribution.log_density(y, 1.0, f)).sum::<f64>())
    });
    for (name, variance) in VARIANCES {
        let variances = [variance; COUNT];
        group.bench_function(name, |b| b.iter(|| distribution.tilted(&y, &sizes, &function, &variances)));
    }
    group.bench_function("mirrored", |b| {
        b.iter(|| distribution.mirrored(&y, &sizes, &function, &[0.1; COUNT]))
    });
    let predictive = Predictive { distributions: &[distribution], size: 1.0 };
    group.throughput(Throughput::Elements(1));
    group.bench_function("quantile", |b| b.iter(|| predictive.quantile(0.975, (1.0, 0.5))));
    group.finish();
}
