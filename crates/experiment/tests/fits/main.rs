//! Whole fits through the library, on data made here.

mod advice;
mod answers;
mod bad_input;
mod brute_force;
mod budgets;
mod calibration;
mod draws;
mod fields;
mod invariance;
mod kernels;
mod leave_one_out;
mod likelihoods;
mod maps;
mod periods;
mod responses;
mod rivals;
mod trouble;

use experiment::{Band, Columns, Config, Data, Registry, Result, Run, Series, Smoothing, Source, Stored};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

fn try_fit(inputs: &[&[f64]], y: &[f64], err: Option<&[f64]>, config: &str) -> Result<Smoothing> {
    let x =
        inputs.iter().zip(["x", "z", "w", "v"]).map(|(values, name)| Series::new(name, *values)).collect();
    let config = Config::new(Source::parse("test.toml", config)?, &Registry::builtin())?;
    let columns = Columns {
        x,
        y: Series::new("y", y),
        err: err.map(|err| Series::new("err", err)),
        others: Vec::new(),
    };
    Smoothing::new(config.clone(), Data::new(columns, &config)?, &())
}

fn fit(x: &[f64], y: &[f64], config: &str) -> Smoothing {
    try_fit(&[x], y, None, config).unwrap()
}

fn bands(fit: &Smoothing, at: &[f64]) -> Vec<Band> {
    fit.fit.ensemble().predict(ndarray::aview1(at).insert_axis(ndarray::Axis(1))).unwrap().function
}

fn uniform(count: usize, seed: u64) -> Vec<f64> {
    Xoshiro256PlusPlus::seed_from_u64(seed).random_iter().take(count).collect()
}

fn even(count: usize) -> Vec<f64> {
    (0..count).map(|k| k as f64 / (count - 1) as f64).collect()
}

fn noisy(x: &[f64], function: impl Fn(f64) -> f64, noise: f64, seed: u64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
    x.iter().map(|&x| function(x) + noise * rng.sample::<f64, _>(StandardNormal)).collect()
}

fn wave(x: f64) -> f64 {
    (9.0 * x).sin()
}

fn rms(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

/// Every number of the bands agrees within this share of a standard deviation.
#[track_caller]
fn assert_same_bands(found: &[Band], expected: &[Band], share: f64) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        for (found, expected) in [(a.mean, b.mean), (a.sd, b.sd), (a.q025, b.q025), (a.q975, b.q975)] {
            assert_near(found, expected, share * b.sd);
        }
    }
}

/// The posterior's medians agree within this share of a standard deviation.
#[track_caller]
fn assert_same_medians(found: &Smoothing, expected: &Smoothing, share: f64) {
    for (name, own) in &expected.summary.hyperparameters {
        assert_near(
            found.summary.hyperparameters[name].median,
            own.median,
            share * 0.5 * (own.q84 - own.q16),
        );
    }
}

/// Its stored form predicts exactly as it does.
#[track_caller]
fn assert_survives_storage(fit: Smoothing) {
    let curve = fit.predicted.curve.clone();
    let run = Run::of(fit);
    let stored = Stored::of(run.smoothing().unwrap().fit.ensemble(), &run.config).unwrap();
    let restored = stored.restore(&Registry::builtin()).unwrap();
    let again = restored.predictor().curve(&curve.points.view().into(), &()).unwrap();
    assert_eq!(again.columns(), curve.columns());
}

/// One thread and three give the same numbers.
#[track_caller]
fn assert_same_on_any_threads(fit: impl Fn() -> Smoothing + Sync) -> Smoothing {
    let [one, three] = [1, 3]
        .map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&fit));
    assert_eq!(
        (&one.predicted.curve.function, &one.predicted.draws),
        (&three.predicted.curve.function, &three.predicted.draws)
    );
    one
}

#[track_caller]
fn assert_refused(outcome: Result<Smoothing>, words: &str) {
    let message = outcome.err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
