//! Results in the units of y, where the function is a log or log odds, or has covariates.

use super::*;

fn column(fitted: &Smoothing, name: &str) -> Vec<f64> {
    fitted.predicted.curve.columns().into_iter().find(|(own, _)| own == name).expect(name).1
}

#[test]
fn a_gap_under_a_log_has_a_mean_inside_its_band() {
    let x: Vec<f64> = even(80).iter().map(|x| x + if *x > 0.5 { 2.0 } else { 0.0 }).collect();
    let y: Vec<f64> = noisy(&x, |x| 3.0 * (18.0 * x).sin(), 0.1, 1).into_iter().map(f64::exp).collect();
    let fitted = fit(
        &x,
        &y,
        "data.log_y = true\npredict = { grid = { range = [0, 3], points = 401 }, integral = [0, 3], maximum = true }",
    );
    let (means, highs) = (column(&fitted, "response_mean"), column(&fitted, "response_q975"));
    assert!(means.iter().zip(&highs).all(|(mean, high)| mean < high));
    let (integral, area) = (fitted.summary.integral.unwrap(), means.iter().sum::<f64>() * 3.0 / 400.0);
    assert_near(integral.mean, area, 0.15 * area);
    let top = fitted.summary.maximum.unwrap().height;
    assert!(integral.mean < integral.q975 && top.mean < top.q975);
}

#[test]
fn under_a_log_residuals_and_new_data_are_in_the_units_of_y() {
    let x = even(400);
    let y: Vec<f64> = noisy(&x, |x| 7.0 + wave(x), 0.1, 2).into_iter().map(f64::exp).collect();
    let fitted = fit(&x, &y, "data.log_y = true\npredict.at = [0.5]");
    let standardised =
        (0..400).map(|row| (y[row] - fitted.residuals.loo_mean[row]) / fitted.residuals.loo_sd[row]);
    assert_near(rms(standardised), 1.0, 0.05);
    for (name, z) in [("response_obs_q025", -1.96), ("response_obs_q975", 1.96)] {
        assert_near(column(&fitted, name)[0] / (7.0 + wave(0.5) + 0.1 * z).exp(), 1.0, 0.05);
    }
}

#[test]
fn the_spread_of_a_probability_is_that_of_its_draws() {
    let x = even(300);
    let y: Vec<f64> = x
        .iter()
        .zip(uniform(300, 3))
        .map(|(x, chance)| f64::from(chance < 1.0 / (1.0 + (3.0 - 7.0 * x).exp())))
        .collect();
    let fitted = fit(
        &x,
        &y,
        "likelihood.type = 'bernoulli'\nkernel.type = 'matern52'\npredict = { at = [0.8], draws = 10000 }",
    );
    let expected = fitted.predicted.draws.mapv(|odds| 1.0 / (1.0 + (-odds).exp())).std(1.0);
    assert_near(column(&fitted, "response_sd")[0], expected, 0.1 * expected);
}

#[test]
fn a_figure_shows_the_data_at_the_covariates_mean() {
    let (x, airmass) = (even(100), uniform(100, 4));
    let y: Vec<f64> =
        noisy(&x, wave, 0.05, 4).iter().zip(&airmass).map(|(y, airmass)| y + 5.0 * airmass).collect();
    let config =
        Config::new(Source::parse("", "mean.covariates = ['airmass']").unwrap(), &Registry::builtin())
            .unwrap();
    let columns = Columns { others: vec![Series::new("airmass", airmass)], ..Columns::xy(&x[..], y) };
    let fitted = Smoothing::new(config.clone(), Data::new(columns, &config).unwrap(), &()).unwrap();
    let distances =
        bands(&fitted, &x).into_iter().enumerate().map(|(row, band)| fitted.datum(row) - band.mean);
    assert_near(rms(distances), 0.05, 0.015);
}
