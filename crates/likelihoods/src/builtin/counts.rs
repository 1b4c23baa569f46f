//! Counts and successes.

use statrs::function::beta::beta_reg;
use statrs::function::gamma::{gamma_lr, gamma_ur};

use crate::special::{ln_factorial, ln_gamma, normal_cdf};
use crate::{Likelihood, Link, Parameter, Real};

/// The distribution function of a count that is surely zero or as good as normal. The exact series fail there.
fn limiting_cdf(y: f64, (mean, variance): (f64, f64)) -> Option<f64> {
    /// A mean under this leaves no chance of a count.
    const VANISHING: f64 = 1e-200;
    /// Above this variance, whole numbers are as good as continuous.
    const WIDE: f64 = 2500.0;
    /// Above this squared ratio of mean to spread, the skew is negligible.
    const SYMMETRIC: f64 = 500.0;
    if mean < VANISHING {
        return Some(1.0);
    }
    let is_normal = variance > WIDE && mean * mean > SYMMETRIC * variance;
    is_normal.then(|| normal_cdf((y + 0.5 - mean) / variance.sqrt()))
}

/// Counts.
pub struct Poisson;

impl Likelihood for Poisson {
    const NAME: &'static str = "poisson";
    const ABOUT: &'static str = "counts, with an optional data.exposure";
    const PARAMETERS: &'static [Parameter] = &[];
    const LINK: Link = Link::Log;

    fn new(_: &[f64]) -> Self {
        Self
    }

    #[inline(always)]
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let rate = Link::Log.expected(size, f);
        [y * f - rate, y - rate, -rate]
    }

    fn constant(&self, y: f64, size: f64) -> f64 {
        y * size.ln() - ln_factorial(y)
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        let mean = size * f.exp();
        (mean, mean)
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        let moments = self.moments(size, f);
        limiting_cdf(y, moments).unwrap_or_else(|| gamma_ur(y + 1.0, moments.0))
    }

    #[inline(always)]
    fn information<R: Real>(&self, size: R, f: R) -> Option<R> {
        Some(Link::Log.expected(size, f))
    }

    fn overdispersion(&self) -> Option<f64> {
        Some(0.0)
    }
}

/// Counts whose rate varies by a gamma distribution. The dispersion is that rate's relative spread.
pub struct NegativeBinomial {
    /// The shape of the gamma distribution.
    shape: f64,
    log_constant: f64,
}

impl NegativeBinomial {
    /// The counts are as good as Poisson's long before the dispersion falls to this.
    const LEAST_DISPERSION: f64 = 1e-4;
    /// Beyond this mean or shape the incomplete beta function converges slowly, and a limit serves instead.
    const LARGE: f64 = 1e4;
}

impl Likelihood for NegativeBinomial {
    const NAME: &'static str = "negative-binomial";
    const ABOUT: &'static str = "counts that scatter more than Poisson's, with an optional data.exposure";
    const PARAMETERS: &'static [Parameter] =
        &[Parameter::non_negative("dispersion", "half-student-t", &[3.0, 0.5])];
    const LINK: Link = Link::Log;

    fn new(parameters: &[f64]) -> Self {
        let shape = parameters[0].max(Self::LEAST_DISPERSION).powi(-2);
        Self { shape, log_constant: -ln_gamma(shape) }
    }

    #[inline(always)]
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let odds = Link::Log.expected(size, f) * self.shape.recip();
        let rest = (odds + 1.0).recip();
        let total = y + self.shape;
        [y * f - total * (odds + 1.0).ln(), y - total * odds * rest, -total * odds * rest * rest]
    }

    fn constant(&self, y: f64, size: f64) -> f64 {
        self.log_constant + (ln_gamma(y + self.shape) + y * (size / self.shape).ln() - ln_factorial(y))
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        let mean = size * f.exp();
        (mean, mean * (1.0 + mean / self.shape))
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        let (mean, variance) = self.moments(size, f);
        limiting_cdf(y, (mean, variance)).unwrap_or_else(|| {
            if mean > Self::LARGE {
                gamma_lr(mean * mean / variance, (y + 0.5) * mean / variance)
            } else if self.shape < Self::LARGE {
                beta_reg(self.shape, y + 1.0, self.shape / (self.shape + mean))
            } else {
                gamma_ur(y + 1.0, mean)
            }
        })
    }

    fn overdispersion(&self) -> Option<f64> {
        Some(self.shape.recip())
    }
}

/// Successes out of one trial or several.
pub struct Bernoulli;

impl Likelihood for Bernoulli {
    const NAME: &'static str = "bernoulli";
    const ABOUT: &'static str = "yes or no, or successes out of data.trials";
    const PARAMETERS: &'static [Parameter] = &[];
    const LINK: Link = Link::Logit;

    fn new(_: &[f64]) -> Self {
        Self
    }

    #[inline(always)]
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let zero = f.constant(0.0);
        // The odds of the rarer outcome cannot overflow.
        let odds = (-f.abs()).exp();
        let likelier = (odds + 1.0).recip();
        let rarer = odds * likelier;
        let slope = f.if_below(zero, y - size * rarer, y - size + size * rarer);
        [y * f - size * (f.max(zero) + (odds + 1.0).ln()), slope, -size * rarer * likelier]
    }

    fn constant(&self, y: f64, size: f64) -> f64 {
        ln_factorial(size) - ln_factorial(y) - ln_factorial(size - y)
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        let chance = Link::Logit.response(f);
        (size * chance, size * chance * (1.0 - chance))
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        let moments = self.moments(size, f);
        limiting_cdf(y, moments).unwrap_or_else(|| beta_reg(size - y, y + 1.0, 1.0 - moments.0 / size))
    }

    #[inline(always)]
    fn information<R: Real>(&self, size: R, f: R) -> Option<R> {
        Some(-self.terms(f, size, f)[2])
    }
}
