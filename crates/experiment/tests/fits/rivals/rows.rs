//! What the rows show by themselves: copies, rounding and missing error bars.

use super::*;

#[test]
fn copied_rows_count_once() {
    let x = uniform(60, 1);
    let y = noisy(&x, wave, 0.3, 1);
    let doubled = fit(&[&x[..], &x[..20]].concat(), &[&y[..], &y[..20]].concat(), "");
    assert_says(&doubled, "20 rows are exact copies");
    assert_same_bands(&bands(&doubled, &even(9)), &bands(&fit(&x, &y, ""), &even(9)), 0.05);
    assert_eq!(doubled.residuals.loo_z[60..], doubled.residuals.loo_z[..20]);
    assert_survives_storage(doubled);
}

#[test]
fn replicates_that_tie_by_chance_all_count() {
    let x: Vec<f64> = (0..120).map(|k| f64::from(k / 10)).collect();
    let y: Vec<f64> = noisy(&x, |x| x, 3.0, 2).into_iter().map(f64::round).collect();
    let fitted = fit(&x, &y, "");
    assert_eq!(fitted.summary.n, 120);
    assert!(!fitted.summary.finding.contains("rounded"));
}

#[test]
fn a_staircase_of_rounded_readings_is_not_followed() {
    let cooling = |x: f64| 18.3 + 12.0 * (-2.5 * x).exp();
    let x = even(400);
    let y: Vec<f64> = x.iter().map(|&x| cooling(x).round()).collect();
    let fitted = fit(&x, &y, "");
    assert_says(&fitted, "rounded to steps of 1");
    let found = bands(&fitted, &x);
    assert!(rms(found.iter().zip(&x).map(|(band, &x)| band.mean - cooling(x))) < 0.1);
    assert!(coverage(&found, x.iter().map(|&x| cooling(x))) > 0.9);
    assert_survives_storage(fitted);
}

#[test]
fn rows_without_an_error_bar_get_a_noise_of_their_own() {
    let x = uniform(150, 4);
    let lacks = |row: usize| row.is_multiple_of(3);
    let normals = noisy(&x, |_| 0.0, 1.0, 4);
    let y: Vec<f64> =
        (0..150).map(|row| wave(x[row]) + normals[row] * if lacks(row) { 0.4 } else { 0.1 }).collect();
    let err: Vec<f64> = (0..150).map(|row| if lacks(row) { f64::NAN } else { 0.1 }).collect();
    let fitted = try_fit(&[&x], &y, Some(&err), "predict.at = [0.5]").unwrap();
    assert_eq!((fitted.summary.n, fitted.summary.rows_skipped), (150, 0));
    assert_near(fitted.summary.hyperparameters["likelihood.noise.no_error_bar"].median, 0.4, 0.1);
    assert_near(fitted.predicted.curve.noise_sd[0], 0.1, 0.02);
    assert_survives_storage(fitted);
    assert_eq!(
        try_fit(&[&x], &y, Some(&err), "rivals.missing_errors = false").unwrap().summary.rows_skipped,
        50
    );
}

#[test]
fn a_rough_curve_does_not_hide_that_counts_are_overdispersed() {
    let x = even(120);
    let advises = |scatter: f64| {
        let rates: Vec<f64> = noisy(&x, |x| 4.0 + wave(x), scatter, 5).into_iter().map(f64::exp).collect();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(5);
        let y: Vec<f64> =
            rates.iter().map(|&rate| rng.sample(rand_distr::Poisson::new(rate).unwrap())).collect();
        fit(&x, &y, "likelihood.type = 'poisson'").summary.warnings.concat().contains("negative-binomial")
    };
    assert!(advises(0.4));
    assert!(!advises(0.0));
}
