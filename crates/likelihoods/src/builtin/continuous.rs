//! Scatter around the function itself.

use std::f64::consts::{PI, TAU};

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use statrs::function::beta::beta_reg;

use crate::special::{ln_gamma, normal_cdf};
use crate::{Likelihood, Link, Parameter, Real};

/// Normal scatter.
pub struct Gaussian;

impl Likelihood for Gaussian {
    const NAME: &'static str = "gaussian";
    const ABOUT: &'static str = "normal scatter";
    const PARAMETERS: &'static [Parameter] = &[];
    const LINK: Link = Link::Identity;
    const GAUSSIAN: bool = true;

    fn new(_: &[f64]) -> Self {
        Self
    }

    #[inline(always)]
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let residual = y - f;
        let precision = (size * size).recip();
        [residual * residual * precision * -0.5, residual * precision, -precision]
    }

    fn constant(&self, _: f64, size: f64) -> f64 {
        -0.5 * TAU.ln() - size.ln()
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        (f, size * size)
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        normal_cdf((y - f) / size)
    }

    #[inline(always)]
    fn information<R: Real>(&self, size: R, _: R) -> Option<R> {
        Some((size * size).recip())
    }

    fn draw(&self, size: f64, f: f64, rng: &mut dyn Rng) -> Option<f64> {
        Some(f + size * rng.sample::<f64, _>(StandardNormal))
    }
}

/// Scatter with heavy tails. The size is the width of its core.
pub struct StudentT {
    /// The degrees of freedom.
    nu: f64,
    log_constant: f64,
}

impl StudentT {
    /// The density is as good as normal long before this, and its constant would lose its digits.
    const MOST_NU: f64 = 1e7;
    /// Beyond this the distribution function is as good as normal, and its continued fraction is slow.
    const NORMAL_NU: f64 = 1000.0;
}

impl Likelihood for StudentT {
    const NAME: &'static str = "student-t";
    const ABOUT: &'static str = "scatter with outliers";
    // The prior of Juárez and Steel (2010), cut so that the variance is finite.
    const PARAMETERS: &'static [Parameter] =
        &[Parameter::positive("nu", "gamma", &[2.0, 0.1]).above(2.0).starting_at(5.0)];
    const LINK: Link = Link::Identity;
    const HEAVY_TAILS: bool = true;

    fn new(parameters: &[f64]) -> Self {
        let nu = parameters[0].min(Self::MOST_NU);
        Self { nu, log_constant: ln_gamma(0.5 * (nu + 1.0)) - ln_gamma(0.5 * nu) - 0.5 * (nu * PI).ln() }
    }

    #[inline(always)]
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        let residual = y - f;
        let core = size * size * self.nu;
        let whole = residual.mul_add(residual, core);
        let weight = whole.recip() * (self.nu + 1.0);
        [
            (whole / core).ln() * (-0.5 * (self.nu + 1.0)),
            weight * residual,
            weight * (residual * residual - core) / whole,
        ]
    }

    fn constant(&self, _: f64, size: f64) -> f64 {
        self.log_constant - size.ln()
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        (f, size * size * self.nu / (self.nu - 2.0).max(0.0))
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        if self.nu > Self::NORMAL_NU {
            return normal_cdf((y - f) / self.moments(size, f).1.sqrt());
        }
        let core = self.nu * size * size;
        let tail = 0.5 * beta_reg(0.5 * self.nu, 0.5, core / (core + (y - f).powi(2)));
        if y < f { tail } else { 1.0 - tail }
    }

    #[inline(always)]
    fn information<R: Real>(&self, size: R, _: R) -> Option<R> {
        Some((size * size).recip() * ((self.nu + 1.0) / (self.nu + 3.0)))
    }

    fn draw(&self, size: f64, f: f64, rng: &mut dyn Rng) -> Option<f64> {
        Some(f + size * rand_distr::StudentT::new(self.nu).map_or(f64::NAN, |own| rng.sample(own)))
    }
}
