//! The samplers on densities whose answers are known in closed form.

use std::f64::consts::TAU;

use grid_inference::{
    AdaptiveGrid, Guide, Integrator, LogDensity, Marginal, Posterior, Score, integrate_all, log_sum_exp,
};
use ndarray::ArrayView2;
use samplers::{Auto, Importance, Nuts};

struct Density(Vec<Guide>, fn(&[f64]) -> f64);

impl LogDensity for Density {
    fn guides(&self) -> &[Guide] {
        &self.0
    }
    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        points.rows().into_iter().map(|point| self.1(&point.to_vec()).into()).collect()
    }
}

fn integrate(integrator: &dyn Integrator, dimension: usize, function: fn(&[f64]) -> f64) -> Posterior {
    let guide = |axis| Guide { start: 0.3, range: (-6.0, 6.0), rugged: axis == 0, comb: Vec::new() };
    integrate_all(&[(&Density((0..dimension).map(guide).collect(), function), integrator)], 0)
        .remove(0)
        .unwrap()
}

fn normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - (sd * TAU.sqrt()).ln()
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

const SAMPLERS: [&dyn Integrator; 2] = [&Importance, &Nuts];

#[test]
fn a_narrow_correlated_gaussian_in_nine_dimensions() {
    for sampler in SAMPLERS {
        let chain = |x: &[f64]| {
            7.0 + normal(x[0], 1.0, 0.01) + x.windows(2).map(|x| normal(x[1], x[0], 0.01)).sum::<f64>()
        };
        let posterior = integrate(sampler, 9, chain);
        assert_near(posterior.log_evidence, 7.0, 0.04);
        assert_near(quantile(&posterior, 8, 0.975), 1.0 + 1.96 * 0.03, 0.004);
        assert_eq!(posterior.warnings, [""; 0]);
    }
}

#[test]
fn a_curved_ridge_with_a_skewed_coordinate() {
    for sampler in SAMPLERS {
        let banana =
            |x: &[f64]| normal(x[0], 0.0, 1.0) + normal(x[1], 0.4 * x[0] * x[0], 0.5) + x[2] - x[2].exp();
        let posterior = integrate(sampler, 3, banana);
        assert_near(posterior.log_evidence, 0.0, 0.04);
        assert_near(quantile(&posterior, 0, 0.025), -1.96, 0.15);
        assert_near(quantile(&posterior, 2, 0.025), (-0.975f64.ln()).ln(), 0.3);
    }
}

#[test]
fn separate_modes_get_their_weights() {
    for sampler in SAMPLERS {
        let two = |x: &[f64]| {
            let hill = |weight: f64, at: f64, sd: f64| {
                weight.ln()
                    + normal(x[0], at, sd)
                    + x[1..].iter().map(|&x| normal(x, 0.1 * at, sd)).sum::<f64>()
            };
            log_sum_exp([hill(0.3, -2.0, 0.2), hill(0.7, 2.0, 0.4)].into_iter())
        };
        let posterior = integrate(sampler, 3, two);
        assert_near(posterior.log_evidence, 0.0, 0.03);
        assert_near(posterior.modes[1].probability, 0.3, 0.02);
    }
}

#[test]
fn auto_picks_by_dimension() {
    let round = |x: &[f64]| x.iter().map(|&x| normal(x, 0.0, 1.0)).sum();
    assert_eq!(
        [4, 5].map(|dimension| integrate(&Auto, dimension, round).method),
        ["adaptive-grid", "importance"]
    );
}

#[test]
fn auto_moves_on_when_a_method_doubts_itself() {
    // No lattice resolves a ripple this fine, and random points simply average over it.
    let rippled = |x: &[f64]| {
        let ripple =
            if (1e9 * (x[0] + 1.3 * x[1]).exp()).sin() > 0.0 && x[0].abs() > 0.45 { -30.0 } else { 0.0 };
        ripple + x.iter().map(|&x| normal(x, 0.0, 1.0)).sum::<f64>()
    };
    assert!(integrate(&AdaptiveGrid, 2, rippled).warnings[0].contains("did not fully resolve"));
    let chosen = integrate(&Auto, 2, rippled);
    assert_eq!((chosen.method, chosen.warnings.len()), ("importance", 0));
    assert_near(chosen.log_evidence, (1.0 - 0.6527 / 2.0f64).ln(), 0.03);
}

#[test]
fn importance_reports_a_thin_bent_ridge() {
    let snake = |x: &[f64]| {
        normal(x[0], 0.0, 1.0) + x[1..].iter().map(|&y| normal(y, (4.0 * x[0]).sin(), 0.03)).sum::<f64>()
    };
    assert!(integrate(&Importance, 14, snake).warnings[0].contains("Pareto k"));
}

#[test]
fn nuts_reports_a_funnel() {
    let funnel =
        |x: &[f64]| normal(x[0], 0.0, 4.0) + x[1..].iter().map(|&y| normal(y, 0.0, x[0].exp())).sum::<f64>();
    assert!(integrate(&Nuts, 3, funnel).warnings[0].contains("R-hat"));
}
