//! The Vecchia solver against the dense one.

use std::sync::Arc;

use crate::common::{example, model, uneven};
use gp_posterior::{Conditioning, Dataset, Dense, Geometry, Part, Plan, Process, Vecchia};
use kernels::Points;
use ndarray::{Array2, Axis, aview1};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A wavy field on the unit square, with a hole of this radius at its centre.
fn field(count: usize, noise: f64, hole: f64, with_errors: bool) -> Arc<Dataset> {
    let places = uneven(count, 1.0, 1).into_iter().zip(uneven(count, 1.0, 2));
    let (x, z): (Vec<f64>, Vec<f64>) = places.filter(|(x, z)| (x - 0.5).hypot(z - 0.5) >= hole).unzip();
    let scatter = uneven(x.len(), 3.4, 3);
    let y: Vec<f64> = (0..x.len())
        .map(|k| (5.0 * x[k]).sin() + (4.0 * z[k] * x[k]).cos() + noise * (scatter[k] - 1.7))
        .collect();
    Arc::new(Dataset::new(&[&x, &z], &y, with_errors.then_some(&uneven(x.len(), noise, 4))))
}

/// The Vecchia and the dense process, with a setting.
fn pair(
    name: &str,
    data: &Arc<Dataset>,
    noise: f64,
    conditioning: Conditioning,
) -> ([Process; 2], Array2<f64>) {
    let example = example(name, 0.3, data);
    let (model, geometry) = (model(&example, data), Geometry::new(&data.x, &[1.0, 1.0]));
    let plan = Arc::new(Plan::new(Arc::new(geometry), conditioning));
    let setting = aview1(&[&example.theta[..], &[noise]].concat()).insert_axis(Axis(0)).to_owned();
    (
        [Process::new(&model, data, &Vecchia(plan)), Process::new(&model, data, &Dense)].map(Result::unwrap),
        setting,
    )
}

fn across(count: usize) -> Points {
    Points::from_fn(count, 2, |k, input| [1.2, 0.9][input] * k as f64 / count as f64 - [0.1, -0.05][input])
}

/// The difference in log likelihood, and the worst in a mean or a standard deviation, in standard deviations.
fn errors((processes, setting): &([Process; 2], Array2<f64>), targets: &Points, part: Part) -> (f64, f64) {
    let [a, b] =
        processes.each_ref().map(|process| process.likelihoods(setting.view())[0].unwrap().log_likelihood);
    let [p, q] =
        processes.each_ref().map(|process| process.predict(setting.view(), targets, part).remove(0).unwrap());
    let error = |k: usize| {
        (p.mean[k] - q.mean[k]).abs().max((p.variance[k].sqrt() - q.variance[k].sqrt()).abs())
            / q.variance[k].sqrt()
    };
    ((a - b).abs(), (0..targets.count()).map(error).fold(0.0, f64::max))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn with_all_neighbours_it_is_the_dense_solver(
        name in prop::sample::select(vec!["matern12", "squared-exponential", "spherical", "matern52+matern32*rational-quadratic"]),
        count in 2usize..70,
        group in 1usize..12,
        knot_share in prop::sample::select(vec![0.0, 0.3, 1.0]),
        with_errors: bool,
    ) {
        let (data, knots) = (field(count, 0.1, 0.0, with_errors), (knot_share * count as f64) as usize);
        let pair = pair(name, &data, 0.1, Conditioning { neighbours: count, group, knots });
        let last_term = [!name.contains('+'), true];
        for part in [Part::WHOLE, Part { terms: Some(&last_term), has_level: false, ..Part::WHOLE }] {
            let (likelihood, prediction) = errors(&pair, &across(40), part);
            prop_assert!(likelihood < 1e-5 && prediction < 1e-4, "{likelihood} {prediction}");
        }
        let [ours, dense] = pair.0.each_ref().map(|process| process.residuals(pair.1.view()).remove(0).unwrap().left_out);
        for row in 0..count {
            prop_assert!((ours.mean[row] - dense.mean[row]).abs() < 1e-4);
            prop_assert!((ours.variance[row] / dense.variance[row] - 1.0).abs() < 1e-4);
        }
    }
}

#[test]
fn predictions_stay_good_deep_inside_a_gap() {
    let pair = pair(
        "matern12",
        &field(2500, 0.02, 0.3, false),
        0.02,
        Conditioning { neighbours: 32, group: 16, knots: 0 },
    );
    let (_, prediction) = errors(&pair, &across(100), Part::WHOLE);
    assert!(prediction < 0.08, "{prediction}");
}

#[test]
fn knots_mend_a_noisy_smooth_field() {
    let data = field(2000, 0.5, 0.0, false);
    let with = |knots| {
        errors(
            &pair("squared-exponential", &data, 0.5, Conditioning { neighbours: 32, group: 16, knots }),
            &across(50),
            Part::WHOLE,
        )
    };
    let (without, with) = (with(0), with(128));
    assert!(without.0 > 5.0 && with.0 < 0.1 && with.1 < 0.05, "{without:?} {with:?}");
}

#[test]
fn a_prediction_does_not_depend_on_the_other_targets() {
    let ([process, _], setting) = pair(
        "matern32",
        &field(1500, 0.1, 0.2, false),
        0.1,
        Conditioning { neighbours: 16, group: 8, knots: 0 },
    );
    let predict =
        |targets: &Points| process.predict(setting.view(), targets, Part::WHOLE).remove(0).unwrap().mean;
    assert_eq!(predict(&across(300))[140], predict(&across(300).select(&[140]))[0]);
}

#[test]
fn draws_have_the_dense_solvers_covariance() {
    for (name, noise, knots) in [("matern32", 0.05, 0), ("squared-exponential", 0.5, 128)] {
        let (processes, setting) = pair(
            name,
            &field(1200, noise, 0.2, false),
            noise,
            Conditioning { neighbours: 32, group: 16, knots },
        );
        let [ours, dense] = processes.map(|process| {
            let drawn = process
                .sample(setting.view(), &across(120), Part::WHOLE, &[1], 6000)
                .remove(0)
                .unwrap()
                .deviations;
            drawn.t().dot(&drawn) / 6000.0
        });
        for ((i, j), expected) in dense.indexed_iter() {
            let error = (ours[(i, j)] - expected) / (dense[(i, i)] * dense[(j, j)]).sqrt();
            assert!(error.abs() < 0.16, "{name}: {error} at {i}, {j}");
        }
    }
}
