//! Every fit ends: by its budget, by a refusal, or when it is cancelled.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use experiment::{Error, Fit, Progress};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Cancels once this much work has been reported.
struct Limit(usize, AtomicUsize);

impl Progress for Limit {
    fn advanced(&self, amount: f64) {
        self.1.fetch_add(amount.ceil() as usize, Relaxed);
    }

    fn evaluated(&self, count: usize, _: f64) {
        self.1.fetch_add(count, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.1.load(Relaxed) > self.0
    }
}

#[test]
fn a_fit_that_runs_out_gives_its_best_answer_and_says_so() {
    let (x, y) = (even(40), noisy(&even(40), wave, 0.2, 1));
    let whole = fit(&x, &y, "kernel.type = 'matern32'");
    assert_eq!(whole.summary.warnings, [""; 0]);
    for method in ["auto", "importance", "nuts"] {
        let short = assert_same_on_any_threads(|| {
            fit(
                &x,
                &y,
                &format!("kernel.type = 'matern32'\ninference = {{ method = '{method}', budget = 0.001 }}"),
            )
        });
        assert!(short.summary.warnings.join(" ").contains("The budget of work ran out"), "{method}");
        assert!(short.summary.evaluations < 20_000, "{method}");
        assert_same_bands(&bands(&short, &[0.3, 0.8]), &bands(&whole, &[0.3, 0.8]), 0.3);
    }
}

#[test]
fn predictions_and_draws_stop_when_cancelled() {
    let fitted = fit(&even(40), &noisy(&even(40), wave, 0.2, 1), "");
    let (ensemble, points) =
        (fitted.fit.ensemble(), ndarray::Array1::linspace(0.0, 1.0, 1_000_000).insert_axis(ndarray::Axis(1)));
    let limit = Limit(0, AtomicUsize::new(0));
    assert!(ensemble.predict_at(&points.into(), &limit).is_err() && limit.1.into_inner() < 100_000);
    let limit = Limit(0, AtomicUsize::new(0));
    assert!(ensemble.draw(&ndarray::array![[0.5]].into(), 100_000, 0, &limit).is_err());
}

#[test]
fn a_level_far_from_the_data_is_refused() {
    let y = noisy(&even(30), |_| 9e9, 1e-3, 1);
    assert_refused(try_fit(&[&even(30)], &y, None, "mean.level = 0"), "`mean.level`: the level 0 is too far");
}

#[test]
fn ties_that_would_collapse_student_t_are_named() {
    let x = even(60);
    let steps: Vec<f64> = x.iter().map(|&x| wave(x).round()).collect();
    let sparse: Vec<f64> = (0..60).map(|k| if k % 4 == 0 { f64::from(k) } else { 0.0 }).collect();
    assert_refused(
        try_fit(&[&x], &steps, None, "likelihood.type = 'student-t'"),
        "tied with their neighbour",
    );
    assert_refused(
        try_fit(&[&x], &sparse, None, "likelihood.type = 'student-t'"),
        "46 of the 60 values are tied at 0",
    );
}

#[test]
fn one_huge_x_does_not_widen_the_period_scan() {
    let (x, y) = ([0.0, 0.02, 0.04, 1e24], [1.0009, 1.0018, 1.0019, 1.0026]);
    let finding = fit(
        &x,
        &y,
        "kernel = { type = 'cosine', period = { prior = 'log-uniform', low = 0.04, high = 1e24 } }",
    )
    .summary
    .finding;
    assert!(finding.contains("searched from 2.00e19"), "{finding}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 24, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_model_of_any_small_table_ends_within_its_budget(
        rows in prop::collection::vec((0..40i32, 0..4i32), 2..16),
        x_power in 1..6i32,
        kernel in prop::sample::select(&["matern12", "matern", "squared-exponential", "periodic", "cosine", "oscillator", "spline", "two-scale"][..]),
        likelihood in prop::sample::select(&["gaussian", "student-t", "poisson", "negative-binomial"][..]),
        method in prop::sample::select(&["auto", "importance", "nuts"][..]),
    ) {
        let text = format!("kernel.type = '{kernel}'\nlikelihood.type = '{likelihood}'\ninference = {{ method = '{method}', budget = 0.002 }}");
        let config = Config::new(Source::parse("", &text).unwrap(), &Registry::builtin()).unwrap();
        let (x, y): (Vec<f64>, Vec<f64>) = rows.iter().map(|&(x, y)| (f64::from(x).powi(x_power), f64::from(y))).unzip();
        // The budget is at most 10,000 likelihoods. The first step of each stage is taken regardless.
        let limit = Limit(300_000, AtomicUsize::new(0));
        match Data::new(Columns::xy(x, y), &config).and_then(|data| Fit::new(config, data, &limit)) {
            Ok(fit) => prop_assert!(fit.ensemble().predict(ndarray::array![[1.0]].view()).unwrap().function[0].mean.is_finite()),
            Err(error) => prop_assert!(matches!(error, Error::Input(_)), "{error}"),
        }
    }
}
