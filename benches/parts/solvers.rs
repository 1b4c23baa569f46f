//! Each solver's likelihoods, predictions and draws, for a batch of settings that share no work.

use std::sync::Arc;

use criterion::Criterion;
use experiment::Registry;
use gp_posterior::bench::{dataset, solver, solver_on};
use gp_posterior::{Basis, Conditioning, Dense, Geometry, Plan, StateSpace, Vecchia};

pub fn bench(criterion: &mut Criterion, registry: &Registry) {
    let kernel = |name| registry.kernels.get(name).expect("a built-in kernel");
    solver(criterion, &Dense, kernel("matern52"), 500);
    solver(criterion, &StateSpace, kernel("matern32"), 100_000);
    solver(criterion, &Basis, kernel("squared-exponential"), 100_000);
    let map = dataset(20_000, 2);
    let geometry = Arc::new(Geometry::new(&map.x, &[1.0; 2]));
    let plan = Plan::new(geometry, Conditioning { neighbours: 32, group: 16, knots: 0 });
    solver_on(criterion, &Vecchia(Arc::new(plan)), kernel("matern32"), &map);
}
