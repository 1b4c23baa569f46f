//! One call that benchmarks a kernel with criterion: [`formula`].

use criterion::{Criterion, Throughput};
use linalg_core::{LANES, Matrix};
use ndarray::Array2;

use crate::conformance::example_points;
use crate::{Entries, Formula, Kernel, KernelType, StateSpace};

const COUNT: usize = 256;

/// Times a formula's covariance, its gradient and, if it has them, its state-space steps.
pub fn formula<F: Formula>(criterion: &mut Criterion) {
    kernel_type(criterion, KernelType::of::<F>());
}

/// The same for a kernel from a [`crate::Registry`].
pub fn kernel_type(criterion: &mut Criterion, kind: KernelType) {
    let kernel = Kernel::single(kind, &[1.0]);
    let points = example_points(COUNT, 1);
    let theta: Vec<f64> =
        kind.parameters.iter().map(|parameter| parameter.example(0.5)).chain([1.0]).collect();
    let mut out = Matrix::default();
    let mut scratch = Matrix::default();
    let mut group = criterion.benchmark_group(format!("kernel/{}", kind.name));
    group.throughput(Throughput::Elements((COUNT * (COUNT + 1) / 2) as u64));
    group.bench_function("covariance", |b| {
        b.iter(|| kernel.covariance(&theta, Entries::Lower(&points), &mut out, &mut scratch))
    });
    let (all, weights): (Vec<usize>, _) = ((0..theta.len()).collect(), Matrix::zeros(COUNT, COUNT));
    group.bench_function("gradient", |b| {
        b.iter(|| kernel.weighted_slopes(&theta, &all, &points, &weights, &mut scratch))
    });
    if let Ok(form) = StateSpace::of(&kernel) {
        let settings = Array2::from_shape_fn((LANES, theta.len()), |(_, k)| theta[k]);
        let mut transitions = form.transitions(settings.view(), COUNT);
        group.throughput(Throughput::Elements((COUNT * LANES) as u64));
        // Gaps that repeat are not computed again, so the first keeps changing.
        let mut starts = [-0.1, -0.2].into_iter().cycle();
        group.bench_function("steps", |b| {
            b.iter(|| transitions.fill(starts.next().unwrap_or(0.0), points.along(0)))
        });
    }
    group.finish();
}
