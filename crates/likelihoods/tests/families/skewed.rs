//! A likelihood as another crate would write it.

use likelihoods::special::{digamma, trigamma};
use likelihoods::{Likelihood, Link, Parameter, Real};

/// Logistic scatter that leans upward for a positive `skew`. Its mode is at the function.
pub struct SkewLogistic {
    skew: f64,
    shape: f64,
}

impl Likelihood for SkewLogistic {
    const NAME: &'static str = "skew-logistic";
    const ABOUT: &'static str = "scatter that leans to one side";
    const PARAMETERS: &'static [Parameter] = &[Parameter::signed("skew", "normal", &[0.0, 1.0])];
    const LINK: Link = Link::Identity;

    fn new(parameters: &[f64]) -> Self {
        Self { skew: parameters[0], shape: parameters[0].exp() }
    }

    #[inline(always)]
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let z = (y - f) / size + self.skew;
        // ln(1 + exp(−z)), in a form that cannot overflow.
        let softplus = (z.abs() - z) * 0.5 + ((-z.abs()).exp() + 1.0).ln();
        let below = (-softplus).exp();
        let power = self.shape + 1.0;
        [
            -z - softplus * power,
            (below * power - self.shape) / size,
            below * (below - 1.0) * power / (size * size),
        ]
    }

    fn constant(&self, _: f64, size: f64) -> f64 {
        self.skew - size.ln()
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        let mean = digamma(self.shape) - digamma(1.0) - self.skew;
        (f + size * mean, size * size * (trigamma(self.shape) + trigamma(1.0)))
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        (1.0 + ((f - y) / size - self.skew).exp()).powf(-self.shape)
    }
}
