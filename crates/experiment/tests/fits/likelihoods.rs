//! Counts, yes/no data and outliers.

use rand_distr::{Gamma, Poisson};

use super::*;

pub(super) fn counts(x: &[f64], log_rate: impl Fn(f64) -> f64, dispersion: f64) -> Vec<f64> {
    let (mut rng, factor) =
        (Xoshiro256PlusPlus::seed_from_u64(5), Gamma::new(dispersion.powi(-2), dispersion.powi(2)).unwrap());
    let count = |&x: &f64| {
        let rate = log_rate(x).exp() * rng.sample(factor);
        rng.sample(Poisson::new(rate).unwrap())
    };
    x.iter().map(count).collect()
}

fn answers(x: &[f64]) -> Vec<f64> {
    x.iter()
        .zip(uniform(x.len(), 6))
        .map(|(&x, chance)| f64::from(chance < 1.0 / (1.0 + (-2.0 * wave(x)).exp())))
        .collect()
}

fn with_outliers(x: &[f64]) -> Vec<f64> {
    noisy(x, wave, 0.1, 7)
        .iter()
        .enumerate()
        .map(|(k, y)| y + if k % 9 == 4 { 2.0 * (k as f64).cos().signum() } else { 0.0 })
        .collect()
}

fn of(likelihood: &str, x: &[f64], y: &[f64], more: &str) -> Smoothing {
    fit(x, y, &format!("likelihood.type = '{likelihood}'\nkernel.type = 'matern52'\n{more}"))
}

/// Under the default's heavy tail, a spread from NUTS would itself be off by more than the test allows.
const LIGHT_TAIL: &str = "kernel.amplitude = { prior = 'half-normal', sigma = 3 }";

#[test]
fn the_default_method_agrees_with_nuts() {
    let x = even(28);
    let cases = [
        ("poisson", counts(&x, wave, 1e-3)),
        ("negative-binomial", counts(&x, |x| 2.0 + wave(x), 0.4)),
        ("bernoulli", answers(&x)),
        ("student-t", with_outliers(&x)),
    ];
    for (likelihood, y) in cases {
        let [ours, exact] = ["auto", "nuts"].map(|method| {
            of(
                likelihood,
                &x,
                &y,
                &format!("{LIGHT_TAIL}\ninference.method = '{method}'\npredict.at = [0.1, 0.35, 0.6, 0.97]"),
            )
        });
        for (ours, exact) in ours.predicted.curve.function.iter().zip(&exact.predicted.curve.function) {
            assert_near(ours.mean, exact.mean, 0.1 * exact.sd);
            assert_near(ours.sd, exact.sd, 0.1 * exact.sd);
        }
        assert_same_medians(&ours, &exact, 0.15);
        assert_near(ours.summary.log_evidence.unwrap(), exact.summary.log_evidence.unwrap(), 0.25);
        [ours, exact].into_iter().for_each(assert_survives_storage);
    }
}

#[test]
fn student_t_ignores_outliers_and_a_gaussian_fit_names_it() {
    let x = even(80);
    let [robust, plain] =
        ["student-t", "gaussian"].map(|likelihood| of(likelihood, &x, &with_outliers(&x), ""));
    let error = |fit: &Smoothing| rms(bands(fit, &x).iter().zip(&x).map(|(band, &x)| band.mean - wave(x)));
    assert!(error(&robust) < 0.5 * error(&plain));
    assert!((4..80).step_by(9).all(|row| robust.residuals.loo_z[row].abs() > robust.residuals.threshold));
    assert!(plain.summary.warnings.iter().any(|warning| warning.contains("--likelihood student-t")));
}

