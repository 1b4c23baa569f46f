//! The dense solver, fields and mixtures against the textbook formulas, computed by eigendecomposition.

use std::f64::consts::TAU;
use std::sync::Arc;

use crate::common::{example, model, series, uneven};
use gp_posterior::{
    Component, Dataset, Dense, Failure, Field, FieldAxis, Model, Part, Prediction, Process, mix,
};
use kernels::{Entries, Points};
use linalg_core::{Eigen, Matrix, backends};
use ndarray::{Array1, Array2, s};
use statrs::distribution::{ContinuousCDF, Normal};

/// The prior covariance of the function at `points`, with the level and through the field's hat functions.
fn prior(model: &Model, theta: &[f64], points: &Points) -> Array2<f64> {
    let sites = model.field.as_ref().map_or(points.clone(), Field::nodes);
    let mut covariance = Matrix::default();
    model.kernel.covariance(theta, Entries::Between(&sites, &sites), &mut covariance, &mut Matrix::default());
    let hats = Array2::from_shape_fn((points.count(), sites.count()), |(i, node)| match &model.field {
        Some(field) => {
            let hat = |(input, axis): (usize, &FieldAxis)| {
                let distance = (points.along(input)[i] - sites.along(input)[node]).abs();
                (1.0 - distance * (axis.points - 1) as f64 / (axis.to - axis.from)).max(0.0)
            };
            field.0.iter().enumerate().map(hat).product()
        }
        None => f64::from(i == node),
    });
    hats.dot(&covariance.to_array()).dot(&hats.t()) + model.level.sigma.powi(2)
}

fn assert_matches_textbook(model: &Model, data: &Arc<Dataset>, theta: &[f64]) {
    let (n, inputs) = (data.count(), data.spans.len());
    let all = Points::from_fn(n + 5, inputs, |i, input| match data.x.along(input).get(i) {
        Some(&x) => x,
        None => data.spans[input] * ((i - n + input) % 5) as f64 / 4.0,
    });
    let targets = all.select(&(n..n + 5).collect::<Vec<_>>());
    // Nine amplitudes at each noise level are enough for the solver to share one reduction among them.
    let amplitude = model.kernel.amplitudes()[0];
    let settings = Array2::from_shape_fn((19, theta.len() + 1), |(row, k)| match theta.get(k) {
        Some(value) if k == amplitude => value * (1.0 + 0.2 * row as f64),
        Some(value) => value * if row == 18 { 0.5 } else { 1.0 },
        None => 0.1 + 0.1 * (row % 2) as f64,
    });
    for &backend in backends() {
        let process = Process::new(&Model { backend, ..model.clone() }, data, &Dense).unwrap();
        let (likelihoods, predictions) =
            (process.likelihoods(settings.view()), process.predict(settings.view(), &targets, Part::WHOLE));
        for (row, setting) in settings.rows().into_iter().enumerate() {
            let prior = prior(model, &setting.to_vec(), &all);
            let noise = Array1::from_shape_fn(n, |i| {
                setting[theta.len()].powi(2) + data.err.as_ref().map_or(0.0, |err| err[i].powi(2))
            });
            let eigen = Eigen::of((&prior.slice(s![..n, ..n]) + &Array2::from_diag(&noise)).view()).unwrap();
            let (inverse, residual) = (eigen.map(f64::recip), Array1::from(data.y.clone()) - model.level.mu);
            let misfit = residual.dot(&inverse.dot(&residual));
            let expected = -0.5 * (misfit + (eigen.values * TAU).ln().sum());
            assert!(
                (likelihoods[row].unwrap().log_likelihood - expected).abs() < 1e-6,
                "{:?} against {expected}",
                likelihoods[row]
            );
            assert!((likelihoods[row].unwrap().misfit - misfit).abs() < 1e-6);
            assert!(
                (process.log_perfect_fits(settings.view())[row] + 0.5 * (noise * TAU).ln().sum()).abs()
                    < 1e-8
            );
            let prediction = predictions[row].as_ref().unwrap();
            for k in 0..5 {
                let cross = prior.slice(s![n + k, ..n]);
                assert!(
                    (prediction.mean[k] - model.level.mu - cross.dot(&inverse.dot(&residual))).abs() < 1e-7
                );
                assert!(
                    (prediction.variance[k] - prior[(n + k, n + k)] + cross.dot(&inverse.dot(&cross))).abs()
                        < 1e-7
                );
            }
        }
        let seeds: Vec<u64> = (0..600).collect();
        let draws =
            process.draw(settings.select(ndarray::Axis(0), &[0; 600]).view(), &targets, Part::WHOLE, &seeds);
        let exact = predictions[0].as_ref().unwrap();
        let squares: f64 = draws.iter().map(|draw| (draw.as_ref().unwrap()[1] - exact.mean[1]).powi(2)).sum();
        assert!((squares / 600.0 / exact.variance[1] - 1.0).abs() < 0.25);
    }
}

fn plane(count: usize, with_errors: bool) -> Arc<Dataset> {
    let (a, b, err) = (uneven(count, 2.0, 1), uneven(count, 3.0, 2), uneven(count, 0.2, 3));
    let y: Vec<f64> = a.iter().zip(&b).zip(&err).map(|((a, b), err)| (a * b).sin() + err).collect();
    Arc::new(Dataset::new(&[&a, &b], &y, with_errors.then_some(&err)))
}

