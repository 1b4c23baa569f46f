//! The estimated evidence, against the dense solver and against importance sampling.

use std::f64::consts::TAU;

use field_inference::{Blurred, Estimate, Interpolation, Problem, infer, joint_map};
use gp_posterior::{Failure, Layout};
use likelihoods::Family;
use linalg_core::{Eigen, lower_root};
use ndarray::{Array1, Array2, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::case::{Case, KERNELS, LEVEL};

fn estimate(case: &Case, kernel: &str) -> Estimate {
    case.infer(kernel).log_evidence.unwrap()
}

#[test]
fn it_matches_the_dense_solver_integrated_over_the_hyperparameters() {
    for (shape, scale) in [(&[120][..], 0.05), (&[10, 10], 0.2)] {
        for noise in [0.05, 0.5] {
            let case = Case::new(shape, None, &[scale, 1.0, noise]).simulated("matern52", Family::GAUSSIAN);
            for kernel in KERNELS {
                let found = case.infer(kernel);
                let error = found.log_evidence.unwrap().value - case.integrate(&found, case.dense(kernel));
                // The roughest kernel can pass for noise, which leaves a plateau that no Gaussian describes.
                let tolerance = if kernel == "matern12" { 1.5 } else { 0.5 };
                assert!(error.abs() < tolerance, "{shape:?} {noise} {kernel}: {error}");
            }
        }
    }
}

#[test]
fn probes_are_within_their_error_and_rivals_share_most_of_it() {
    for (shape, scale) in [(&[300][..], 0.01), (&[18, 18], 0.1)] {
        let case = Case::new(shape, Some(1100), &[scale, 1.0, 0.3]).simulated("matern32", Family::GAUSSIAN);
        let case = Case { free: 0, ..case };
        let errors = ["matern32", "matern52"].map(|kernel| {
            let found = estimate(&case, kernel);
            let error = found.value - case.dense(kernel)(std::slice::from_ref(&case.priors.0))[0];
            assert!(
                error.abs() < 3.0 * found.standard_error && found.standard_error < 0.02 * found.value.abs(),
                "{error} {found:?}"
            );
            assert_eq!(found, estimate(&case, kernel));
            error
        });
        assert!((errors[0] - errors[1]).abs() < 1.0, "{errors:?}");
    }
}

/// The log likelihood of a setting, by importance sampling of the function behind the rows.
fn sampled(case: &Case, kernel: &str, setting: &[f64]) -> f64 {
    const DRAWS: usize = 400;
    let observed = &case.observed;
    let count = observed.y.len();
    let nodes =
        Eigen::of((case.covariance(kernel, setting).to_array() + LEVEL.sigma.powi(2)).view()).unwrap();
    let columns: Vec<Vec<f64>> = (nodes.map(|value| value.max(0.0).sqrt()).rows().into_iter())
        .map(|row| case.response.apply(&row.to_vec()))
        .chain(case.covariates.iter().cloned())
        .collect();
    let design = Array2::from_shape_fn((count, columns.len()), |(row, k)| columns[k][row]);
    let family = observed.family;
    let distribution = family.at(&setting[2..][..family.parameters().len()], setting[setting.len() - 1]);
    let function = |white: &Array1<f64>| design.dot(white) + LEVEL.mu;
    let mut centre = Array1::zeros(columns.len());
    let mut root = Array2::zeros((0, 0));
    for _ in 0..12 {
        let f = function(&centre);
        let slopes = Array1::from_shape_fn(count, |row| {
            distribution.terms(observed.y[row], observed.sizes[row], f[row])[1]
        });
        let weights =
            Array1::from_shape_fn(count, |row| distribution.information(observed.sizes[row], f[row]));
        let precision = (&design.t() * &weights).dot(&design) + Array2::<f64>::eye(columns.len());
        root = Eigen::of(precision.view()).unwrap().map(|value| value.sqrt().recip());
        let step = root.dot(&root.dot(&(design.t().dot(&slopes) - &centre)));
        centre.scaled_add(design.dot(&step).fold(1.0, |most, own| f64::max(most, own.abs())).recip(), &step);
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(9);
    let logs = Array1::from_shape_simple_fn(DRAWS, || {
        let normal = Array1::from_shape_simple_fn(columns.len(), || rng.sample::<f64, _>(StandardNormal));
        let white = &centre + &root.dot(&normal);
        let f = function(&white);
        let fit: f64 = (0..count)
            .map(|row| distribution.log_density(observed.y[row], observed.sizes[row], f[row]))
            .sum();
        fit + 0.5 * (normal.dot(&normal) - white.dot(&white))
    });
    let top = logs.fold(f64::MIN, |top, &own| top.max(own));
    let log_volume = 2.0 * lower_root(root.view()).unwrap().diag().mapv(f64::ln).sum();
    top + logs.mapv(|log| (log - top).exp()).mean().unwrap().ln() + log_volume
}

#[test]
fn it_holds_with_a_blur_a_covariate_and_every_likelihood() {
    let own: [&[f64]; 5] = [&[0.2], &[4.0, 0.3], &[], &[0.4], &[]];
    for (family, own) in Family::BUILTIN.into_iter().zip(own) {
        let mut case = Case::new(&[30], Some(120), &[&[0.1, 1.0], own].concat());
        case.response = Box::new(Blurred::new(
            &case.field,
            &[0.03],
            Interpolation::new(&case.field, &case.points, false),
        ));
        case.covariates = vec![(0..120).map(|row| (f64::from(row) * TAU / 7.3).sin()).collect()];
        let case = case.simulated("matern32", family);
        for kernel in ["matern12", "squared-exponential"] {
            let found = case.infer(kernel);
            let exact = case.integrate(&found, |settings| {
                settings.iter().map(|own| sampled(&case, kernel, own)).collect()
            });
            let error = found.log_evidence.unwrap().value - exact;
            assert!(error.abs() < 1.0, "{family:?} {kernel}: {error}");
        }
    }
}

#[test]
fn a_clear_loser_is_marked_and_a_contender_is_untouched() {
    let case = Case::new(&[200], None, &[0.05, 1.0, 0.02]).simulated("squared-exponential", Family::GAUSSIAN);
    let against =
        |kernel, rival| case.with_problem(kernel, |problem| infer(Problem { rival, ..problem }).unwrap());
    let alone = case.infer("matern32");
    let loser = against("matern32", estimate(&case, "squared-exponential").value);
    assert!(loser.has_lost && loser.iterations <= alone.iterations);
    let contender = against("matern32", alone.log_evidence.unwrap().value + 10.0);
    assert!(!contender.has_lost);
    assert_eq!(contender.log_evidence, alone.log_evidence);
    let plain =
        case.with_problem("matern32", |problem| infer(Problem { wants_evidence: false, ..problem }).unwrap());
    assert_eq!(plain.log_evidence, None);
    assert_eq!(aview1(&plain.rows.variance), aview1(&contender.rows.variance));
}

#[test]
fn a_failure_names_its_cause() {
    let case = Case::new(&[20], None, &[0.1, 1.0, 0.3]).simulated("matern32", Family::GAUSSIAN);
    case.with_problem("matern32", |problem| {
        assert_eq!(infer(Problem { goes_on: &|| false, ..problem }).err(), Some(Failure::NotConverged));
        let layout = &Layout::new(2, 0, 0, 2);
        assert_eq!(joint_map(Problem { layout, ..problem }).err(), Some(Failure::Unsupported));
    });
}
