//! The hyperparameters that a likelihood declares.

/// The values that a parameter may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Above zero.
    Positive,
    /// Above zero, or fixed at zero.
    NonNegative,
    /// Any number.
    Signed,
}

/// A hyperparameter of a likelihood. It is a pure number, free of the units of y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    /// Its key in a config.
    pub name: &'static str,
    /// The values that it may take.
    pub domain: Domain,
    /// Its default prior: the name of a family in the `priors` crate, and that family's values.
    pub prior: (&'static str, &'static [f64]),
    /// Where the default prior is cut from below.
    pub low: f64,
    /// Where a search starts, if the prior is no good guide.
    pub start: Option<f64>,
}

impl Parameter {
    /// One that is above zero.
    pub const fn positive(name: &'static str, prior: &'static str, values: &'static [f64]) -> Self {
        Self { name, domain: Domain::Positive, prior: (prior, values), low: 0.0, start: None }
    }

    /// One that may also be fixed at zero.
    pub const fn non_negative(name: &'static str, prior: &'static str, values: &'static [f64]) -> Self {
        Self { domain: Domain::NonNegative, ..Self::positive(name, prior, values) }
    }

    /// One of either sign.
    pub const fn signed(name: &'static str, prior: &'static str, values: &'static [f64]) -> Self {
        Self { domain: Domain::Signed, low: f64::NEG_INFINITY, ..Self::positive(name, prior, values) }
    }

    /// The same with its default prior cut at `low`.
    pub const fn above(self, low: f64) -> Self {
        Self { low, ..self }
    }

    /// The same with searches starting at `start`.
    pub const fn starting_at(self, start: f64) -> Self {
        Self { start: Some(start), ..self }
    }

    /// A usual value for tests: a low one at a `level` of −1, a central one at 0 and a high one at 1.
    pub fn example(self, level: f64) -> f64 {
        /// How far above its cut a parameter is taken to lie, where it names no start.
        const USUAL_MARGIN: f64 = 0.3;
        /// The factor by which the margin changes with each level.
        const SPREAD: f64 = 3.0;
        if self.low.is_finite() {
            self.low + self.start.map_or(USUAL_MARGIN, |start| start - self.low) * SPREAD.powf(level)
        } else {
            self.start.unwrap_or(0.0) + level
        }
    }
}
