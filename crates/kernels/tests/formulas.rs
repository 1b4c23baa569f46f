//! The built-in kernels against published values, and the conformance kit against kernels that are wrong.

use kernels::builtin::*;
use kernels::conformance::check;
use kernels::{Entries, Formula, Kernel, Markov, MarkovForm, Pair, Parameter, Points, Real, Registry, Step};
use linalg_core::Matrix;

fn correlation(name: &str, parameters: &[f64], a: f64, b: f64) -> f64 {
    let (kernel, mut out) =
        (Kernel::single(Registry::builtin().get(name).unwrap(), &[1.0]), Matrix::default());
    let (a, b) = (Points::line(&[a]), Points::line(&[b]));
    kernel.covariance(
        &[parameters, &[1.0]].concat(),
        Entries::Paired(&a, &b),
        &mut out,
        &mut Matrix::default(),
    );
    out[(0, 0)]
}

#[test]
fn every_builtin_conforms() {
    let checks = [
        check::<Matern12>,
        check::<Matern32>,
        check::<Matern52>,
        check::<Matern>,
        check::<SquaredExponential>,
        check::<RationalQuadratic>,
        check::<Spherical>,
        check::<Periodic>,
        check::<Cosine>,
        check::<Oscillator>,
        check::<Brownian>,
        check::<Spline>,
    ];
    assert_eq!(checks.len(), Registry::builtin().all().len());
    checks.iter().for_each(|check| check().unwrap());
}

#[test]
fn values_match_closed_forms() {
    use std::f64::consts::{PI, TAU};
    let (r, u) = (0.7, 0.7f64 / 2.0);
    let cases: [(&str, &[f64], f64); 10] = [
        ("squared-exponential", &[2.0], (-u * u / 2.0).exp()),
        ("matern12", &[2.0], (-u).exp()),
        ("rational-quadratic", &[2.0, 3.0], (1.0 + u * u / 6.0).powi(-3)),
        ("rational-quadratic", &[2.0, 1e13], (-u * u / 2.0).exp()),
        ("spherical", &[2.0], 1.0 - 1.5 * u + 0.5 * u.powi(3)),
        ("spherical", &[0.6], 0.0),
        ("periodic", &[2.0, 0.8], (-2.0 * (PI * u).sin().powi(2) / 0.64).exp()),
        ("cosine", &[2.0], (TAU * u).cos()),
        ("oscillator", &[2.0, 0.5], (1.0 + TAU * u) * (-TAU * u).exp()),
        (
            "oscillator",
            &[2.0, 0.5f64.sqrt()],
            2f64.sqrt() * (-TAU * u / 2f64.sqrt()).exp() * (TAU * u / 2f64.sqrt() - PI / 4.0).cos(),
        ),
    ];
    for (name, parameters, expected) in cases {
        assert!(
            (correlation(name, parameters, 1.0 + r, 1.0) - expected).abs() < 1e-13,
            "{name} {parameters:?}"
        );
    }
    assert!(
        (correlation("brownian", &[], -2.0, -3.0) - 2.0).abs() + correlation("brownian", &[], -2.0, 3.0)
            < 1e-13
    );
    assert!((correlation("spline", &[], 2.0, 3.0) - 14.0 / 3.0).abs() < 1e-13);
}

#[test]
fn the_general_matern_matches_bessel_functions() {
    for r in [0.0, 1e-9, 1e-3, 0.3, 1.0, 4.0, 30.0, 1e9] {
        for (name, nu) in [("matern12", 0.5), ("matern32", 1.5), ("matern52", 2.5)] {
            let gap = correlation("matern", &[1.0, nu], r, 0.0) - correlation(name, &[1.0], r, 0.0);
            assert!(gap.abs() < 2e-14, "nu {nu} at {r}: {gap}");
        }
        assert!((correlation("matern", &[1.0, 1e7], r, 0.0) - (-r * r / 2.0).exp()).abs() < 1e-7);
    }
    // At ν = 1 it is z·K₁(z), and K₁(1) is in every table.
    assert!((correlation("matern", &[1.0, 1.0], 0.5f64.sqrt(), 0.0) - 0.601_907_230_197_234_6).abs() < 1e-14);
}

/// A kernel with one of several faults.
struct Faulty<const FAULT: usize>;

impl<const FAULT: usize> Formula for Faulty<FAULT> {
    const NAME: &'static str = "faulty";
    const ABOUT: &'static str = "";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE];
    const GAUSSIAN: bool = FAULT == 3;

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        let u = pair.distance();
        match FAULT {
            0 => (-u).exp() + pair.coordinates(0).0 * 1e-3,
            1 => (u * 3.0).sin_cos().1,
            2 => u.recip(),
            _ => (-u).exp(),
        }
    }

    fn markov() -> Option<MarkovForm> {
        (FAULT == 4).then(MarkovForm::of::<Self, 1>)
    }
}

impl<const FAULT: usize> Markov<1> for Faulty<FAULT> {
    fn step<R: Real>(parameters: &[R], gap: R) -> Step<R, 1> {
        Matern12::step(parameters, gap * 1.001)
    }

    fn marginal<R: Real>(parameters: &[R], x: R) -> [[R; 1]; 1] {
        Matern12::marginal(parameters, x)
    }
}

#[test]
fn the_kit_names_each_fault() {
    let faults = [
        (check::<Faulty<0>>(), "not symmetric"),
        (check::<Faulty<1>>(), "2 input(s), at [0.3]: it is not positive definite"),
        (check::<Faulty<2>>(), "not finite"),
        (check::<Faulty<3>>(), "Gaussian"),
        (check::<Faulty<4>>(), "state-space"),
    ];
    for (outcome, words) in faults {
        assert!(outcome.as_ref().is_err_and(|problem| problem.contains(words)), "{outcome:?}");
    }
}
