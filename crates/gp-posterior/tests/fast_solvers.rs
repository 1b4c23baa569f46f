//! Every kernel, with every fast solver that serves it, on awkward data, against the dense solver.

use std::sync::Arc;

use crate::common::{Example, example, model, series, uneven};
use gp_posterior::{Basis, Cheapest, Dataset, Dense, Level, Model, Part, Process, SolverFactory, StateSpace};
use kernels::Points;
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const KERNELS: [(&str, &dyn SolverFactory); 18] = [
    ("matern12", &StateSpace),
    ("matern32", &StateSpace),
    ("matern52", &StateSpace),
    ("oscillator:30", &StateSpace),
    ("oscillator:0.5", &StateSpace),
    ("oscillator:0.5000001", &StateSpace),
    ("oscillator:0.02", &StateSpace),
    ("cosine", &StateSpace),
    ("brownian", &StateSpace),
    ("spline", &StateSpace),
    ("matern32*cosine", &StateSpace),
    ("brownian*cosine", &StateSpace),
    ("matern12*spline", &StateSpace),
    ("matern52+oscillator:4", &StateSpace),
    ("spline+matern32*cosine*matern12+brownian", &StateSpace),
    ("cosine+cosine", &StateSpace),
    ("squared-exponential", &Basis),
    ("squared-exponential*squared-exponential", &Basis),
];

struct Case {
    name: &'static str,
    data: Arc<Dataset>,
    length: f64,
    noise: f64,
    /// The dense solver's own rounding grows as the noise shrinks.
    tolerance: f64,
}

fn cases() -> Vec<Case> {
    let case = |name, data, length, noise| Case { name, data, length, noise, tolerance: 1e-4 };
    let x = uneven(60, 4.0, 1);
    let even: Vec<f64> = (0..100).map(|i| f64::from(i) / 32.0).collect();
    let ties: Vec<f64> =
        x.iter().enumerate().map(|(i, x)| (x * 3.0).round() / 3.0 + (i % 2) as f64 * 1e-12).collect();
    let clusters: Vec<f64> = x.iter().enumerate().map(|(i, x)| x + (i % 2) as f64 * 300.0).collect();
    vec![
        case("uneven", series(&x, 1.0, 0.1, false), 0.6, 0.1),
        case("even", series(&even, 1.0, 0.1, false), 0.6, 0.1),
        case("ties", series(&ties, 1.0, 0.1, false), 0.6, 0.1),
        case("error bars", series(&x, 1.0, 0.1, true), 0.6, 0.02),
        case("two rows", series(&x[..2], 1.0, 0.1, false), 0.6, 0.1),
        case("clusters", series(&clusters, 1.0, 0.1, false), 0.6, 0.1),
        case("nanoseconds", series(&x, 1e-9, 0.1, false), 0.6e-9, 0.1),
        case("gigayears", series(&x, 1e9, 0.1, true), 0.6e9, 0.1),
        case("scale near the spacing", series(&x, 1.0, 0.1, true), 0.05, 0.1),
        case("scale a millionth of the spacing", series(&x, 1.0, 0.1, false), 7e-8, 0.1),
        case("scale a million spacings", series(&x, 1.0, 0.5, false), 7e4, 0.5),
        Case { tolerance: 1e-2, ..case("tiny noise", series(&x, 1.0, 1e-5, false), 0.6, 1e-5) },
    ]
}

/// Before, among and after the data, out of order, with a repeat and with the data's own ends.
fn targets(case: &Case) -> Points {
    let span = case.data.spans[0];
    let near = case.length.min(span);
    Points::line(&[
        0.4 * span,
        -0.3 * near,
        0.0,
        span + near,
        0.41 * span,
        -near,
        span,
        0.4 * span,
        case.data.x.along(0)[1],
    ])
}

/// Eleven settings, so that lanes differ and the last batch is partly empty.
fn settings(example: &Example, noise: f64) -> Array2<f64> {
    let values: Vec<f64> = example.theta.iter().copied().chain([noise]).collect();
    Array2::from_shape_fn((11, values.len()), |(row, k)| {
        values[k] * 1.1f64.powi((row * (k + 1) % 5) as i32 - (row % 3) as i32)
    })
}

fn compare(
    example: &Example,
    solver: &dyn SolverFactory,
    case: &Case,
    fixed_level: bool,
) -> Result<(), String> {
    let process = |solver: &dyn SolverFactory| {
        let model = model(example, &case.data);
        let level = if fixed_level { Level { mu: 5.0, sigma: 0.0 } } else { model.level };
        Process::new(&Model { level, ..model }, &case.data, solver).unwrap()
    };
    let (fast, dense) = (process(solver), process(&Dense));
    let (settings, targets) = (settings(example, case.noise), targets(case));
    let check = |what: &str, found: f64, expected: f64, unit: f64| {
        let fault =
            || format!("{} on {}: {what} is {found}, dense gives {expected}", example.name, case.name);
        ((found - expected).abs() <= case.tolerance * unit).then_some(()).ok_or_else(fault)
    };
    for (found, expected) in fast.likelihoods(settings.view()).iter().zip(dense.likelihoods(settings.view()))
    {
        let found = found.unwrap();
        let expected = expected.unwrap();
        check("log likelihood", found.log_likelihood, expected.log_likelihood, 1.0 + 0.01 * expected.misfit)?;
    }
    let misfit = dense.likelihoods(settings.view())[0].unwrap().misfit;
    for (found, expected) in fast
        .predict(settings.view(), &targets, Part::WHOLE)
        .into_iter()
        .zip(dense.predict(settings.view(), &targets, Part::WHOLE))
    {
        let (found, expected) = (found.unwrap(), expected.unwrap());
        for k in 0..targets.count() {
            let sd = expected.variance[k].sqrt() + 1e-3 * case.noise;
            check("mean", found.mean[k], expected.mean[k], sd * (1.0 + 0.1 * misfit.sqrt()))?;
            check("sd", found.variance[k].sqrt(), expected.variance[k].sqrt(), sd)?;
        }
    }
    Ok(())
}