#[test]
fn points_match_the_textbook() {
    for errors in [false, true] {
        let line = series(&uneven(30, 4.0, 0), 1.0, 0.1, errors);
        for (name, data) in
            [("gibbs", &line), ("matern32+cosine*matern12", &line), ("matern52", &plane(37, errors))]
        {
            let example = example(name, 0.7, data);
            assert_matches_textbook(&model(&example, data), data, &example.theta);
        }
    }
}

#[test]
fn fields_match_the_textbook() {
    for (errors, count) in [(false, 9), (true, 9), (false, 80), (true, 80)] {
        for data in [series(&uneven(count, 4.0, 0), 1.0, 0.1, errors), plane(count, errors)] {
            let points = if data.spans.len() == 1 { 17 } else { 5 };
            let field = Field(data.spans.iter().map(|&to| FieldAxis { from: -0.2, to, points }).collect());
            let example = example("squared-exponential", 0.7, &data);
            let model = Model { field: Some(field), ..model(&example, &data) };
            assert_matches_textbook(&model, &data, &example.theta);
        }
    }
}

#[test]
fn a_setting_that_cannot_factorise_fails_alone() {
    let data = series(&uneven(50, 4.0, 0), 1.0, 0.0, false);
    let example = example("squared-exponential", 1.0, &data);
    assert_eq!(example.name, "squared-exponential");
    let process = Process::new(&model(&example, &data), &data, &Dense).unwrap();
    let found =
        process.likelihoods(ndarray::array![[30.0, 1e8, 0.0], [1.0, 1.0, 0.1], [1.0, 1e200, 0.1]].view());
    assert_eq!(found[0], Err(Failure::NotPositiveDefinite));
    assert!(found[1].is_ok());
    assert_eq!(found[2], Err(Failure::Overflow));
}

#[test]
fn bands_are_quantiles_of_the_mixture() {
    let parts = [
        (0.9, [0.0, 0.0, 1e9], [1.0, 0.01, 1.0]),
        (0.07, [0.5, 9.0, 1e9], [30.0, 0.01, 1.0]),
        (0.03, [-1.0, -4.0, 1e9], [0.1, 1e-4, 1.0]),
    ];
    let predictions =
        parts.map(|(_, mean, variance)| Prediction { mean: mean.to_vec(), variance: variance.to_vec() });
    let component = |k: usize| Component {
        weight: 2.0 * parts[k].0,
        prediction: &predictions[k],
        log_scale: None,
        extra_variance: 0.001,
    };
    for (point, band) in mix(&[0, 1, 2].map(component)).into_iter().enumerate() {
        let normal = |mean: f64, variance: f64| Normal::new(mean, (variance + 0.001).sqrt()).unwrap();
        let cdf = |x| {
            parts
                .iter()
                .map(|(weight, mean, variance)| weight * normal(mean[point], variance[point]).cdf(x))
                .sum::<f64>()
        };
        assert!((cdf(band.q025) - 0.025).abs() < 1e-6 && (cdf(band.q975) - 0.975).abs() < 1e-6, "{band:?}");
    }
}

#[test]
fn gradients_match_differences() {
    let x = uneven(45, 4.0, 5);
    for name in ["matern52", "matern:1.7+periodic*rational-quadratic", "spline+gibbs*oscillator:3"] {
        for with_errors in [false, true] {
            let data = series(&x, 1.0, 0.1, with_errors);
            let example = example(name, 0.6, &data);
            let process = Process::new(&model(&example, &data), &data, &Dense).unwrap();
            let setting: Vec<f64> = example.theta.iter().copied().chain([0.15]).collect();
            let moved = |index: usize, step: f64| {
                Array2::from_shape_fn((1, setting.len()), |(_, k)| {
                    setting[k] * (f64::from(k == index) * step).exp()
                })
            };
            let height =
                |index, step| process.likelihoods(moved(index, step).view())[0].unwrap().log_likelihood;
            let wanted: Vec<usize> = (0..example.theta.len()).collect();
            let gradient = process.gradients(moved(0, 0.0).view(), &wanted).unwrap();
            assert!((gradient[(0, 0)] - height(0, 0.0)).abs() < 1e-9);
            for index in 0..setting.len() {
                let (found, expected) =
                    (gradient[(0, 1 + index)], (height(index, 1e-5) - height(index, -1e-5)) / 2e-5);
                assert!(
                    (found - expected).abs() < 1e-5 * (1.0 + expected.abs()),
                    "{name} {index}: {found}, {expected}"
                );
            }
        }
    }
}

#[test]
fn a_field_with_far_more_error_bars_than_nodes_matches_the_textbook() {
    let x = uneven(200, 4.0, 6);
    let err: Vec<f64> = uneven(200, 2.9, 7).iter().map(|power| 0.02 * power.exp()).collect();
    let data = Arc::new(Dataset::new(&[&x], &series(&x, 1.0, 0.1, false).y, Some(&err)));
    let example = example("matern32", 2.0, &data);
    let field = Some(Field(vec![FieldAxis { from: 0.0, to: data.spans[0], points: 3 }]));
    assert_matches_textbook(&Model { field, ..model(&example, &data) }, &data, &example.theta);
}
