//! Sums, products, several inputs, periods and trends.

use std::f64::consts::TAU;

use super::*;

fn evidence(x: &[f64], y: &[f64], config: &str) -> f64 {
    fit(x, y, config).summary.log_evidence.unwrap()
}

#[test]
fn a_nested_kernel_equals_its_expansion_on_every_solver() {
    let x = uniform(50, 1);
    let y = noisy(&x, wave, 0.2, 1);
    let nested = "likelihood.noise = 0.2\n[kernel]\n\
        a = { type = 'matern32', scale = 0.5, amplitude = 1 }\nb.c = { type = 'brownian', amplitude = 2 }\n\
        times = { p = { type = 'cosine', period = 0.7 }, q = { type = 'matern12', scale = 2, amplitude = 0.5 } }";
    let (cosine, rough) =
        ("times = { type = 'cosine', period = 0.7 }", "times = { type = 'matern12', scale = 2 }");
    let expanded = format!(
        "likelihood.noise = 0.2\n[kernel]\n\
         a = {{ type = 'matern32', scale = 0.5, amplitude = 1, {cosine} }}\nb = {{ type = 'brownian', amplitude = 2, {cosine} }}\n\
         c = {{ type = 'matern32', scale = 0.5, amplitude = 0.5, {rough} }}\nd = {{ type = 'brownian', amplitude = 1, {rough} }}"
    );
    for solver in ["dense", "state-space"] {
        assert_near(
            evidence(&x, &y, &format!("inference.solver = '{solver}'\n{nested}")),
            evidence(&x, &y, &expanded),
            1e-7,
        );
    }
}

#[test]
fn alike_terms_are_ordered_and_keep_their_evidence() {
    let x = even(150);
    let y = noisy(&x, |x| (4.0 * x).sin() + 0.4 * (70.0 * x).sin(), 0.1, 2);
    let sum = |second_mu: &str| {
        let term = |mu| {
            format!(
                "{{ type = 'matern52', amplitude = 0.7, scale = {{ prior = 'log-normal', mu = {mu}, sigma = 1.5 }} }}"
            )
        };
        fit(
            &x,
            &y,
            &format!("likelihood.noise = 0.1\nkernel = {{ a = {}, b = {} }}", term("-2"), term(second_mu)),
        )
        .summary
    };
    // Priors that differ by a hair leave the terms free to swap.
    let (ordered, free) = (sum("-2"), sum("-2.000001"));
    assert_eq!((ordered.modes.len(), free.modes.len()), (1, 2));
    assert!(ordered.hyperparameters["kernel.a.scale"].q025 > ordered.hyperparameters["kernel.b.scale"].q975);
    assert_near(ordered.log_evidence.unwrap(), free.log_evidence.unwrap(), 0.02);
}

#[test]
fn each_input_gets_its_scale() {
    let (x, z) = (uniform(70, 3), uniform(70, 4));
    let y = noisy(&x, wave, 0.1, 3);
    let summary = |config: &str| {
        try_fit(&[&x, &z], &y, None, &format!("[kernel]\ntype = 'matern52'\n{config}")).unwrap().summary
    };
    let each = summary("");
    assert!(
        each.hyperparameters["kernel.scale.z"].median > 5.0 * each.hyperparameters["kernel.scale.x"].median
    );
    assert!(summary("isotropic = true").log_evidence.unwrap() < each.log_evidence.unwrap() - 10.0);
    assert_near(
        summary("inputs = ['x']").log_evidence.unwrap(),
        evidence(&x, &y, "kernel.type = 'matern52'"),
        0.02,
    );
    assert_eq!(summary("scale = { z = 3, x = 0.2 }").log_evidence, summary("scale = [0.2, 3]").log_evidence);
}

#[test]
fn a_chirp_is_not_stationary() {
    let x = even(120);
    let gibbs_gain = |function: fn(f64) -> f64| {
        let y = noisy(&x, function, 0.15, 5);
        evidence(&x, &y, "kernel.type = 'gibbs'") - evidence(&x, &y, "kernel.type = 'squared-exponential'")
    };
    assert!(gibbs_gain(|x| (3.0 * 12f64.powf(x)).sin()) > 5.0);
    assert!(gibbs_gain(|x| (20.0 * x).sin()) < 0.0);
}

const PERIOD: &str = "period = { prior = 'log-uniform', low = 0.2, high = 1.2 }";

