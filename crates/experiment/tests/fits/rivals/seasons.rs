//! Seasons and trends, and the forecasts that they make.

use std::f64::consts::TAU;

use super::*;

const WEEK: [f64; 7] = [1.0, 1.2, 0.9, 0.6, 0.3, -1.5, -2.5];

fn steps(count: usize) -> Vec<f64> {
    (0..count).map(|k| k as f64).collect()
}

fn weekly(x: f64) -> f64 {
    10.0 + 2.0 * (x / 50.0).sin() + WEEK[x as usize % 7]
}

#[test]
fn a_season_of_any_shape_is_found_and_set_apart() {
    let x = steps(140);
    let fitted = fit(&x, &noisy(&x, weekly, 0.2, 1), "predict.forecast = 14");
    assert_says(&fitted, "A pattern repeats every 7.000");
    let curve = &fitted.predicted.curve;
    assert_eq!(curve.points.column(0).to_vec(), steps(154));
    assert!(coverage(&curve.function, steps(154).into_iter().map(weekly)) > 0.85);
    let parts = curve.decomposition.as_ref().unwrap();
    for (k, band) in curve.function.iter().enumerate() {
        assert_near(parts.trend[k].mean + parts.season[k].mean, band.mean, 1e-9);
        assert_near(parts.season[k].mean, WEEK[k % 7], 4.0 * parts.season[k].sd);
        assert!(parts.season[k].sd < 0.07);
    }
    assert_survives_storage(fitted);
}

#[test]
fn a_season_may_grow_with_the_level() {
    let x = steps(168);
    let logs = |x: f64| x / 60.0 + 0.2 * WEEK[x as usize % 7];
    let y: Vec<f64> = noisy(&x, logs, 0.03, 2).into_iter().map(f64::exp).collect();
    let fitted = fit(&x, &y, "predict.forecast = 7");
    let curve = &fitted.predicted.curve;
    let parts = curve.decomposition.as_ref().unwrap();
    for k in 168..175 {
        assert_near(curve.function[k].mean.ln(), logs(k as f64), 0.05);
        assert_near(
            parts.trend[k].mean + parts.season[k].mean,
            curve.function[k].mean,
            0.1 * curve.function[k].sd,
        );
    }
}

#[test]
fn a_period_is_estimated_from_uneven_times() {
    let x: Vec<f64> = uniform(300, 3).iter().map(|x| 100.0 * x).collect();
    let pulse = |x: f64| (1.5 * (TAU * x / 4.37).sin()).exp();
    let fitted = fit(
        &x,
        &noisy(&x, pulse, 0.2, 3),
        "predict = { grid = { range = [100, 130], points = 120 }, derivative = true }",
    );
    assert_near(fitted.summary.seasons[0].period, 4.37, 0.005);
    let curve = &fitted.predicted.curve;
    let errors = curve.function.iter().zip(curve.points.column(0)).map(|(band, &x)| band.mean - pulse(x));
    assert!(rms(errors) < 0.15);
    for (slope, &x) in curve.derivative.as_ref().unwrap().iter().zip(curve.points.column(0)).step_by(10) {
        let beside = bands(&fitted, &[x - 1e-4, x + 1e-4]);
        assert_near(slope.mean, (beside[1].mean - beside[0].mean) / 2e-4, 0.1 * slope.sd);
    }
}

#[test]
fn a_stated_period_is_in_every_model() {
    let x = steps(60);
    let fitted = fit(&x, &noisy(&x, |_| 0.0, 1.0, 4), "mean.periods = [5, 12]\nkernel.type = 'matern32'");
    let seasons: Vec<(f64, f64)> =
        fitted.summary.seasons.iter().map(|own| (own.period, own.probability.round())).collect();
    assert_eq!(seasons, [(5.0, 1.0), (12.0, 1.0)]);
    assert_refused(
        try_fit(&[&x], &x, None, "mean.periods = 7\nlikelihood.type = 'poisson'"),
        "`mean.periods`: it needs the gaussian",
    );
}

#[test]
fn noise_and_random_walks_have_no_season() {
    let x = steps(150);
    let has_season = |seed: &u64| {
        let mut y = noisy(&x, |_| 0.0, 1.0, *seed);
        (1..y.len()).filter(|_| seed.is_multiple_of(2)).for_each(|k| y[k] += y[k - 1]);
        fit(&x, &y, "").summary.finding.contains("repeats")
    };
    assert!((0..40).filter(has_season).count() <= 1);
}

#[test]
fn a_forecast_carries_a_trend_on() {
    let x = steps(100);
    let mut y = noisy(&x, |_| 0.6, 1.0, 5);
    (1..y.len()).for_each(|k| y[k] += y[k - 1]);
    // That of a random walk with the mean step as its drift.
    let expected = 20.0 * (y[99] - y[0]) / 99.0;
    assert_near(bands(&fit(&x, &y, ""), &[119.0])[0].mean - y[99], expected, 0.35 * expected);
}
