//! Default priors, from a hyperparameter's role and the data's own units.

use std::cell::RefCell;

use gp_posterior::{Dataset, Level};
use priors::{Prior, Spec};

use super::spacing::{Spacing, shortest_period};
use crate::config::Choice;
use crate::{Error, Link, Result};

pub(super) struct Defaults<'a> {
    families: &'a priors::Registry,
    data: &'a Dataset,
    link: Link,
    /// Rival kernels share their priors, and normalising one is not free.
    built: RefCell<Vec<Prior>>,
}

/// The median and the log spread of a scale.
fn scale_moments(Spacing { span, step, dimension, along, .. }: Spacing) -> (f64, f64) {
    let sigma = (4.0 * span / step).ln() / 3.0;
    // Each further input adds to the distance between two points, so each scale must be longer.
    let stretch = (dimension as f64 / along as f64).sqrt();
    (2.0 * stretch * step.sqrt() * span.sqrt(), if dimension > 1 { sigma.max(1.5) } else { sigma })
}

impl<'a> Defaults<'a> {
    pub fn new(families: &'a priors::Registry, data: &'a Dataset, link: Link) -> Self {
        Self { families, data, link, built: RefCell::default() }
    }

    fn prior(&self, family: &str, values: &[f64], low: f64) -> Result<Choice> {
        let unusable = |why: String| Error::Failed(format!("the default {family} prior is unusable: {why}"));
        let spec = Spec::new(
            self.families.get(family).ok_or_else(|| unusable("it is not registered".into()))?,
            values,
        );
        let spec = Spec { low: spec.low.max(low), ..spec };
        if let Some(known) = self.built.borrow().iter().find(|prior| *prior.spec() == spec) {
            return Ok(Choice::Free(known.clone()));
        }
        let prior = Prior::new(spec).map_err(|error| unusable(error.to_string()))?;
        self.built.borrow_mut().push(prior.clone());
        Ok(Choice::Free(prior))
    }

    /// The sigma of a vague term of the mean. Behind a link, a vaguer one would put its mass on absurd rates.
    fn breadth(&self) -> f64 {
        self.data.spread * if self.link == Link::Identity { 10.0 } else { 2.5 }
    }

    pub fn level(&self) -> Level {
        Level { mu: self.data.mean, sigma: self.breadth() }
    }

    /// Wide enough for the data to cross their whole spread within this length.
    pub fn slope_sigma(&self, length: f64) -> f64 {
        self.breadth() / length
    }

    /// Cut below the median gap, where signal cannot be told from noise.
    pub fn scale(&self, spacing: Spacing) -> Result<Choice> {
        let (median, sigma) = scale_moments(spacing);
        self.prior("log-normal", &[median.ln(), sigma], spacing.gap)
    }

    /// A trend that goes on beyond the data has a scale longer than their span.
    pub fn slow_scale(&self, spacing: Spacing) -> Result<Choice> {
        self.prior("log-normal", &[(3.0 * spacing.span).ln(), 1.0], spacing.gap)
    }

    /// The data see only a part of such a trend, so its amplitude may be far above their spread.
    pub fn slow_amplitude(&self) -> Result<Choice> {
        self.prior("log-normal", &[(5.0 * self.data.spread).ln(), 1.5], 0.0)
    }

    /// From the shortest that the sampling resolves, to one of which the data show a quarter.
    ///
    /// `coherent` is the input of a kernel that keeps its phase. Any other would only mimic noise below the spacing.
    pub fn period(&self, spacing: Spacing, coherent: Option<usize>) -> Result<Choice> {
        let shortest = coherent.map_or(2.0 * spacing.gap, |input| shortest_period(self.data, input, spacing));
        self.prior("log-uniform", &[shortest, 4.0 * spacing.span], 0.0)
    }

    /// The usual range holds 95% of the prior.
    pub fn number(&self, low: f64, high: f64) -> Result<Choice> {
        self.prior("log-normal", &[0.5 * (low * high).ln(), 0.25 * (high / low).ln()], 0.0)
    }

    /// Behind a log, a heavy tail would give the rate no mean.
    pub fn amplitude(&self) -> Result<Choice> {
        match self.link {
            Link::Log => self.prior("half-normal", &[2.0 * self.data.spread], 0.0),
            _ => self.prior("half-student-t", &[3.0, 2.0 * self.data.spread], 0.0),
        }
    }

    /// Juárez and Steel's prior, cut where the variance ends.
    pub fn nu(&self) -> Result<Choice> {
        self.prior("gamma", &[2.0, 0.1], 2.0)
    }

    /// A value in units of `unit` per x to this `power`: `unit` is reached over a length with the scale's prior.
    pub fn rate(&self, unit: f64, power: f64, spacing: Spacing) -> Result<Choice> {
        let (length, sigma) = scale_moments(spacing);
        self.prior("log-normal", &[unit.ln() - power * length.ln(), (power * sigma).hypot(1.0)], 0.0)
    }

    /// Without error bars, all values under the floor mean the same, so the prior ends there.
    pub fn noise(&self) -> Result<Choice> {
        if self.link == Link::Log {
            return self.prior("half-student-t", &[3.0, 0.5], 0.0);
        }
        let low = if self.data.err.is_some() { 0.0 } else { self.data.noise_floor() };
        self.prior("half-student-t", &[3.0, 0.5 * self.data.spread], low)
    }
}
