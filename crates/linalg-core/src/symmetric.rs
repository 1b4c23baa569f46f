//! Roots and spectra of symmetric matrices that may be singular.

use faer::linalg::cholesky::llt_pivoting::factor as pivoted;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, Par, Side};
use ndarray::{Array1, Array2, ArrayView2};

use crate::Matrix;
use crate::faer_backend::with_scratch;

/// The eigendecomposition of a symmetric matrix.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// The eigenvalues, ascending.
    pub values: Array1<f64>,
    /// The eigenvectors, as columns.
    pub vectors: Array2<f64>,
}

impl Eigen {
    /// Decomposes `matrix` from its lower triangle. `None` if it is not finite.
    pub fn of(matrix: ArrayView2<f64>) -> Option<Self> {
        let n = matrix.nrows();
        let eigen = Mat::from_fn(n, n, |i, j| matrix[(i, j)]).self_adjoint_eigen(Side::Lower).ok()?;
        let values = Array1::from_shape_fn(n, |i| eigen.S()[i]);
        let vectors = Array2::from_shape_fn((n, n), |at| eigen.U()[at]);
        values.iter().all(|value| value.is_finite()).then_some(Self { values, vectors })
    }

    /// The matrix with `function` applied to each eigenvalue.
    pub fn map(&self, function: impl Fn(f64) -> f64) -> Array2<f64> {
        let scaled = &self.vectors * &self.values.mapv(function);
        scaled.dot(&self.vectors.t())
    }
}

/// The lower triangular L with LLᵀ = `matrix`, for small matrices. `None` unless it is positive definite.
pub fn lower_root(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
    let n = matrix.nrows();
    let factor = Mat::from_fn(n, n, |i, j| matrix[(i, j)]).llt(Side::Lower).ok()?;
    Some(Array2::from_shape_fn((n, n), |at| factor.L()[at]))
}

/// Overwrites B with L⁻ᵀB.
pub fn solve_upper(l: &Matrix, b: &mut Matrix) {
    faer::linalg::triangular_solve::solve_upper_triangular_in_place(
        l.faer().transpose(),
        b.faer_mut(),
        Par::Seq,
    );
}

/// Subtracts VᵀV from the lower triangle of `a`.
pub fn subtract_gram(a: &mut Matrix, v: &Matrix) {
    let lower = BlockStructure::TriangularLower;
    let full = BlockStructure::Rectangular;
    matmul(a.faer_mut(), lower, Accum::Add, v.faer().transpose(), full, v.faer(), full, -1.0, Par::Seq);
}

/// A factor near 1 that differs for each row, by far more than rounding.
///
/// Evenly spaced points tie for the pivot. Rounding would decide, and so give each processor its own draws.
fn tie_breaker(row: usize) -> f64 {
    const GOLDEN_SECTION: f64 = 0.618_033_988_749_895;
    1.0 + 0.01 * (row as f64 * GOLDEN_SECTION).fract()
}

/// Turns each run of white `noise` into a draw with the given covariance, whose lower triangle is destroyed.
///
/// Pivoting stops once the variance left is `negligible`, so a singular covariance needs no jitter.
pub fn correlate_noise(covariance: &mut Matrix, negligible: f64, noise: &[f64]) -> Option<Vec<f64>> {
    let n = covariance.rows();
    let mut draws = vec![0.0; noise.len()];
    for i in 0..n {
        covariance[(i, i)] = covariance[(i, i)].max(0.0);
    }
    if (0..n).all(|i| covariance[(i, i)] <= negligible) {
        return Some(draws);
    }
    let factors: Vec<f64> = (0..n).map(tie_breaker).collect();
    for j in 0..n {
        let entries = covariance.column_mut(j)[j..].iter_mut().zip(&factors[j..]);
        entries.for_each(|(entry, factor)| *entry *= factor * factors[j]);
    }
    let mut order = vec![0usize; n];
    let mut inverse = vec![0usize; n];
    let needed = pivoted::cholesky_in_place_scratch::<usize, f64>(n, Par::Seq, Default::default());
    let rank = with_scratch(needed, |stack| {
        let a = covariance.faer_mut();
        pivoted::cholesky_in_place(a, &mut order, &mut inverse, Par::Seq, stack, Default::default())
            .map(|(info, _)| info.rank)
    })
    .ok()?;
    let rank = (0..rank).take_while(|&j| covariance[(j, j)].powi(2) > negligible).count();
    let mut pivoted = vec![0.0; n];
    for (draw, noise) in draws.chunks_mut(n).zip(noise.chunks(n)) {
        for j in 0..rank {
            pivoted[j..]
                .iter_mut()
                .zip(&covariance.column(j)[j..])
                .for_each(|(sum, entry)| *sum += entry * noise[j]);
        }
        order
            .iter()
            .zip(&mut pivoted)
            .for_each(|(&row, value)| draw[row] = std::mem::take(value) / factors[row]);
    }
    Some(draws)
}
