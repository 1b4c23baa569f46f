//! A distribution cut to a positive range, and its coordinate without edges.

use std::sync::{Arc, OnceLock};

use crate::{Distribution, Family};

/// A prior as a config states it.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The kind of distribution.
    pub family: Family,
    /// A value for each of the family's keys.
    pub values: Vec<f64>,
    /// The distribution, with its cuts, is that of the value to this power.
    pub power: f64,
    /// Where it is cut below.
    pub low: f64,
    /// Where it is cut above.
    pub high: f64,
}

impl Spec {
    /// The family with these values, uncut.
    pub fn new(family: Family, values: &[f64]) -> Self {
        let value = |key| family.keys.iter().position(|name| *name == key).map(|at| values[at]);
        let (low, high) = (value("low").unwrap_or(0.0), value("high").unwrap_or(f64::INFINITY));
        Self { family, values: values.to_vec(), power: 1.0, low, high }
    }
}

impl PartialEq for Spec {
    fn eq(&self, other: &Self) -> bool {
        (self.family.name, &self.values, self.power, self.low, self.high)
            == (other.family.name, &other.values, other.power, other.low, other.high)
    }
}

/// Why a [`Spec`] is impossible.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PriorError {
    /// A value that must be positive is not.
    #[error("`{0}` must be above zero")]
    NotPositive(&'static str),
    /// The cuts leave no range.
    #[error("`low` ({0}) must be below `high` ({1})")]
    EmptyRange(f64, f64),
    /// The distribution has no mass where the value may lie.
    #[error("the prior gives no probability to any allowed positive value")]
    NoMass,
}

/// Coordinates beyond this would overflow once a value is squared and summed.
const COORDINATE_LIMIT: f64 = 300.0;

/// The prior of a positive hyperparameter.
///
/// Its *coordinate* is the log of the value, bent near a cut so that the cut lies at infinity. Power laws
/// between hyperparameters, such as the ridge between amplitude and scale, are straight lines in it.
#[derive(Clone, Debug)]
pub struct Prior {
    spec: Spec,
    distribution: Arc<dyn Distribution>,
    low: f64,
    high: f64,
    mass: f64,
    bulk: Arc<OnceLock<[f64; 3]>>,
}

impl Prior {
    /// Checks and normalises `spec`.
    pub fn new(spec: Spec) -> Result<Self, PriorError> {
        for (key, &value) in spec.family.keys.iter().zip(&spec.values).chain([(&"power", &spec.power)]) {
            if value <= 0.0 && (spec.family.positive.contains(key) || *key == "power") {
                return Err(PriorError::NotPositive(key));
            }
        }
        if spec.low >= spec.high {
            return Err(PriorError::EmptyRange(spec.low, spec.high));
        }
        let distribution = (spec.family.build)(&spec.values).ok_or(PriorError::NoMass)?;
        let (low, high) =
            (spec.low.max(0.0).powf(spec.power.recip()), spec.high.max(0.0).powf(spec.power.recip()));
        let mut prior = Self { spec, distribution, low, high, mass: 1.0, bulk: Arc::default() };
        prior.mass = prior.cdf(high);
        let below = |coordinate: f64| prior.cdf(prior.value(coordinate));
        let usable = prior.mass > f64::MIN_POSITIVE
            && below(1.0 - COORDINATE_LIMIT) < 0.5
            && below(COORDINATE_LIMIT - 1.0) > 0.5;
        if usable { Ok(prior) } else { Err(PriorError::NoMass) }
    }

    /// What it was made from.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The smallest and the largest value.
    pub fn support(&self) -> (f64, f64) {
        (self.low, self.high)
    }

    fn raised(&self, value: f64) -> f64 {
        if self.spec.power == 1.0 { value } else { value.powf(self.spec.power) }
    }

    /// The log density over the log of the value.
    pub fn log_density(&self, value: f64) -> f64 {
        // A grid's end may round to just outside a cut that was typed as the same number.
        if !(self.low * (1.0 - 1e-12)..=self.high * (1.0 + 1e-12)).contains(&value) || value <= 0.0 {
            return f64::NEG_INFINITY;
        }
        let raised = self.raised(value).clamp(self.spec.low, self.spec.high);
        self.distribution.log_density(raised) + (raised * self.spec.power / self.mass).ln()
    }

    /// The probability below `value`.
    pub fn cdf(&self, value: f64) -> f64 {
        if value <= self.low {
            return 0.0;
        }
        let (from, to) = (self.raised(self.low), self.raised(value.min(self.high)));
        let below = self.distribution.below(from);
        let mass = if below < 0.5 {
            self.distribution.below(to) - below
        } else {
            self.distribution.above(from) - self.distribution.above(to)
        };
        mass / self.mass
    }

    /// The coordinates of the 0.1%, 50% and 99.4% quantiles: the range that a search must cover, and its middle.
    ///
    /// Likelihoods often climb toward short scales and small noise, so the lower tail goes further.
    pub fn bulk(&self) -> [f64; 3] {
        *self
            .bulk
            .get_or_init(|| [0.001, 0.5, 0.994].map(|probability| self.quantile_coordinate(probability)))
    }

    /// The coordinate with this probability below it.
    pub fn quantile_coordinate(&self, probability: f64) -> f64 {
        let (mut from, mut to) = (-COORDINATE_LIMIT, COORDINATE_LIMIT);
        while to - from > 1e-13 {
            let middle = 0.5 * (from + to);
            *(if self.cdf(self.value(middle)) < probability { &mut from } else { &mut to }) = middle;
        }
        from
    }

    /// The value with this probability below it.
    pub fn quantile(&self, probability: f64) -> f64 {
        self.value(self.quantile_coordinate(probability))
    }

    /// The value at a coordinate.
    pub fn value(&self, coordinate: f64) -> f64 {
        let free = coordinate.clamp(-COORDINATE_LIMIT, COORDINATE_LIMIT).exp();
        (self.low + free) / (1.0 + free / self.high)
    }

    /// The coordinate of a value inside the support.
    pub fn coordinate(&self, value: f64) -> f64 {
        ((value - self.low) / (1.0 - value / self.high)).ln()
    }

    /// The log of d(log value)/d(coordinate). Adding it to [`Prior::log_density`] gives the coordinate's.
    pub fn log_stretch(&self, coordinate: f64) -> f64 {
        if coordinate.abs() > COORDINATE_LIMIT {
            return f64::NEG_INFINITY;
        }
        if self.low == 0.0 && self.high == f64::INFINITY {
            return 0.0;
        }
        let free = coordinate.exp();
        ((1.0 - self.low / self.high) / ((1.0 + self.low / free) * (1.0 + free / self.high))).ln()
    }
}
