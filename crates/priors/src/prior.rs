//! A distribution cut to a range, and its coordinate without edges.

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
    /// Whether the value may be negative. Otherwise the distribution is also cut at zero.
    pub is_signed: bool,
}

impl Spec {
    /// The family with these values, uncut.
    pub fn new(family: Family, values: &[f64]) -> Self {
        let value = |key| family.keys.iter().position(|name| *name == key).map(|at| values[at]);
        let low = value("low").unwrap_or(0.0);
        let high = value("high").unwrap_or(f64::INFINITY);
        Self { family, values: values.to_vec(), power: 1.0, low, high, is_signed: false }
    }

    /// The same for a value of either sign.
    pub fn signed(family: Family, values: &[f64]) -> Self {
        let spec = Self::new(family, values);
        let low = if family.keys.contains(&"low") { spec.low } else { f64::NEG_INFINITY };
        Self { low, is_signed: true, ..spec }
    }
}

impl PartialEq for Spec {
    fn eq(&self, other: &Self) -> bool {
        (self.family.name, &self.values, self.power, self.low, self.high, self.is_signed)
            == (other.family.name, &other.values, other.power, other.low, other.high, other.is_signed)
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
    /// A negative number has no real power.
    #[error("a value that may be negative takes no `power`")]
    SignedPower,
}

/// Coordinates beyond this would overflow once a value is squared and summed.
const COORDINATE_LIMIT: f64 = 300.0;

/// The probability within one standard deviation of a normal distribution's median, on either side.
const ONE_SIGMA: f64 = 0.3413;

/// The scale on which a hyperparameter changes evenly.
#[derive(Clone, Copy, Debug)]
enum Scale {
    Log,
    /// Steps of `unit` from `centre`.
    Linear {
        centre: f64,
        unit: f64,
    },
}

/// The prior of a hyperparameter.
///
/// Its *working value* is the log of a positive value, or a signed one in widths of the prior from its median. Its
/// *coordinate* is that, bent near a cut so that the cut lies at infinity. Power laws between hyperparameters, such as
/// the ridge between amplitude and scale, are straight lines in it.
#[derive(Clone, Debug)]
pub struct Prior {
    spec: Spec,
    distribution: Arc<dyn Distribution>,
    low: f64,
    high: f64,
    scale: Scale,
    /// The exponentials of the cuts' working values.
    ends: (f64, f64),
    mass: f64,
    bulk: Arc<OnceLock<[f64; 3]>>,
}

/// The least number within [`COORDINATE_LIMIT`] at which a rising function reaches `target`.
fn bisect(target: f64, rising: impl Fn(f64) -> f64) -> f64 {
    /// A few roundings of a number of that size.
    const TOLERANCE: f64 = 1e-13;
    let mut from = -COORDINATE_LIMIT;
    let mut to = COORDINATE_LIMIT;
    while to - from > TOLERANCE {
        let middle = 0.5 * (from + to);
        *(if rising(middle) < target { &mut from } else { &mut to }) = middle;
    }
    from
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
        } else if spec.is_signed && spec.power != 1.0 {
            return Err(PriorError::SignedPower);
        }
        let distribution = (spec.family.build)(&spec.values).ok_or(PriorError::NoMass)?;
        let end = |cut: f64| if spec.is_signed { cut } else { cut.max(0.0).powf(spec.power.recip()) };
        let low = end(spec.low);
        let high = end(spec.high);
        let mut prior = Self {
            spec,
            distribution,
            low,
            high,
            scale: Scale::Log,
            ends: (low, high),
            mass: 1.0,
            bulk: Arc::default(),
        };
        prior.mass = prior.cdf(high);
        if prior.spec.is_signed {
            let quantile = |probability| bisect(probability, |place| prior.cdf(place.sinh())).sinh();
            let unit = 0.5 * (quantile(0.5 + ONE_SIGMA) - quantile(0.5 - ONE_SIGMA));
            prior.scale = Scale::Linear { centre: quantile(0.5), unit };
            prior.ends = (prior.lifted(low), prior.lifted(high));
        }
        let below = |coordinate: f64| prior.cdf(prior.value(coordinate));
        let usable = prior.mass > f64::MIN_POSITIVE
            && below(1.0 - COORDINATE_LIMIT) < 0.5
            && below(COORDINATE_LIMIT - 1.0) > 0.5;
        if usable { Ok(prior) } else { Err(PriorError::NoMass) }
    }

    /// Whether the value may be negative.
    pub fn is_signed(&self) -> bool {
        self.spec.is_signed
    }

    /// The working value.
    pub fn working(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Log => value.ln(),
            Scale::Linear { centre, unit } => (value - centre) / unit,
        }
    }

    /// The value that has this working value.
    pub fn restored(&self, working: f64) -> f64 {
        match self.scale {
            Scale::Log => working.exp(),
            Scale::Linear { centre, unit } => centre + unit * working,
        }
    }

    /// The derivative of a value by its working value.
    pub fn jacobian(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Log => value,
            Scale::Linear { unit, .. } => unit,
        }
    }

    /// The exponential of the working value.
    fn lifted(&self, value: f64) -> f64 {
        if self.is_signed() { self.working(value).exp() } else { value }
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

    /// The log density over the working value.
    pub fn log_density(&self, value: f64) -> f64 {
        /// A grid's end may round to this share outside a cut that was typed as the same number.
        const ROUNDING: f64 = 1e-12;
        let inside = self.low - ROUNDING * self.low.abs()..=self.high + ROUNDING * self.high.abs();
        if !inside.contains(&value) || value <= 0.0 && !self.is_signed() {
            return f64::NEG_INFINITY;
        }
        let raised = self.raised(value).clamp(self.spec.low, self.spec.high);
        self.distribution.log_density(raised) + (self.jacobian(raised) * self.spec.power / self.mass).ln()
    }

    /// The probability below `value`.
    pub fn cdf(&self, value: f64) -> f64 {
        if value <= self.low {
            return 0.0;
        }
        let from = self.raised(self.low);
        let to = self.raised(value.min(self.high));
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
        bisect(probability, |coordinate| self.cdf(self.value(coordinate)))
    }

    /// The value with this probability below it.
    pub fn quantile(&self, probability: f64) -> f64 {
        self.value(self.quantile_coordinate(probability))
    }

    /// The value at a coordinate.
    pub fn value(&self, coordinate: f64) -> f64 {
        let free = coordinate.clamp(-COORDINATE_LIMIT, COORDINATE_LIMIT).exp();
        let (low, high) = self.ends;
        let lifted = (low + free) / (1.0 + free / high);
        if self.is_signed() { self.restored(lifted.ln()) } else { lifted }
    }

    /// The coordinate of a value inside the support.
    pub fn coordinate(&self, value: f64) -> f64 {
        let (low, high) = self.ends;
        let lifted = self.lifted(value);
        ((lifted - low) / (1.0 - lifted / high)).ln()
    }

    /// The log of d(working value)/d(coordinate). Adding it to [`Prior::log_density`] gives the coordinate's.
    pub fn log_jacobian(&self, coordinate: f64) -> f64 {
        let (low, high) = self.ends;
        if coordinate.abs() > COORDINATE_LIMIT {
            return f64::NEG_INFINITY;
        } else if low == 0.0 && high == f64::INFINITY {
            return 0.0;
        }
        let free = coordinate.exp();
        ((1.0 - low / high) / ((1.0 + low / free) * (1.0 + free / high))).ln()
    }
}
