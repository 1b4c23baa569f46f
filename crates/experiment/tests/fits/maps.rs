//! Fits of many scattered points, on the Vecchia solver.

use super::*;

fn scattered(count: usize, noise: f64, config: &str) -> Smoothing {
    let (x, z) = (uniform(count, 1), uniform(count, 2));
    let y: Vec<f64> = noisy(&x, |_| 0.0, noise, 3)
        .iter()
        .zip(x.iter().zip(&z))
        .map(|(noise, (x, z))| (7.0 * x).sin() * (3.0 * z).cos() + noise)
        .collect();
    try_fit(&[&x, &z], &y, None, &format!("{config}\npredict.at = [[0.5, 0.5], [0.02, 0.9], [1.2, 0.3]]"))
        .unwrap()
}

#[test]
fn the_default_plan_gives_the_dense_posterior() {
    for (kernel, noise) in [("matern32", 0.02), ("squared-exponential", 0.6)] {
        let config = |solver: &str| {
            format!("kernel = {{ type = '{kernel}', isotropic = true }}\ninference.solver = '{solver}'")
        };
        let [ours, dense] = ["vecchia", "dense"].map(|solver| scattered(600, noise, &config(solver)));
        assert_eq!(ours.summary.solver, "vecchia");
        assert!(ours.summary.diagnostics["vecchia_shift"] < 0.15);
        assert_same_medians(&ours, &dense, 0.25);
        assert_same_bands(&ours.predicted.curve.function, &dense.predicted.curve.function, 0.15);
        assert_near(ours.summary.log_evidence.unwrap(), dense.summary.log_evidence.unwrap(), 2.0);
    }
}

#[test]
fn auto_switches_without_a_jump_and_repeats_itself() {
    let config = "kernel = { type = 'matern52', isotropic = true, amplitude = 1 }\nlikelihood.noise = 0.3";
    let above = assert_same_on_any_threads(|| scattered(1001, 0.3, config));
    let below = scattered(1000, 0.3, config);
    assert_eq!([&*below.summary.solver, &*above.summary.solver], ["dense", "vecchia"]);
    assert_same_medians(&above, &below, 0.25);
    assert_same_bands(&above.predicted.curve.function, &below.predicted.curve.function, 0.15);
    assert_survives_storage(above);
}

#[test]
fn too_few_neighbours_are_reported() {
    let fit = scattered(1500, 0.6, "kernel.type = 'squared-exponential'\ninference.neighbours = 3");
    assert_eq!(fit.summary.diagnostics["vecchia_neighbours"], 3.0);
    assert!(
        fit.summary.warnings.iter().any(|warning| warning.contains("has not settled at `neighbours` = 3"))
    );
    assert_refused(
        try_fit(&[&even(9)], &uniform(9, 0), None, "inference.solver = 'vecchia'"),
        "two or more inputs",
    );
}

#[test]
fn an_irrelevant_input_is_found_out() {
    let [x, z, w] = [1, 2, 3].map(|seed| uniform(70, seed));
    let y: Vec<f64> = noisy(&x, |x| (5.0 * x).sin(), 0.05, 4).iter().zip(&w).map(|(y, w)| y + w).collect();
    let shares = try_fit(&[&x, &z, &w], &y, None, "kernel.type = 'matern52'").unwrap().summary.relevance;
    assert!(shares["x"] > 0.6 && (0.05..0.3).contains(&shares["w"]) && shares["z"] < 0.01, "{shares:?}");
}

#[test]
fn unlike_units_do_not_pass_for_a_log_scale() {
    let (x, z) = (uniform(150, 1), uniform(150, 2));
    let y: Vec<f64> =
        noisy(&x, |x| (5.0 * x).sin(), 0.05, 3).iter().zip(&z).map(|(y, z)| y * (4.0 * z).cos()).collect();
    let stretched: Vec<f64> = x.iter().map(|x| 1000.0 * x).collect();
    let fit = try_fit(&[&stretched, &z], &y, None, "kernel.type = 'matern52'").unwrap();
    assert!(fit.summary.warnings.iter().all(|warning| !warning.contains("--log-x")));
}
