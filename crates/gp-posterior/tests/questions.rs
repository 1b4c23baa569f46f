//! Derivatives, terms, slopes and residuals, on every solver, against slow ways of getting them.

use std::sync::Arc;

use crate::common::{example, model, series, uneven};

use gp_posterior::{
    Basis, Dataset, Dense, Field, FieldAxis, Model, Part, Process, Slope, SolverFactory, StateSpace,
};
use kernels::Points;
use ndarray::{Array2, Axis};

/// The last case is a field.
const CASES: [(&str, &dyn SolverFactory); 7] = [
    ("matern32", &StateSpace),
    ("matern52*cosine+spline", &StateSpace),
    ("oscillator:3+matern32", &StateSpace),
    ("squared-exponential", &Basis),
    ("rational-quadratic+periodic", &Dense),
    ("gibbs", &Dense),
    ("matern52+cosine", &Dense),
];
const AT: [f64; 5] = [-0.3, 0.02, 1.31, 2.9, 4.4];

fn each_case(count: usize, check: impl Fn(&str, Process, Array2<f64>)) {
    for ((name, solver), with_errors) in CASES.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let data = series(&uneven(count, 4.0, 1), 1.0, 0.2, with_errors);
        let example = example(name, 0.6, &data);
        let field = (name == CASES[CASES.len() - 1].0)
            .then(|| Field(vec![FieldAxis { from: -1.0, to: 5.0, points: 38 }]));
        let setting = ndarray::Array1::from([&example.theta[..], &[0.15]].concat()).insert_axis(Axis(0));
        let process = Process::new(&Model { field, ..model(&example, &data) }, &data, solver).unwrap();
        check(&example.name, process, setting);
    }
}

#[track_caller]
fn assert_near(name: &str, found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{name}: {found} is not {expected} ± {tolerance}");
}

#[test]
fn derivatives_match_differences_of_many_draws() {
    const STEP: f64 = 2e-3;
    each_case(50, |name, process, setting| {
        let part = Part { steps: Some(&[6e-5]), ..Part::WHOLE };
        let found = process.predict(setting.view(), &Points::line(&AT), part).remove(0).unwrap();
        let pairs: Vec<f64> = AT.iter().flat_map(|x| [x - 0.5 * STEP, x + 0.5 * STEP]).collect();
        let sample =
            process.sample(setting.view(), &Points::line(&pairs), Part::WHOLE, &[1], 5000).remove(0).unwrap();
        for k in 0..AT.len() {
            let (sd, quotients) = (
                found.variance[k].sqrt(),
                &sample.deviations.column(2 * k + 1) - &sample.deviations.column(2 * k),
            );
            assert_near(name, found.mean[k], (sample.mean[2 * k + 1] - sample.mean[2 * k]) / STEP, 2e-3 * sd);
            assert_near(name, sd, quotients.std(0.0) / STEP, 0.05 * sd);
        }
    });
}

#[test]
fn terms_add_up_to_the_function_and_match_dense() {
    each_case(50, |name, process, setting| {
        let (count, targets) = (process.model().kernel.terms.len(), Points::line(&AT));
        let dense = process.with_solver(&Dense).unwrap();
        let own = process;
        let mut rest = own.predict(setting.view(), &targets, Part::WHOLE).remove(0).unwrap().mean;
        for term in 0..count {
            let marked: Vec<bool> = (0..count).map(|k| k == term).collect();
            let part = Part {
                terms: Some(&marked),
                has_level: term == 0,
                has_slopes: term + 1 == count,
                has_seasons: false,
                steps: None,
            };
            let [found, expected] = [&own, &dense]
                .map(|process| process.predict(setting.view(), &targets, part).remove(0).unwrap());
            for k in 0..AT.len() {
                assert_near(name, found.variance[k], expected.variance[k], 1e-6);
                rest[k] -= found.mean[k];
            }
        }
        rest.iter().for_each(|&left| assert_near(name, left, 0.0, 1e-8));
    });
}

#[test]
fn residuals_match_fits_without_each_row() {
    // More rows than the state-space solver takes in one stretch.
    each_case(300, |name, process, setting| {
        let data = process.dataset();
        let found = process.residuals(setting.view()).remove(0).unwrap();
        for row in [0, 1, 255, 256, 299] {
            let (others, at): (Vec<usize>, _) =
                ((0..300).filter(|&other| other != row).collect(), data.x.select(&[row]));
            let without = Process::new(process.model(), &Arc::new(data.subset(&others)), &Dense).unwrap();
            let [alone, with] = [&without, &process]
                .map(|process| process.predict(setting.view(), &at, Part::WHOLE).remove(0).unwrap());
            let noise = 0.15f64.powi(2) + data.err.as_ref().map_or(0.0, |err| err[row].powi(2));
            assert_near(name, found.left_out.mean[row], data.y[row] - alone.mean[0], 1e-5);
            assert_near(name, found.left_out.variance[row], alone.variance[0] + noise, 1e-6);
            assert_near(name, found.fitted[row], data.y[row] - with.mean[0], 1e-5);
        }
    });
}

#[test]
fn a_slope_is_the_difference_that_its_input_makes() {
    let (x, covariate) = (uneven(60, 4.0, 1), uneven(60, 1.0, 2));
    let y: Vec<f64> =
        x.iter().zip(&covariate).map(|(x, c)| (3.0 * x).sin() + 2.0 * c + 0.1 * (1e4 * x).sin()).collect();
    let data = Arc::new(Dataset::new(&[&x, &covariate], &y, None));
    let example = example("matern32", 0.6, &series(&x, 1.0, 0.1, false));
    let model = Model { slopes: vec![Slope { input: 1, pivot: 0.5, sigma: 10.0 }], ..model(&example, &data) };
    let (process, setting) =
        (Process::new(&model, &data, &StateSpace).unwrap(), ndarray::array![[0.6, 1.0, 0.1]]);
    let pair = Points::from_fn(2, 2, |i, input| if input == 0 { 1.0 } else { i as f64 });
    let sample = process.sample(setting.view(), &pair, Part::WHOLE, &[0], 5000).remove(0).unwrap();
    let slope = process.slopes(setting.view()).remove(0).unwrap();
    assert_near("mean", slope.mean[0], sample.mean[1] - sample.mean[0], 1e-9);
    assert_near("truth", slope.mean[0], 2.0, 0.15);
    assert_near(
        "sd",
        slope.variance[0].sqrt() / (&sample.deviations.column(1) - &sample.deviations.column(0)).std(0.0),
        1.0,
        0.04,
    );
}
