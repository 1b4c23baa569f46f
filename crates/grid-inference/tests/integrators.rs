//! The grids on densities whose answers are known in closed form.

use std::f64::consts::TAU;

use grid_inference::{
    AdaptiveGrid, Cost, FixedGrid, GridAxis, Guide, Integrator, LogDensity, Marginal, Posterior, Profile,
    Score, integrate_all,
};
use ndarray::ArrayView2;

struct Density<F> {
    guides: Vec<Guide>,
    costly: bool,
    function: F,
}

impl<F: Fn(&[f64]) -> f64 + Sync> LogDensity for Density<F> {
    fn guides(&self) -> &[Guide] {
        &self.guides
    }
    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        points.rows().into_iter().map(|point| (self.function)(&point.to_vec()).into()).collect()
    }
    fn profile(&self) -> Profile {
        Profile { cost: if self.costly { Cost::Costly } else { Cost::Cheap }, ..Profile::default() }
    }
}

fn density<F: Fn(&[f64]) -> f64>(dimension: usize, function: F) -> Density<F> {
    let guide = |axis| Guide { start: 0.3, range: (-5.0, 5.0), is_multimodal: axis == 0, starts: Vec::new() };
    Density { guides: (0..dimension).map(guide).collect(), costly: false, function }
}

fn normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - (sd * TAU.sqrt()).ln()
}

fn integrate(density: &dyn LogDensity, integrator: &dyn Integrator) -> Posterior {
    integrate_all(&[(density, integrator)], 0).remove(0).unwrap()
}

fn quantile(posterior: &Posterior, axis: usize, probability: f64) -> f64 {
    let samples = &posterior.samples;
    Marginal::new(samples.points.column(axis).iter().copied().zip(samples.weights.clone()))
        .unwrap()
        .quantile(probability)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

/// A chain in which the last coordinate has standard deviation `sd`·√dimension.
fn chain(x: &[f64], sd: f64) -> f64 {
    normal(x[0], 1.0, sd) + x.windows(2).map(|pair| normal(pair[1], pair[0], sd)).sum::<f64>()
}

#[test]
fn correlated_gaussians_of_any_width_are_exact() {
    for (dimension, sd, costly) in (1..=4).flat_map(|d| [(d, 1e-3, false), (d, 0.7, false), (d, 0.01, true)])
    {
        let posterior = integrate(&Density { costly, ..density(dimension, |x| chain(x, sd)) }, &AdaptiveGrid);
        let spread = sd * (dimension as f64).sqrt();
        assert_near(posterior.log_evidence, 0.0, 0.005);
        assert_near(quantile(&posterior, dimension - 1, 0.975), 1.0 + 1.96 * spread, 0.06 * spread);
        assert_near(quantile(&posterior, 0, 0.16), 1.0 - 0.9945 * sd, 0.04 * sd);
        assert_eq!(posterior.modes.len(), 1);
        assert!(!costly || posterior.scores.len() <= 25);
    }
}

#[test]
fn a_curved_ridge_is_followed() {
    for costly in [false, true] {
        let banana = density(2, |x| normal(x[0], 0.0, 1.0) + normal(x[1], 0.5 * x[0] * x[0], 0.1));
        let posterior = integrate(&Density { costly, ..banana }, &AdaptiveGrid);
        assert_near(posterior.log_evidence, 0.0, 0.02);
        assert_near(quantile(&posterior, 0, 0.975), 1.96, 0.1);
        assert_near(posterior.nodes.moments().0[1], 0.5, 0.03);
    }
}

#[test]
fn modes_of_unlike_width_get_their_shares() {
    for (place, narrow) in [(3.0, 0.02), (0.8, 0.15)] {
        let mixture = density(2, move |x| {
            let wide = normal(x[0], -2.0, 0.5) + normal(x[1], 0.0, 0.4);
            let sharp = normal(x[0], place, narrow) + normal(x[1], 0.5, narrow);
            grid_inference::log_sum_exp([wide + 0.7f64.ln(), sharp + 0.3f64.ln()].into_iter())
        });
        let mut guides = mixture.guides.clone();
        guides[0].starts =
            (0..200).map(|k| grid_inference::Start { at: k as f64 * 0.05 - 5.0, width: 0.02 }).collect();
        guides[1].start = 0.5;
        let posterior = integrate(&Density { guides, ..mixture }, &AdaptiveGrid);
        assert_near(posterior.log_evidence, 0.0, 0.01);
        assert_near(posterior.modes[1].probability, 0.3, 0.01);
    }
}

#[test]
fn failures_beside_the_mass_are_passed_over() {
    let posterior =
        integrate(&density(2, |x| if x[0] > 2.5 { f64::NAN } else { chain(x, 0.4) }), &AdaptiveGrid);
    assert_near(posterior.log_evidence, 0.0, 0.01);
    assert!(integrate_all(&[(&density(2, |_| f64::NAN), &AdaptiveGrid)], 0)[0].is_none());
}

#[test]
fn a_negligible_model_keeps_its_evidence_and_costs_one_node() {
    let good = density(3, |x| chain(x, 0.2));
    let bad = density(3, |x| chain(x, 0.2) - 20.0);
    let negligible = integrate_all(&[(&good, &AdaptiveGrid), (&bad, &AdaptiveGrid)], 0).remove(1).unwrap();
    assert_near(negligible.log_evidence, -20.0, 0.05);
    assert_eq!(negligible.scores.len(), 1);
}

#[test]
fn a_fixed_grid_integrates_its_range_and_notices_what_it_cuts() {
    let grid = FixedGrid(vec![
        GridAxis { from: 1.0, to: 5.0, points: 41 },
        GridAxis { from: -4.0, to: 8.0, points: 50 },
    ]);
    let posterior = integrate(&density(2, |x| chain(x, 0.5)), &grid);
    assert_near(posterior.log_evidence, 0.5f64.ln(), 1e-6);
    assert_near(quantile(&posterior, 0, 0.5), 1.0 + 0.6745 * 0.5, 0.01);
    let [below, above] = grid.edge_losses(&posterior, 0);
    assert!(below.fraction > 0.4 && above.fraction < 1e-9);
}

#[test]
fn thinning_keeps_smooth_averages() {
    for dimension in 1..=4 {
        let skewed = density(dimension, |x| chain(x, 0.4) + x[0] - (2.0 * x[0] - 2.0).exp());
        let posterior = integrate(&skewed, &AdaptiveGrid);
        let value = |node: usize| (0.7 * posterior.nodes.points[(node, dimension - 1)]).sin();
        let full: f64 =
            posterior.nodes.weights.iter().enumerate().map(|(node, weight)| weight * value(node)).sum();
        let kept = posterior.thin(1.0, 1.0);
        assert!(kept.len() <= 210 && kept.iter().all(|(_, weight)| *weight > 0.0));
        assert_near(kept.iter().map(|&(node, weight)| weight * value(node)).sum(), full, 0.004);
    }
}
