//! The samplers on densities whose answers are known in closed form.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use grid_inference::{
    AdaptiveGrid, Convergence, Guide, Integrator, LogDensity, Posterior, Score, integrate_all, log_sum_exp,
};
use ndarray::ArrayView2;
use samplers::{Auto, Importance, Nuts};

use crate::common::{assert_near, normal, quantile};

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
    let guide = |axis| Guide { start: 0.3, range: (-6.0, 6.0), is_multimodal: axis == 0, starts: Vec::new() };
    integrate_all(&[(&Density((0..dimension).map(guide).collect(), function), integrator)], 0)
        .remove(0)
        .unwrap()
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
            let mode = |weight: f64, at: f64, sd: f64| {
                weight.ln()
                    + normal(x[0], at, sd)
                    + x[1..].iter().map(|&x| normal(x, 0.1 * at, sd)).sum::<f64>()
            };
            log_sum_exp([mode(0.3, -2.0, 0.2), mode(0.7, 2.0, 0.4)].into_iter())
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

/// A funnel, which no method finishes, that counts its evaluations against a budget.
struct Budgeted(Vec<Guide>, AtomicUsize, usize);

impl LogDensity for Budgeted {
    fn guides(&self) -> &[Guide] {
        &self.0
    }
    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        self.1.fetch_add(points.nrows(), Relaxed);
        let funnel = |x: &[f64]| {
            normal(x[0], 0.0, 4.0) + x[1..].iter().map(|&y| normal(y, 0.0, x[0].exp())).sum::<f64>()
        };
        points.rows().into_iter().map(|point| funnel(&point.to_vec()).into()).collect()
    }
    fn budget(&self) -> usize {
        self.2.saturating_sub(self.1.load(Relaxed))
    }
}

#[test]
fn every_method_keeps_to_its_budget_and_gives_an_answer() {
    for integrator in [&Auto as &dyn Integrator, &AdaptiveGrid, &Importance, &Nuts] {
        let spent = [40_000, 400_000].map(|budget| {
            let guide = Guide { start: 0.3, range: (-6.0, 6.0), ..Guide::default() };
            let density = Budgeted(vec![guide; 4], AtomicUsize::new(0), budget);
            let posterior = integrate_all(&[(&density, integrator)], 0).remove(0).unwrap();
            assert!(
                posterior.log_evidence.is_finite() && !posterior.warnings.is_empty(),
                "{}",
                integrator.name()
            );
            assert!(
                posterior.convergence == Convergence::OutOfBudget || budget > 40_000,
                "{}",
                integrator.name()
            );
            density.1.into_inner()
        });
        assert!(spent[0] < 2 * 40_000 && spent[1] > 2 * 40_000, "{}: {spent:?}", integrator.name());
    }
}

/// 500 narrow peaks of known weights. The heavier one is, the further out it lies in the second coordinate.
struct ManyPeaks(Vec<Guide>);

impl ManyPeaks {
    const PEAKS: usize = 500;

    fn weight(peak: usize) -> f64 {
        if peak == 123 { 600.0 } else { (3.0 * ((peak * peak) as f64).sin()).exp() }
    }
}

impl LogDensity for ManyPeaks {
    fn guides(&self) -> &[Guide] {
        &self.0
    }
    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        let score = |x: ndarray::ArrayView1<f64>| {
            let peak = ((x[0] * 100.0) as usize).min(Self::PEAKS - 1);
            let log_weight = Self::weight(peak).ln();
            (log_weight
                + normal(x[0], (peak as f64 + 0.5) / 100.0, 0.001)
                + normal(x[1], 0.3 * log_weight, 0.4))
            .into()
        };
        points.rows().into_iter().map(score).collect()
    }
    fn cells(&self, _: usize) -> Option<Vec<f64>> {
        Some((0..=4 * Self::PEAKS).map(|edge| edge as f64 / 400.0).collect())
    }
}

#[test]
fn hundreds_of_narrow_peaks_get_their_weights() {
    let total: f64 = (0..ManyPeaks::PEAKS).map(ManyPeaks::weight).sum();
    let guide = |is_multimodal| Guide { start: 1.0, range: (0.0, 5.0), is_multimodal, starts: Vec::new() };
    for integrator in [&Auto as &dyn Integrator, &Importance] {
        let posterior =
            integrate_all(&[(&ManyPeaks(vec![guide(true), guide(false)]), integrator)], 0).remove(0).unwrap();
        assert_near(posterior.log_evidence, total.ln(), 0.05);
        assert_near(posterior.modes[0].probability, 600.0 / total, 0.02);
        assert_near(posterior.nodes.points[(posterior.modes[0].top, 0)], 1.235, 0.001);
        let kept = posterior.thin(1.0, 1.0);
        assert!(kept.len() < 700);
        assert_near(kept.iter().map(|(_, weight)| weight).sum(), 1.0, 0.01);
    }
}

/// A round Gaussian, with a monitored quantity that each chain has its own value of.
struct Stuck(Density);

impl LogDensity for Stuck {
    fn guides(&self) -> &[Guide] {
        self.0.guides()
    }
    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        self.0.evaluate(points)
    }
    fn monitored(&self, points: ArrayView2<f64>) -> ndarray::Array2<f64> {
        ndarray::Array2::from_shape_fn((points.nrows(), 1), |(row, _)| {
            points[(row, 0)] + (4 * row / points.nrows()) as f64
        })
    }
}

#[test]
fn nuts_checks_monitored_quantities() {
    let density =
        Stuck(Density(vec![Guide { range: (-3.0, 3.0), ..Guide::default() }], |x| normal(x[0], 0.0, 1.0)));
    let warnings =
        |density: &dyn LogDensity| integrate_all(&[(density, &Nuts)], 0).remove(0).unwrap().warnings;
    assert!(warnings(&density.0).is_empty() && warnings(&density)[0].contains("R-hat"));
}