#[test]
fn a_better_likelihood_is_named_only_where_there_is_one() {
    let x = even(150);
    let advice = |likelihood, y: &[f64]| {
        of(likelihood, &x, y, "")
            .summary
            .warnings
            .iter()
            .find_map(|text| Some(text.split_once("--likelihood ")?.1.to_string()))
    };
    assert_eq!(advice("gaussian", &counts(&x, wave, 1e-3)).unwrap(), "poisson.");
    assert_eq!(advice("gaussian", &answers(&x)).unwrap(), "bernoulli.");
    assert_eq!(advice("gaussian", &counts(&x, |x| 2.0 + wave(x), 0.7)).unwrap(), "negative-binomial.");
    assert_eq!(advice("gaussian", &noisy(&x, wave, 0.2, 1)), None);
    assert_eq!(
        advice(
            "gaussian",
            &noisy(&x, |x| 900.0 + wave(x), 120.0, 1).iter().map(|y| y.round()).collect::<Vec<_>>()
        ),
        None
    );
    assert_eq!(advice("poisson", &counts(&x, wave, 1e-3)), None);
}

#[test]
fn all_zeros_and_separated_classes_give_sensible_numbers() {
    let x = even(40);
    let separated: Vec<f64> = x.iter().map(|&x| f64::from(x > 0.5)).collect();
    for (likelihood, y) in
        [("poisson", vec![0.0; 40]), ("bernoulli", vec![0.0; 40]), ("bernoulli", separated)]
    {
        let fit = of(likelihood, &x, &y, "predict.at = [0.1, 0.9]");
        assert!(
            fit.predicted
                .curve
                .columns()
                .iter()
                .flat_map(|(_, values)| values)
                .all(|value| value.is_finite())
        );
        let response: Vec<f64> = fit.predicted.curve.response.unwrap().iter().map(|band| band.mean).collect();
        assert!(response[0] < 0.05 && (response[1] - y[39]).abs() < 0.05, "{response:?}");
    }
}

#[test]
fn frozen_sites_give_the_posterior_of_free_ones() {
    // The two sizes lie on either side of where sites are first frozen.
    let x = uniform(2001, 1);
    let y = counts(&x, wave, 1e-3);
    let frozen = assert_same_on_any_threads(|| of("poisson", &x, &y, "predict.at = [0.2, 0.7]"));
    let free = of("poisson", &x[..2000], &y[..2000], "predict.at = [0.2, 0.7]");
    assert_same_medians(&frozen, &free, 0.08);
    assert_same_bands(&frozen.predicted.curve.function, &free.predicted.curve.function, 0.08);
    assert_survives_storage(frozen);
}

#[test]
fn trials_are_the_same_as_their_single_rows() {
    let x: Vec<f64> = even(12).into_iter().flat_map(|x| [x; 5]).collect();
    let (y, text) = (
        answers(&x),
        "likelihood.type = 'bernoulli'\nkernel.type = 'matern52'\nmean.level = 0\ndata.trials = 'n'",
    );
    let config = Config::new(Source::parse("test.toml", text).unwrap(), &Registry::builtin()).unwrap();
    let successes: Vec<f64> = y.chunks(5).map(|run| run.iter().sum()).collect();
    let columns = Columns { others: vec![Series::new("n", [5.0; 12])], ..Columns::xy(even(12), successes) };
    let pooled = Smoothing::new(config.clone(), Data::new(columns, &config).unwrap(), &()).unwrap();
    assert_same_bands(
        &bands(&pooled, &[0.2, 0.7]),
        &bands(&of("bernoulli", &x, &y, "mean.level = 0"), &[0.2, 0.7]),
        0.08,
    );
}

#[test]
fn impossible_values_and_keys_are_refused() {
    let attempt = |y: f64, config: &str| try_fit(&[&[0.0, 1.0, 2.0]], &[1.0, y, 0.0], None, config);
    assert_refused(attempt(-2.0, "likelihood.type = 'poisson'"), "at index 1: -2 is negative");
    assert_refused(attempt(0.5, "likelihood.type = 'negative-binomial'"), "0.5 is not a whole number");
    assert_refused(attempt(2.0, "likelihood.type = 'bernoulli'"), "2 is neither 0 nor 1");
    assert_refused(attempt(1.0, "likelihood = { type = 'poisson', noise = 1 }"), "has no `noise`");
    assert_refused(attempt(1.0, "likelihood.type = 'poisson'\ndata.log_y = true"), "own link");
    assert_refused(
        attempt(1.0, "likelihood.type = 'poisson'\ninference.joint_map = true"),
        "needs the gaussian likelihood",
    );
}
