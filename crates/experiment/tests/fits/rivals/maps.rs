//! Rivals in two inputs, on the dense solver and on Vecchia's.

use super::*;

fn fit_map(rows: usize, observe: impl Fn(f64, f64, f64) -> f64, config: &str) -> Smoothing {
    let [x, z] = [1, 2].map(|seed| uniform(rows, seed));
    let y: Vec<f64> = noisy(&x, |_| 0.0, 1.0, 3)
        .into_iter()
        .enumerate()
        .map(|(k, normal)| observe(x[k], z[k], normal))
        .collect();
    try_fit(&[&x, &z], &y, None, &format!("predict.at = [[0.3, 0.6], [0.7, 0.2]]\n{config}")).unwrap()
}

#[test]
fn ridges_are_found_at_their_angle_by_either_solver() {
    let (sin, cos) = 30f64.to_radians().sin_cos();
    let ridges = |x: f64, z: f64, normal: f64| {
        (14.0 * (z * cos - x * sin)).sin() + 0.3 * (x * cos + z * sin) + 0.1 * normal
    };
    let [dense, vecchia] =
        ["auto", "vecchia"].map(|solver| fit_map(120, ridges, &format!("inference.solver = '{solver}'")));
    assert_near(dense.fit.ensemble().departures().unwrap().ridges.unwrap(), 30.0, 2.0);
    assert_same_bands(&vecchia.predicted.curve.function, &dense.predicted.curve.function, 0.3);
    assert_survives_storage(dense);
    assert_survives_storage(vecchia);
}

#[test]
fn a_fast_part_on_a_slow_one_is_found() {
    let both = |x: f64, z: f64, normal: f64| {
        8.0 * (3.0 * x + z * z).sin() * z + 0.25 * ((28.0 * x).sin() * (25.0 * z).cos()) + 0.02 * normal
    };
    let fitted = fit_map(260, both, "rivals.rotation = false");
    assert_says(&fitted, "a fast part and a slow one");
    assert_survives_storage(fitted);
}

#[test]
fn noise_may_follow_the_second_input() {
    let fitted = fit_map(130, |x, z, normal| wave(0.5 * x) * z + 0.01 * (3.0 * z).exp() * normal, "");
    assert_says(&fitted, "-fold from z = ");
    let noise = &fitted.predicted.curve.noise_sd;
    assert_near(noise[0] / noise[1], (3.0f64 * 0.4).exp(), 1.0);
}
