//! The four plain kernels against a textbook computation that shares no code with it.

use std::f64::consts::{PI, TAU};

use linalg_core::Eigen;
use ndarray::{Array1, Array2};

use super::*;

const CORRELATIONS: [fn(f64) -> f64; 4] = [
    |u| (-u).exp(),
    |u| (1.0 + 3f64.sqrt() * u) * (-3f64.sqrt() * u).exp(),
    |u| (1.0 + 5f64.sqrt() * u + 5.0 * u * u / 3.0) * (-5f64.sqrt() * u).exp(),
    |u| (-0.5 * u * u).exp(),
];

/// Midpoints over the log of a value, each with its share of a prior density over that log.
fn cells(from: f64, to: f64, count: usize, density: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
    let values = (0..count).map(|k| from * (to / from).powf((k as f64 + 0.5) / count as f64));
    values.map(|value| (value, density(value) * (to / from).ln() / count as f64)).collect()
}

fn half_t3(sigma: f64) -> impl Fn(f64) -> f64 {
    move |value| 4.0 / (PI * 3f64.sqrt()) * (1.0 + (value / sigma).powi(2) / 3.0).powi(-2) * value / sigma
}

/// For each kernel: the evidence, and its products with the function's mean and mean square at `at`.
fn integrate(x: &[f64], y: &[f64], at: f64) -> [[f64; 3]; 4] {
    let (n, y) = (x.len(), Array1::from(y.to_vec()));
    let (mean, spread, gap) = (y.mean().unwrap(), y.std(0.0), x[1]);
    let (median, sigma) = (2.0 * (n as f64).powf(-0.5), (4.0 * n as f64).ln() / 3.0);
    let scales = cells(gap, 1e3, 70, |scale| (-0.5 * ((scale / median).ln() / sigma).powi(2)).exp());
    let scale_mass: f64 = scales.iter().map(|cell| cell.1).sum();
    let amplitudes = cells(1e-3 * spread, 300.0 * spread, 60, half_t3(2.0 * spread));
    let (noises, level) =
        (cells(1e-5 * spread, 5.0 * spread, 120, half_t3(0.5 * spread)), 100.0 * spread * spread);
    CORRELATIONS.map(|correlation| {
        let mut sums = [0.0; 3];
        for &(scale, scale_share) in &scales {
            let eigen = Eigen::of(
                Array2::from_shape_fn((n, n), |(i, j)| correlation((x[i] - x[j]).abs() / scale)).view(),
            )
            .unwrap();
            let cross: Array1<f64> = x.iter().map(|x| correlation((x - at).abs() / scale)).collect();
            let [r, one, k] = [&y - mean, Array1::ones(n), cross].map(|vector| vector.dot(&eigen.vectors));
            for (&(amplitude, a_share), &(noise, n_share)) in
                amplitudes.iter().flat_map(|a| noises.iter().map(move |n| (a, n)))
            {
                let variances =
                    eigen.values.mapv(|value| amplitude * amplitude * value.max(0.0) + noise * noise);
                let plain = |a: &Array1<f64>, b: &Array1<f64>| {
                    (0..n).map(|i| a[i] * b[i] / variances[i]).sum::<f64>()
                };
                let bump = 1.0 + level * plain(&one, &one);
                let form = |a, b| plain(a, b) - level * plain(a, &one) * plain(&one, b) / bump;
                let shared = &k * amplitude * amplitude + &one * level;
                let likelihood =
                    (-0.5 * form(&r, &r)).exp() / (bump * variances.mapv(|v| TAU * v).product()).sqrt();
                let (centre, weight) =
                    (mean + form(&shared, &r), likelihood * scale_share / scale_mass * a_share * n_share);
                let square = centre * centre + amplitude * amplitude + level - form(&shared, &shared);
                sums = [sums[0] + weight, sums[1] + weight * centre, sums[2] + weight * square];
            }
        }
        sums
    })
}

#[test]
fn evidence_kernel_weights_and_curve() {
    let (x, at) = (even(14), 0.47);
    let y = noisy(&x, wave, 0.25, 7);
    let exact = integrate(&x, &y, at);
    let [total, first, second] = [0, 1, 2].map(|k| exact.iter().map(|sums| sums[k]).sum::<f64>());
    let sd = (second / total - (first / total).powi(2)).sqrt();
    for method in ["auto", "importance", "nuts"] {
        let fitted = fit(&x, &y, &format!("rivals = false\ninference.method = '{method}'"));
        // Each of the four kernels has a prior probability of a quarter.
        assert_near(fitted.summary.log_evidence.unwrap(), (total / 4.0).ln(), 0.04);
        fitted
            .summary
            .kernels
            .values()
            .zip(exact)
            .for_each(|(found, sums)| assert_near(*found, sums[0] / total, 0.02));
        let band = bands(&fitted, &[at])[0];
        assert_near(band.mean, first / total, 0.04 * sd);
        assert_near(band.sd, sd, 0.04 * sd);
    }
}

#[test]
fn a_fixed_grid_in_either_spacing_agrees_with_the_adaptive_one() {
    let (x, model) = (uniform(50, 8), "kernel = { type = 'matern32', amplitude = 1 }\n");
    let y = noisy(&x, wave, 0.2, 8);
    let grid = "[inference.grid]\n'likelihood.noise' = { range = [0, 0.5], points = 101 }\nkernel.scale = { log_range = [-3.5, 1], points = 60 }";
    let (fixed, adaptive) = (fit(&x, &y, &format!("{model}{grid}")), fit(&x, &y, model));
    assert_near(fixed.summary.log_evidence.unwrap(), adaptive.summary.log_evidence.unwrap(), 0.005);
    assert_same_bands(&bands(&fixed, &even(9)), &bands(&adaptive, &even(9)), 0.02);
    for (a, b) in fixed.summary.hyperparameters.values().zip(adaptive.summary.hyperparameters.values()) {
        [(a.median, b.median), (a.mean, b.mean), (a.mode, b.mode), (a.q975, b.q975)]
            .iter()
            .for_each(|&(a, c)| assert_near(a, c, 0.06 * b.sd));
    }
}
