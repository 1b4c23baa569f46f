//! Leave-one-out residuals against fits that really lack the row.

use super::*;

const MODEL: &str = "kernel = { type = 'matern52', amplitude = 1, scale = { prior = 'log-normal', mu = -1, sigma = 1 } }\n\
                     mean.level = 0\nlikelihood.noise = { prior = 'log-normal', mu = -1, sigma = 1 }";

fn with_outlier(count: usize, size: f64) -> (Vec<f64>, Vec<f64>) {
    let mut y = noisy(&even(count), wave, 0.1, 3);
    y[count / 2] += size;
    (even(count), y)
}

/// The z of the middle row, from the band of a new observation under a fit to the others.
fn z_by_refitting(x: &[f64], y: &[f64]) -> f64 {
    let row = x.len() / 2;
    let [rest_x, rest_y] = [x, y].map(|values| [&values[..row], &values[row + 1..]].concat());
    let band =
        fit(&rest_x, &rest_y, &format!("{MODEL}\npredict.at = [{}]", x[row])).predicted.curve.observation[0];
    (y[row] - band.mean) / band.sd
}

#[test]
fn an_outlier_does_not_hide_behind_the_noise_that_it_causes() {
    for (count, size) in [(30, 0.4), (30, 0.7), (30, 3.0), (25_000, 30.0)] {
        let (x, y) = with_outlier(count, size);
        let expected = z_by_refitting(&x, &y);
        assert_near(fit(&x, &y, MODEL).residuals.loo_z[count / 2], expected, 0.05 * expected);
    }
}

#[test]
fn the_score_with_an_outlier_is_that_of_fits_without_each_row() {
    let (x, y) = with_outlier(30, 3.0);
    // The whole's evidence counts thirty times, so it needs a finer grid than usual.
    let grid = "inference.grid = { 'kernel.scale' = { log_range = [-6, 4], points = 80 }, \
                'likelihood.noise' = { log_range = [-6, 1], points = 100 } }";
    let evidence = |x: &[f64], y: &[f64]| {
        let config =
            Config::new(Source::parse("", &format!("{MODEL}\n{grid}")).unwrap(), &Registry::builtin())
                .unwrap();
        let data = Data::new(Columns::xy(x, y), &config).unwrap();
        experiment::Fit::new(config, data, &()).unwrap().summary().log_evidence.unwrap()
    };
    let whole = evidence(&x, &y);
    let without = |row: usize| {
        let [x, y] = [&x, &y].map(|values| [&values[..row], &values[row + 1..]].concat());
        whole - evidence(&x, &y)
    };
    let score = fit(&x, &y, MODEL).summary.loo.unwrap();
    assert_near(score.elpd, (0..30).map(without).sum(), 0.02 * score.se);
    assert_eq!((score.refitted, score.unreliable), (1, 0));
}

#[test]
fn rows_beyond_the_budget_for_refits_are_counted_and_said() {
    let (x, mut y) = with_outlier(60, 3.0);
    y[10] -= 3.0;
    let summary = fit(&x, &y, &format!("{MODEL}\ninference.budget = 0.05")).summary;
    assert_eq!(summary.loo.map(|score| (score.refitted, score.unreliable)), Some((1, 1)));
    assert!(summary.warnings.join(" ").contains("too kind"));
}
