//! Derivatives, integrals, maxima, logs, replicates, covariates and residuals.

use super::*;

fn fit_with(x: &[f64], y: &[f64], other: Series, config: &str) -> Smoothing {
    let config = Config::new(Source::parse("test", config).unwrap(), &Registry::builtin()).unwrap();
    let data = Data::new(Columns { others: vec![other], ..Columns::xy(x, y) }, &config).unwrap();
    Smoothing::new(config, data, &()).unwrap()
}

fn held(bands: &[Band], x: impl IntoIterator<Item = f64>, truth: impl Fn(f64) -> f64) -> f64 {
    bands.iter().zip(x).filter(|(band, x)| (band.q025..band.q975).contains(&truth(*x))).count() as f64
        / bands.len() as f64
}

fn warnings(fitted: &Smoothing) -> String {
    fitted.summary.warnings.join(" ")
}

#[test]
fn the_derivative_the_integral_and_the_maxima_of_a_wave() {
    let x = uniform(300, 1);
    let fitted = fit(
        &x,
        &noisy(&x, wave, 0.05, 1),
        "predict = { derivative = true, integral = [0.1, 0.6], maximum = [0.4, 1] }",
    );
    let (curve, summary) = (&fitted.predicted.curve, &fitted.summary);
    assert!(
        held(curve.derivative.as_ref().unwrap(), curve.points.to_owned(), |x| 9.0 * (9.0 * x).cos()) > 0.85
    );
    let (top, steepest) = (summary.maximum.unwrap(), summary.derivative.as_ref().unwrap().maximum.unwrap());
    let (quarter, area) = (std::f64::consts::PI / 18.0, (0.9f64.cos() - 5.4f64.cos()) / 9.0);
    let pairs = [
        (summary.integral.unwrap(), area),
        (top.height, 1.0),
        (top.place, 5.0 * quarter),
        (steepest.height, 9.0),
        (steepest.place, 4.0 * quarter),
    ];
    for (found, truth) in pairs {
        assert!(
            (found.mean - truth).abs() < 3.0 * found.sd && found.sd < 0.15 * truth.abs().max(0.02),
            "{found:?} against {truth}"
        );
    }
}

#[test]
fn a_sharp_maximum_far_from_zero_is_placed_finely() {
    let x = even(1000);
    let y = noisy(&x, |x| 1e10 + (-0.5 * ((x - 0.5003) / 0.01).powi(2)).exp(), 0.005, 1);
    // A zoom comes with a rougher kernel, which is less sure of the top.
    for (rivals, widest) in [("false", 1e-4), ("'auto'", 3e-4)] {
        let top = fit(&x, &y, &format!("rivals = {rivals}\npredict.maximum = true")).summary.maximum.unwrap();
        assert!(
            (1e-5..widest).contains(&top.place.sd) && (top.place.mean - 0.5003).abs() < 3.0 * top.place.sd,
            "{top:?}"
        );
        assert_near(top.height.mean, top.height.median, 0.1 * top.height.sd);
    }
}

#[test]
fn the_integral_of_a_brownian_bridge_has_its_known_spread() {
    let config =
        "kernel = { type = 'brownian', amplitude = 1 }\nlikelihood.noise = 0\npredict.integral = [0, 1]";
    let integral = fit(&[0.0, 1.0], &[1.0, 3.0], config).summary.integral.unwrap();
    assert_near(integral.mean, 2.0, 1e-6);
    assert_near(integral.sd, 12f64.recip().sqrt(), 0.008);
}

#[test]
fn a_rough_curve_has_no_derivative() {
    let x = even(400);
    let walk: Vec<f64> = noisy(&x, |_| 0.0, 1.0, 2)
        .iter()
        .scan(0.0, |sum, step| Some(std::mem::replace(sum, *sum + step)))
        .collect();
    let refused =
        try_fit(&[&x], &walk, None, "predict.derivative = true\nlikelihood.noise = 0.01").err().unwrap();
    assert!(refused.to_string().contains("too rough"));
    let few = fit(&x[..8], &walk[..8], "predict.derivative = true");
    assert!(warnings(&few).contains("kernels that have one (matern32, matern52, squared-exponential)"));
}

#[test]
fn logs_are_a_change_of_variables_and_are_advised_where_they_win() {
    let log_x: Vec<f64> = even(60).iter().map(|x| 14.0 * x).collect();
    let log_y = noisy(&log_x, |x| 2.0 * (x - 5.0).tanh(), 0.2, 3);
    let [x, y] = [&log_x, &log_y].map(|logs| logs.iter().map(|log| log.exp()).collect::<Vec<f64>>());
    let (logged, by_hand, plain) = (
        fit(&x, &y, "rivals = false\ndata = { log_x = true, log_y = true }"),
        fit(&log_x, &log_y, "rivals = false"),
        fit(&x, &y, "rivals = false"),
    );
    assert!(!warnings(&fit(&x, &y, "")).contains("log scale"));
    assert_same_bands(&bands(&logged, &[5f64.exp()]), &bands(&by_hand, &[5.0]), 1e-3);
    assert_near(
        logged.summary.log_evidence.unwrap(),
        by_hand.summary.log_evidence.unwrap() - log_y.iter().sum::<f64>(),
        1e-3,
    );
    assert!(warnings(&plain).contains("Add --log-x --log-y") && !warnings(&logged).contains("log scale"));
    let (curve, k) = (&logged.predicted.curve, 100);
    assert_near(
        curve.response.as_ref().unwrap()[k].mean.ln(),
        curve.function[k].mean + 0.5 * curve.function[k].sd.powi(2),
        1e-4,
    );
    assert!(
        try_fit(&[&log_x], &y, None, "data.log_x = true").err().unwrap().to_string().contains("0 has no log")
    );
}

