//! The log density of each family, and its moments and distribution function.

use std::f64::consts::{PI, SQRT_2, TAU};

use linalg_core::Real;
use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc;
use statrs::function::factorial::ln_factorial;
use statrs::function::gamma::{gamma_lr, gamma_ur, ln_gamma};

use crate::Family;

/// A negative binomial is as good as Poisson's long before its dispersion falls to this.
const LEAST_DISPERSION: f64 = 1e-4;
/// A Student-t is as good as normal long before this.
const MOST_NU: f64 = 1e7;

/// A family at given hyperparameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scatter {
    /// Its family.
    pub family: Family,
    /// Scatter that is added in quadrature to an error bar, or the relative spread of a negative binomial's rate.
    pub noise: f64,
    /// The degrees of freedom of a Student-t, or the shape of a negative binomial's rate.
    pub nu: f64,
    /// The part of the log density that is the same for every observation.
    log_constant: f64,
}

impl Scatter {
    /// Reads a setting's last entry as the noise, and the one before as nu. The noise is at least `floor`.
    pub fn of(family: Family, setting: &[f64], floor: f64) -> Self {
        let noise = setting[setting.len() - 1].max(floor);
        let (nu, log_constant) = match family {
            Family::Gaussian => (f64::INFINITY, -0.5 * TAU.ln()),
            Family::StudentT => {
                let nu = setting[setting.len() - 2].min(MOST_NU);
                (nu, ln_gamma(0.5 * (nu + 1.0)) - ln_gamma(0.5 * nu) - 0.5 * (nu * PI).ln())
            }
            Family::NegativeBinomial => {
                let shape = noise.max(LEAST_DISPERSION).powi(-2);
                (shape, -ln_gamma(shape))
            }
            Family::Poisson | Family::Bernoulli => (f64::INFINITY, 0.0),
        };
        Self { family, noise, nu, log_constant }
    }

    /// The log density less [`Scatter::constant`], and its first two derivatives by the function `f`.
    #[inline(always)]
    pub fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3] {
        match self.family {
            Family::Gaussian => {
                let (residual, precision) = (y - f, (size * size + self.noise * self.noise).recip());
                [residual * residual * precision * -0.5, residual * precision, -precision]
            }
            Family::StudentT => {
                let (residual, core) = (y - f, (size * size + self.noise * self.noise) * self.nu);
                let whole = residual.mul_add(residual, core);
                let weight = whole.recip() * (self.nu + 1.0);
                [
                    (whole / core).ln() * (-0.5 * (self.nu + 1.0)),
                    weight * residual,
                    weight * (residual * residual - core) / whole,
                ]
            }
            Family::Poisson => {
                let rate = size * f.min(f.constant(300.0)).exp();
                [y * f - rate, y - rate, -rate]
            }
            Family::NegativeBinomial => {
                let odds = size * f.min(f.constant(300.0)).exp() * self.nu.recip();
                let (rest, total) = ((odds + 1.0).recip(), y + self.nu);
                [y * f - total * (odds + 1.0).ln(), y - total * odds * rest, -total * odds * rest * rest]
            }
            Family::Bernoulli => {
                let odds = (-f.abs()).exp();
                let likelier = (odds + 1.0).recip();
                let (rarer, zero) = (odds * likelier, f.constant(0.0));
                let slope = f.if_below(zero, y - size * rarer, y - size + size * rarer);
                [y * f - size * (f.max(zero) + (odds + 1.0).ln()), slope, -size * rarer * likelier]
            }
        }
    }

    /// The part of the log density that does not depend on the function.
    pub fn constant(&self, y: f64, size: f64) -> f64 {
        let ways = |count: f64| ln_factorial(count as u64);
        self.log_constant
            + match self.family {
                Family::Gaussian | Family::StudentT => -0.5 * (size * size + self.noise * self.noise).ln(),
                Family::Poisson => y * size.ln() - ways(y),
                Family::NegativeBinomial => ln_gamma(y + self.nu) + y * (size / self.nu).ln() - ways(y),
                Family::Bernoulli => ways(size) - ways(y) - ways(size - y),
            }
    }

    /// The log density with all its constants.
    pub fn log_density(&self, y: f64, size: f64, f: f64) -> f64 {
        self.terms(y, size, f)[0] + self.constant(y, size)
    }

    /// Fisher's information: minus the expected second derivative.
    #[inline(always)]
    pub fn information<R: Real>(&self, size: R, f: R) -> R {
        match self.family {
            Family::StudentT => {
                (size * size + self.noise * self.noise).recip() * ((self.nu + 1.0) / (self.nu + 3.0))
            }
            // For the others the second derivative is linear in y.
            Family::NegativeBinomial => -self.terms(size * f.min(f.constant(300.0)).exp(), size, f)[2],
            _ => -self.terms(f, size, f)[2],
        }
    }

    /// The mean and the variance of an observation.
    pub fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        let (response, square) = (self.family.link().response(f), size * size + self.noise * self.noise);
        match self.family {
            Family::Gaussian => (f, square),
            Family::StudentT => (f, square * self.nu / (self.nu - 2.0).max(0.0)),
            Family::Poisson | Family::NegativeBinomial => {
                (size * response, size * response * (1.0 + size * response / self.nu))
            }
            Family::Bernoulli => (size * response, size * response * (1.0 - response)),
        }
    }

    /// The probability of `y` or less.
    pub fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        let (mean, variance) = self.moments(size, f.min(if self.family.is_discrete() { 300.0 } else { f }));
        let normal = |y: f64| 0.5 * erfc((mean - y) / (SQRT_2 * variance.sqrt()));
        match self.family {
            Family::Gaussian => normal(y),
            Family::StudentT if self.nu > 1000.0 => normal(y),
            Family::StudentT => {
                let core = self.nu * (size * size + self.noise * self.noise);
                let tail = 0.5 * beta_reg(0.5 * self.nu, 0.5, core / (core + (y - f).powi(2)));
                if y < f { tail } else { 1.0 - tail }
            }
            _ if y < 0.0 => 0.0,
            Family::Bernoulli if y >= size => 1.0,
            _ if mean < 1e-200 => 1.0,
            // The exact series grow long, and the counts are as good as continuous.
            _ if variance > 2500.0 && mean * mean > 500.0 * variance => normal(y + 0.5),
            Family::NegativeBinomial if mean > 1e4 => {
                gamma_lr(mean * mean / variance, (y + 0.5) * mean / variance)
            }
            Family::NegativeBinomial if self.nu < 1e4 => {
                beta_reg(self.nu, y + 1.0, self.nu / (self.nu + mean))
            }
            Family::Poisson | Family::NegativeBinomial => gamma_ur(y + 1.0, mean),
            Family::Bernoulli => beta_reg(size - y, y + 1.0, 1.0 - mean / size),
        }
    }
}
