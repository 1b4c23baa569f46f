//! Each dense factorisation on each backend.

use criterion::{BatchSize, BenchmarkId, Criterion};
use linalg_core::{Backend, Matrix, backends};
use ndarray::Array2;

type Work = fn(&dyn Backend, &mut Matrix, &Matrix, &mut Matrix) -> Option<()>;

/// Each gets the matrix, its Cholesky factor, and two columns.
const WORKS: [(&str, Work); 4] = [
    ("cholesky", |backend, matrix, _, _| backend.cholesky(matrix)),
    ("solve", |backend, matrix, factor, _| backend.solve_lower(factor, matrix)),
    ("invert", |backend, matrix, factor, _| backend.invert(factor, matrix)),
    ("tridiagonalize", |backend, matrix, _, columns| backend.tridiagonalize(matrix, columns).map(drop)),
];

pub fn bench(criterion: &mut Criterion) {
    for size in [100, 1000] {
        let matrix = Array2::from_shape_fn((size, size), |(i, j)| (-(i.abs_diff(j) as f64) / 30.0).exp());
        let (matrix, columns) = (Matrix::from(matrix.view()), Matrix::from(Array2::ones((size, 2)).view()));
        let mut factor = matrix.clone();
        backends()[0].cholesky(&mut factor).expect("positive definite");
        for (name, work) in WORKS {
            let mut group = criterion.benchmark_group(format!("factorisation/{name}"));
            for &backend in backends() {
                group.bench_function(BenchmarkId::new(backend.name(), size), |b| {
                    let run =
                        |(matrix, columns): &mut (Matrix, Matrix)| work(backend, matrix, &factor, columns);
                    b.iter_batched_ref(|| (matrix.clone(), columns.clone()), run, BatchSize::PerIteration);
                });
            }
        }
    }
}
