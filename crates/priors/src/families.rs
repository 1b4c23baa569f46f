//! The distributions that a config can name.

use std::sync::Arc;

use statrs::distribution::{Continuous, ContinuousCDF, Exp, Gamma, InverseGamma, Normal, StudentsT, Uniform};

/// A distribution over the real line or part of it. A [`crate::Prior`] cuts it at zero, unless it is signed.
pub trait Distribution: Send + Sync + std::fmt::Debug {
    /// The log density at `value`.
    fn log_density(&self, value: f64) -> f64;
    /// The probability below `value`.
    fn below(&self, value: f64) -> f64;
    /// The probability above `value`, accurate in the upper tail.
    fn above(&self, value: f64) -> f64;
}

/// A statrs distribution of `value / unit`. Dividing first keeps extreme units out of its arithmetic.
#[derive(Debug)]
struct Scaled<D> {
    standard: D,
    unit: f64,
}

/// A statrs distribution of the log of the value.
#[derive(Debug)]
struct OfLog<D>(D);

trait Statrs: Continuous<f64, f64> + ContinuousCDF<f64, f64> + Send + Sync + std::fmt::Debug + 'static {}
impl<D: Continuous<f64, f64> + ContinuousCDF<f64, f64> + Send + Sync + std::fmt::Debug + 'static> Statrs
    for D
{
}

impl<D: Statrs> Distribution for Scaled<D> {
    fn log_density(&self, value: f64) -> f64 {
        self.standard.ln_pdf(value / self.unit) - self.unit.ln()
    }
    fn below(&self, value: f64) -> f64 {
        self.standard.cdf(value / self.unit)
    }
    fn above(&self, value: f64) -> f64 {
        self.standard.sf(value / self.unit)
    }
}

impl<D: Statrs> Distribution for OfLog<D> {
    fn log_density(&self, value: f64) -> f64 {
        self.0.ln_pdf(value.ln()) - value.ln()
    }
    fn below(&self, value: f64) -> f64 {
        self.0.cdf(value.ln())
    }
    fn above(&self, value: f64) -> f64 {
        self.0.sf(value.ln())
    }
}

/// statrs takes the log of this density after computing it, which underflows in the tails.
#[derive(Debug)]
struct InverseOfGamma {
    gamma: Gamma,
    distribution: Scaled<InverseGamma>,
}

impl Distribution for InverseOfGamma {
    fn log_density(&self, value: f64) -> f64 {
        let inverse = self.distribution.unit / value;
        self.gamma.ln_pdf(inverse) + inverse.ln() - value.ln()
    }
    fn below(&self, value: f64) -> f64 {
        self.distribution.below(value)
    }
    fn above(&self, value: f64) -> f64 {
        self.distribution.above(value)
    }
}

type Built = Option<Arc<dyn Distribution>>;

fn scaled<D: Statrs, E>(standard: Result<D, E>, unit: f64) -> Built {
    Some(Arc::new(Scaled { standard: standard.ok()?, unit }))
}

fn of_log<D: Statrs, E>(distribution: Result<D, E>) -> Built {
    Some(Arc::new(OfLog(distribution.ok()?)))
}

/// A kind of prior.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// Its `prior` in a config.
    pub name: &'static str,
    /// Its keys, in the order in which `build` receives their values.
    pub keys: &'static [&'static str],
    /// The keys whose values must be above zero.
    pub positive: &'static [&'static str],
    /// The distribution, or `None` if the values make none.
    pub build: fn(&[f64]) -> Option<Arc<dyn Distribution>>,
}

const BUILTIN: [Family; 9] = [
    Family {
        name: "log-normal",
        keys: &["mu", "sigma"],
        positive: &["sigma"],
        build: |v| of_log(Normal::new(v[0], v[1])),
    },
    Family {
        name: "log-uniform",
        keys: &["low", "high"],
        positive: &["low", "high"],
        build: |v| of_log(Uniform::new(v[0].ln(), v[1].ln())),
    },
    Family {
        name: "uniform",
        keys: &["low", "high"],
        positive: &["high"],
        build: |v| scaled(Uniform::new(v[0], v[1]), 1.0),
    },
    Family {
        name: "normal",
        keys: &["mu", "sigma"],
        positive: &["sigma"],
        build: |v| scaled(Normal::new(v[0] / v[1], 1.0), v[1]),
    },
    Family {
        name: "half-normal",
        keys: &["sigma"],
        positive: &["sigma"],
        build: |v| scaled(Normal::new(0.0, 1.0), v[0]),
    },
    Family {
        name: "half-student-t",
        keys: &["nu", "sigma"],
        positive: &["nu", "sigma"],
        build: |v| scaled(StudentsT::new(0.0, 1.0, v[0]), v[1]),
    },
    Family {
        name: "exponential",
        keys: &["rate"],
        positive: &["rate"],
        build: |v| scaled(Exp::new(1.0), v[0].recip()),
    },
    Family {
        name: "gamma",
        keys: &["shape", "rate"],
        positive: &["shape", "rate"],
        build: |v| scaled(Gamma::new(v[0], 1.0), v[1].recip()),
    },
    Family {
        name: "inverse-gamma",
        keys: &["shape", "scale"],
        positive: &["shape", "scale"],
        build: |v| {
            let distribution = Scaled { standard: InverseGamma::new(v[0], 1.0).ok()?, unit: v[1] };
            Some(Arc::new(InverseOfGamma { gamma: Gamma::new(v[0], 1.0).ok()?, distribution }))
        },
    },
];

/// The priors that a config can name.
#[derive(Clone, Debug)]
pub struct Registry(Vec<Family>);

impl Registry {
    /// The families of this crate.
    pub fn builtin() -> Self {
        Self(BUILTIN.to_vec())
    }

    /// Adds a family, in place of any with the same name.
    #[must_use]
    pub fn with(mut self, family: Family) -> Self {
        self.0.retain(|other| other.name != family.name);
        self.0.push(family);
        self
    }

    /// The family with this name.
    pub fn get(&self, name: &str) -> Option<Family> {
        self.0.iter().find(|family| family.name == name).copied()
    }

    /// Every family, in the order of registration.
    pub fn all(&self) -> &[Family] {
        &self.0
    }
}
