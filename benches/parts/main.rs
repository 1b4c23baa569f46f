//! Every registered kernel, prior, likelihood, backend, solver and integrator, each on its own.

mod factorisations;
mod fits;
mod integrators;
mod solvers;

use std::hint::black_box;
use std::time::Duration;

use criterion::Criterion;
use experiment::Registry;
use priors::{Prior, Spec};

fn main() {
    let registry = Registry::builtin();
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let criterion = &mut quick.measurement_time(Duration::from_secs(1)).configure_from_args();
    registry.kernels.all().iter().for_each(|&kind| kernels::bench::kernel_type(criterion, kind));
    for &family in registry.priors.all() {
        let prior = Prior::new(Spec::new(family, &[1.0, 2.0][..family.keys.len()])).expect("a usable prior");
        let mut group = criterion.benchmark_group(format!("prior/{}", family.name));
        group.bench_function("density", |b| b.iter(|| prior.log_density(black_box(1.5))));
        group.bench_function("quantile", |b| b.iter(|| prior.quantile(black_box(0.3))));
    }
    registry.likelihoods.iter().for_each(|&family| likelihoods::bench::family(criterion, family));
    factorisations::bench(criterion);
    solvers::bench(criterion, &registry);
    integrators::bench(criterion, &registry);
    fits::bench(criterion, &registry);
    criterion.final_summary();
}
