//! The kit passes sound likelihoods, and names the fault of wrong ones.

use likelihoods::builtin::{Bernoulli, Gaussian, NegativeBinomial, Poisson, StudentT};
use likelihoods::conformance::check;
use likelihoods::{Family, Likelihood, Link, Parameter, Predictive, Real, Rng};

use crate::skewed::SkewLogistic;

#[test]
fn sound_likelihoods_pass() {
    check::<Gaussian>().unwrap();
    check::<StudentT>().unwrap();
    check::<Poisson>().unwrap();
    check::<NegativeBinomial>().unwrap();
    check::<Bernoulli>().unwrap();
    check::<SkewLogistic>().unwrap();
}

/// A Student-t with the one fault that is named.
struct Faulty<const FAULT: char>(StudentT);

impl<const FAULT: char> Faulty<FAULT> {
    fn factor(fault: char) -> f64 {
        if fault == FAULT { 1.3 } else { 1.0 }
    }
}

impl<const FAULT: char> Likelihood for Faulty<FAULT> {
    const NAME: &'static str = "faulty";
    const ABOUT: &'static str = "";
    const PARAMETERS: &'static [Parameter] = StudentT::PARAMETERS;
    const LINK: Link = if FAULT == 'l' { Link::Log } else { Link::Identity };
    const HEAVY_TAILS: bool = FAULT != 'h';

    fn new(parameters: &[f64]) -> Self {
        Self(StudentT::new(parameters))
    }

    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let [value, slope, curvature] = self.0.terms(y, size, f);
        [value, slope * Self::factor('1'), curvature * Self::factor('2')]
    }

    fn constant(&self, y: f64, size: f64) -> f64 {
        self.0.constant(y, size) * Self::factor('n')
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        self.0.moments(size * Self::factor('v'), f)
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        self.0.cdf(y, size * Self::factor('c'), f)
    }

    fn information<R: Real>(&self, size: R, f: R) -> Option<R> {
        self.0.information(size * Self::factor('i'), f)
    }

    fn bend<R: Real>(&self, y: R, size: R) -> (R, R) {
        (y, size * Self::factor('b').powi(20))
    }

    fn draw(&self, size: f64, f: f64, rng: &mut dyn Rng) -> Option<f64> {
        self.0.draw(size, f + Self::factor('d').ln() * 3.0, rng)
    }
}

#[test]
fn each_fault_is_named() {
    let outcomes = [
        (check::<Faulty<'1'>>(), "first derivative"),
        (check::<Faulty<'2'>>(), "second derivative"),
        (check::<Faulty<'n'>>(), "integral of the density"),
        (check::<Faulty<'v'>>(), "variance"),
        (check::<Faulty<'c'>>(), "cdf"),
        (check::<Faulty<'i'>>(), "information"),
        (check::<Faulty<'h'>>(), "HEAVY_TAILS"),
        (check::<Faulty<'b'>>(), "tilted"),
        (check::<Faulty<'d'>>(), "draws"),
        (check::<Faulty<'l'>>(), "whole numbers only"),
    ];
    for (outcome, words) in outcomes {
        assert!(outcome.as_ref().is_err_and(|problem| problem.contains(words)), "{words}: {outcome:?}");
    }
}

#[test]
fn the_defaults_serve_a_skewed_likelihood() {
    // At a shape of 2, a standard variable has the mean 1, the variance π²/3 − 1 and the information 1/2.
    let skew = 2f64.ln();
    let distribution = Family::of::<SkewLogistic>().at(&[skew], 4.0);
    assert!((distribution.information(3.0, 7.0) * 25.0 - 0.5).abs() < 1e-6);
    let (mean, sd) = Predictive { distributions: &[distribution], size: 3.0 }.moments((7.0, 2.0));
    assert!((mean - (7.0 + 5.0 * (1.0 - skew))).abs() < 1e-9);
    assert!((sd * sd - (4.0 + 25.0 * (std::f64::consts::PI.powi(2) / 3.0 - 1.0))).abs() < 1e-9);
}
