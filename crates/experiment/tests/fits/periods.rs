//! Periods from sparse, uneven times.

use std::f64::consts::TAU;

use super::*;

fn nights(count: usize, span: f64) -> Vec<f64> {
    uniform(count, 1)
        .iter()
        .zip(uniform(count, 2))
        .map(|(night, hour)| (span * night).floor() + 0.3 * hour)
        .collect()
}

#[test]
fn uneven_times_show_a_period_below_their_spacing() {
    let x = nights(50, 600.0);
    let summary =
        fit(&x, &noisy(&x, |x| (TAU * x / 0.6417).sin(), 0.1, 1), "kernel.type = 'periodic'").summary;
    assert_near(summary.hyperparameters["kernel.period"].median, 0.6417, 1e-4);
    assert!(summary.finding.contains("`kernel.period` was searched from 0.0"), "{}", summary.finding);
}

#[test]
fn times_on_a_lattice_are_not_searched_among_aliases() {
    let months = (0..60).scan(0.0, |day, month| {
        Some(std::mem::replace(
            day,
            *day + [31., 28., 31., 30., 31., 30., 31., 31., 30., 31., 30., 31.][month % 12],
        ))
    });
    let mut days: Vec<f64> = uniform(60, 3).iter().map(|day| (400.0 * day).floor()).collect();
    days.sort_by(f64::total_cmp);
    for (x, shortest) in [(months.collect(), "from 62.0 "), (days, "from 2.00 ")] {
        let finding = fit(&x, &noisy(&x, |x| (TAU * x / 120.0).sin(), 0.2, 1), "kernel.type = 'cosine'")
            .summary
            .finding;
        assert!(finding.contains(shortest), "{finding}");
    }
}

#[test]
fn many_rival_periods_get_the_weights_of_a_fine_grid() {
    let x = nights(12, 300.0);
    let y = noisy(&x, |x| (TAU * x / 0.6417).sin(), 0.6, 4);
    let model = "kernel = { type = 'cosine', amplitude = 1, period = { prior = 'log-uniform', low = 0.5, high = 1 } }";
    let grid = "inference.grid = { 'kernel.period' = { range = [0.5, 1], points = 20000 }, \
                'likelihood.noise' = { log_range = [-4, 1.2], points = 26 } }";
    let [found, expected] =
        ["", grid].map(|method| fit(&x, &y, &format!("{model}\n{method}\npredict.at = [100.2]")));
    assert_near(found.summary.log_evidence.unwrap(), expected.summary.log_evidence.unwrap(), 0.05);
    assert!(found.summary.modes.len() > 20 && found.summary.evaluations < 150_000);
    let [top, expected_top] = [&found, &expected].map(|fitted| &fitted.summary.modes[0]);
    assert_near(top.at["kernel.period"], expected_top.at["kernel.period"], 1e-4);
    assert_near(top.probability, expected_top.probability, 0.2 * expected_top.probability);
    assert_same_bands(&found.predicted.curve.function, &expected.predicted.curve.function, 0.25);
}