#[test]
fn likelihoods_means_and_variances_match_dense() {
    let mut faults = Vec::new();
    for case in cases() {
        for (name, solver) in KERNELS {
            let example = example(name, case.length, &case.data);
            faults.extend(
                [false, true].into_iter().find_map(|fixed| compare(&example, solver, &case, fixed).err()),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn draws_centre_on_the_mean_with_the_dense_covariance() {
    const DRAWS: usize = 1200;
    let seeds: Vec<u64> = (0..DRAWS as u64).collect();
    for case in cases() {
        for (name, solver) in KERNELS {
            let (example, targets) = (example(name, case.length, &case.data), targets(&case));
            let setting = settings(&example, case.noise).select(Axis(0), &[0; DRAWS]);
            let process = |solver: &dyn SolverFactory| {
                Process::new(&model(&example, &case.data), &case.data, solver).unwrap()
            };
            let exact = process(&Dense)
                .predict(setting.slice(ndarray::s![..1, ..]), &targets, Part::WHOLE)
                .remove(0)
                .unwrap();
            let moments = |solver: &dyn SolverFactory| {
                let draws = process(solver).draw(setting.view(), &targets, Part::WHOLE, &seeds);
                // Another test compares the means, with the allowance for rounding that a huge misfit needs.
                let own = process(solver)
                    .predict(setting.slice(ndarray::s![..1, ..]), &targets, Part::WHOLE)
                    .remove(0)
                    .unwrap();
                let standard = Array2::from_shape_fn((DRAWS, targets.count()), |(draw, k)| {
                    (draws[draw].as_ref().unwrap()[k] - own.mean[k]) / exact.variance[k].sqrt()
                });
                standard.t().dot(&standard) / DRAWS as f64
            };
            // Five standard errors of a variance, and of the difference of two.
            let (found, expected) = (moments(solver), moments(&Dense));
            let bound = 5.0 * (2.0 / DRAWS as f64).sqrt();
            assert!(
                found.diag().iter().all(|variance| (variance - 1.0).abs() < bound),
                "{name} on {}: {found}",
                case.name
            );
            assert!(
                (&found - &expected).iter().all(|gap| gap.abs() < 1.41 * bound),
                "{name} on {}: {found}",
                case.name
            );
        }
    }
}

#[test]
fn the_basis_solver_is_within_its_bound_across_scales_and_noise_levels() {
    // These ranges cross the switch to a banded covariance, and each switch between spacings of bumps.
    let x = uneven(400, 4.0, 2);
    for noise in (0..11).map(|k| 0.5 * 0.34f64.powi(k)) {
        let data = series(&x, 1.0, noise, false);
        for length in (0..16).map(|k| 0.002 * 1.5f64.powi(k)) {
            let case = Case {
                name: "a sweep",
                data: data.clone(),
                length,
                noise,
                tolerance: if noise < 1e-3 { 5e-3 } else { 5e-4 },
            };
            let outcome = compare(&example("squared-exponential", length, &data), &Basis, &case, false);
            assert_eq!(outcome, Ok(()), "scale {length}, noise {noise}");
        }
    }
}

#[test]
fn auto_agrees_with_dense_on_both_sides_of_each_switch() {
    for name in ["squared-exponential", "matern52*matern52*cosine"] {
        let mut used = Vec::new();
        for count in [2, 8, 24, 25, 100, 400] {
            let case = Case {
                name: "a switch",
                data: series(&uneven(count, 4.0, 3), 1.0, 0.1, false),
                length: 0.5,
                noise: 0.1,
                tolerance: 1e-4,
            };
            let example = example(name, case.length, &case.data);
            assert_eq!(compare(&example, &Cheapest::default(), &case, false), Ok(()));
            used.push(
                Process::new(&model(&example, &case.data), &case.data, &Cheapest::default())
                    .unwrap()
                    .solver(),
            );
        }
        assert!(used[0] == "dense" && used[5] != "dense", "{used:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 200, ..Default::default() })]

    #[test]
    fn random_problems_match_dense(
        kernel in 0..KERNELS.len(), count in 2..90usize, seed: u64, errors: bool,
        log_length in -6.0..4.0f64, log_noise in -5.0..1.0f64,
    ) {
        let (length, noise) = (log_length.exp(), log_noise.exp());
        let case = Case { name: "random data", data: series(&uneven(count, 4.0, seed), 1.0, noise, errors), length, noise, tolerance: 5e-4 };
        let (name, solver) = KERNELS[kernel];
        prop_assert_eq!(compare(&example(name, length, &case.data), solver, &case, false), Ok(()));
    }
}
