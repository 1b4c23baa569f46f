//! Every backend's factorisations, checked by multiplying them back.

use linalg_core::{Matrix, backends, correlate_noise};
use ndarray::Array2;

fn covariance(n: usize, scale: f64, noise: f64) -> Array2<f64> {
    Array2::from_shape_fn((n, n), |(i, j)| {
        (-((i as f64 - j as f64) / scale).powi(2)).exp() + if i == j { noise } else { 0.0 }
    })
}

fn largest(difference: Array2<f64>) -> f64 {
    difference.iter().fold(0.0, |most, entry| entry.abs().max(most))
}

/// The lower triangle, with rubbish above it that must not be read.
fn lower_triangle(a: &Array2<f64>) -> Matrix {
    Array2::from_shape_fn(a.dim(), |(i, j)| if i >= j { a[(i, j)] } else { 7.0 }).view().into()
}

#[test]
fn cholesky_whitens_the_matrix() {
    for backend in backends() {
        for n in [1, 2, 9, 70] {
            let a = covariance(n, 3.0, 0.1);
            let (mut factor, mut inverse) = (lower_triangle(&a), Matrix::from(Array2::eye(n).view()));
            backend.cholesky(&mut factor).unwrap();
            backend.solve_lower(&factor, &mut inverse).unwrap();
            let inverse = inverse.to_array();
            assert!(largest(inverse.dot(&a).dot(&inverse.t()) - Array2::<f64>::eye(n)) < 1e-12);
            let mut whole = Matrix::default();
            backend.invert(&factor, &mut whole).unwrap();
            let whole = Array2::from_shape_fn((n, n), |(i, j)| whole[(i.max(j), i.min(j))]);
            assert!(largest(whole.dot(&a) - Array2::<f64>::eye(n)) < 1e-12, "{}", backend.name());
        }
        assert!(backend.cholesky(&mut lower_triangle(&covariance(9, 3.0, -0.5))).is_none());
    }
}

#[test]
fn tridiagonal_form_is_a_rotation_of_the_matrix() {
    for backend in backends() {
        for n in [1, 2, 9, 70] {
            let a = covariance(n, 3.0, 0.1);
            let mut rotation = Matrix::from(Array2::eye(n).view());
            let form = backend.tridiagonalize(&mut lower_triangle(&a), &mut rotation).unwrap();
            let expected = Array2::from_shape_fn((n, n), |(i, j)| match i.abs_diff(j) {
                0 => form.diagonal[i],
                1 => form.coupling[i.max(j)],
                _ => 0.0,
            });
            let rotation = rotation.to_array();
            assert!(largest(rotation.dot(&a).dot(&rotation.t()) - expected) < 1e-12, "{}", backend.name());
        }
    }
}

#[test]
fn correlated_noise_has_a_singular_covariance() {
    for scale in [0.1, 8.0, 1e9] {
        let a = covariance(40, scale, 0.0);
        let mut root = Array2::zeros((40, 40));
        for (j, unit) in Array2::<f64>::eye(40).rows().into_iter().enumerate() {
            let column = correlate_noise(&mut lower_triangle(&a), 1e-14, &unit.to_vec()).unwrap();
            root.column_mut(j).assign(&ndarray::aview1(&column));
        }
        assert!(largest(root.dot(&root.t()) - a) < 1e-10);
    }
}

#[test]
fn rounding_does_not_decide_a_draw() {
    let noise: Vec<f64> = (0..40).map(|k| f64::from(k * k).cos()).collect();
    let draw = |a: &Array2<f64>| correlate_noise(&mut lower_triangle(a), 1e-14, &noise).unwrap();
    for scale in [0.1, 2.0, 8.0] {
        let exact = covariance(40, scale, 0.0);
        let rounded =
            Array2::from_shape_fn((40, 40), |(i, j)| exact[(i, j)] * (1.0 + 2e-16 * ((i * j) % 3) as f64));
        assert!(draw(&exact).iter().zip(draw(&rounded)).all(|(a, b)| (a - b).abs() < 1e-5), "{scale}");
    }
}