#[test]
fn an_excluded_dip_stays_in_the_residuals() {
    let (x, is_inside) = (even(400), |x: f64| (0.5..0.53).contains(&x));
    let y = noisy(&x, |x| wave(x) - 0.3 * f64::from(is_inside(x)), 0.02, 4);
    let fitted = fit(&x, &y, "data.exclude = [[0.5, 0.53]]");
    let inside: Vec<f64> =
        (0..400).filter(|&k| is_inside(x[k])).map(|k| y[k] - fitted.residuals.fitted[k]).collect();
    assert_eq!(fitted.summary.n + inside.len(), 400);
    assert_near(inside.iter().sum::<f64>() / inside.len() as f64, -0.3, 0.02);
}

#[test]
fn replicates_share_a_curve() {
    let (x, wells) = (even(25).repeat(4), (0..100).map(|k| f64::from(k / 25)).collect::<Vec<f64>>());
    let own = |k: usize| 0.25 * (5.0 * x[k] + [0.0, 0.5, 1.2, 3.0][k / 25]).sin();
    let y: Vec<f64> = noisy(&x, wave, 0.03, 5).iter().enumerate().map(|(k, y)| y + own(k)).collect();
    let config = "kernel = { shared.type = 'matern52', own = { type = 'matern52', group = 'well' } }";
    let fitted = fit_with(&x, &y, Series::new("well", wells), config);
    assert!(
        held(&bands(&fitted, &even(50)), even(50), wave) > 0.95
            && held(&bands(&fit(&x, &y, ""), &even(50)), even(50), wave) < 0.8
    );
    assert_near(fitted.summary.hyperparameters["likelihood.noise"].median, 0.03, 0.006);
}

#[test]
fn a_covariate_gets_its_coefficient_in_linear_time() {
    let (x, airmass) = (uniform(400, 6), uniform(400, 7));
    let y: Vec<f64> =
        noisy(&x, wave, 0.1, 6).iter().zip(&airmass).map(|(y, airmass)| y - 0.7 * airmass).collect();
    let summary = fit_with(&x, &y, Series::new("airmass", airmass), "mean.covariates = ['airmass']").summary;
    assert_near(summary.covariates["airmass"].mean, -0.7, 0.05);
    assert_near(summary.covariates["airmass"].sd, 0.1 * (12.0f64 / 400.0).sqrt(), 0.003);
    assert_eq!(summary.solver, "state-space, basis");
}

#[test]
fn the_score_is_that_of_fits_without_each_row() {
    let x = even(25);
    let model = "kernel = { type = 'matern32', amplitude = 1, scale = { prior = 'log-normal', mu = -1, sigma = 1 } }\n\
                 mean.level = 0\nlikelihood.noise = { prior = 'log-normal', mu = -1, sigma = 1 }";
    let y = noisy(&x, wave, 0.2, 8);
    let whole = fit(&x, &y, model).summary;
    let without = |row: usize| {
        let [x, y] = [&x, &y].map(|values| [&values[..row], &values[row + 1..]].concat());
        whole.log_evidence.unwrap() - fit(&x, &y, model).summary.log_evidence.unwrap()
    };
    assert_near(whole.loo.unwrap().elpd, (0..25).map(without).sum(), 0.1);
}

#[test]
fn a_wrong_model_is_named() {
    let x = even(300);
    let mut y = noisy(&x, wave, 0.1, 9);
    assert!(!warnings(&fit(&x, &y, "")).contains("noise changes"));
    let growing: Vec<f64> =
        x.iter().zip(&y).map(|(&x, y)| wave(x) + (y - wave(x)) * (0.2 + 4.0 * x)).collect();
    assert!(warnings(&fit(&x, &growing, "rivals.noise = false")).contains("The noise changes along x"));
    assert!(!warnings(&fit(&x, &growing, "")).contains("The noise changes along x"));
    assert!(
        warnings(&fit(&x, &y, "kernel = { type = 'squared-exponential', scale = 3, amplitude = 1 }"))
            .contains("misses some structure")
    );
    y[77] += 1.0;
    assert!(fit(&x, &y, "").residuals.loo_z[77] > 6.0);
    let fitted = fit(&x, &y, "rivals.outliers = false");
    assert!(fitted.residuals.loo_z[77] > 6.0 && warnings(&fitted).contains("from what the others predict"));
}