#[test]
fn a_period_is_found_among_thousands_of_cycles() {
    let x: Vec<f64> = uniform(60, 6).iter().map(|x| 3000.0 * x).collect();
    let y = noisy(&x, |x| (TAU * x / 0.5678).sin() + 0.5 * (2.0 * TAU * x / 0.5678).cos(), 0.05, 6);
    for kernel in ["periodic", "cosine"] {
        let period = fit(&x, &y, &format!("[kernel]\ntype = '{kernel}'\n{PERIOD}")).summary.hyperparameters["kernel.period"];
        assert!(period.sd < 1e-5 && (period.median - 0.5678).abs() < 4.0 * period.sd, "{kernel}: {period:?}");
    }
}

#[test]
fn aliases_are_separate_modes_and_are_not_averaged() {
    // Whole days cannot tell a frequency of 1.3 from 1.7, 2.3 and so on.
    let x: Vec<f64> = (0..40).map(f64::from).collect();
    let y = noisy(&x, |x| (TAU * 1.3 * x).sin(), 0.2, 7);
    let summary = fit(&x, &y, &format!("[kernel]\ntype = 'cosine'\n{PERIOD}")).summary;
    let aliases = [1.3, 1.7, 2.3, 2.7, 3.3, 3.7, 4.3, 4.7];
    assert_eq!(summary.modes.len(), aliases.len());
    for (mode, frequency) in summary.modes.iter().zip(aliases) {
        assert_near(mode.at["kernel.period"].recip(), frequency, 0.003);
        assert_near(
            mode.probability,
            frequency.recip() / aliases.iter().map(|alias| alias.recip()).sum::<f64>(),
            0.005,
        );
    }
    let period = summary.hyperparameters["kernel.period"];
    assert!([period.mean, period.q025, period.q975].iter().all(|value| (value.recip() - 1.3).abs() < 0.005));
    assert!(summary.warnings.iter().any(|warning| warning.contains("several peaks")));
}

#[test]
fn the_default_forecasts_a_trend_under_a_season() {
    let x: Vec<f64> = (0..360).map(|month| f64::from(month) / 12.0).collect();
    let trends: [fn(f64) -> f64; 4] =
        [|x| x, |x| -0.04 * x * x, |x| 20.0 * (x / 12.0).tanh(), |x| 12.0 * (1.0 + x / 4.0).ln()];
    for (k, trend) in trends.into_iter().enumerate() {
        let (period, size) = [(1.0, 2.0), (0.6, 1.0), (2.5, 1.5), (1.0, 1.0)][k];
        let y = noisy(
            &x,
            |x| trend(x) + size * ((TAU * x / period).sin() + 0.3 * (2.0 * TAU * x / period).cos()),
            0.2,
            k as u64,
        );
        let fitted = fit(&x[..240], &y[..240], &format!("predict.at = {:?}", &x[240..]));
        let held = fitted
            .predicted
            .curve
            .observation
            .iter()
            .zip(&y[240..])
            .filter(|(band, y)| (band.q025..band.q975).contains(y));
        assert!(held.count() >= 108, "trend {k}: {:?}", fitted.summary.kernels);
    }
    assert_eq!(fit(&x, &noisy(&x, |x| (x / 3.0).sin(), 0.2, 9), "").summary.kernels.len(), 4);
}

#[test]
fn a_large_series_gets_the_posterior_of_a_fine_grid() {
    let x = uniform(40_000, 8);
    let y = noisy(&x, |x| (300.0 * x).sin() + (711.0 * x).cos(), 0.5, 8);
    let model = "kernel = { type = 'matern12', scale = 0.02 }\npredict.draws = 0\n";
    let quick = fit(&x, &y, model).summary;
    let axis = |(name, s): (&String, &experiment::Statistics)| {
        format!("'{name}' = {{ range = [{}, {}], points = 25 }}\n", s.mean - 5.0 * s.sd, s.mean + 5.0 * s.sd)
    };
    let grid: String = quick.hyperparameters.iter().map(axis).collect();
    let slow = fit(&x, &y, &format!("{model}[inference.grid]\n{grid}")).summary;
    assert_near(quick.log_evidence.unwrap(), slow.log_evidence.unwrap(), 0.01);
    for (a, b) in quick.hyperparameters.values().zip(slow.hyperparameters.values()) {
        [(a.q025, b.q025), (a.median, b.median), (a.q975, b.q975)]
            .iter()
            .for_each(|&(a, c)| assert_near(a, c, 0.1 * b.sd));
    }
}
