//! Default priors, from a hyperparameter's role and the data's own units.

use std::cell::RefCell;

use gp_posterior::{Dataset, Level};
use likelihoods::{Domain, Link, Parameter};
use priors::{Prior, Spec};

use super::spacing::{Spacing, shortest_period};
use crate::model::Choice;
use crate::{Error, Result};

/// The level's sigma in spreads of the data, which leaves it to them.
const VAGUE: f64 = 10.0;
/// The same behind a link, where a vaguer one would put its mass on absurd rates.
const VAGUE_BEHIND_LINK: f64 = 2.5;
/// The degrees of freedom of the half-Student-t priors: the heaviest whole tail that has a variance.
const TAIL: f64 = 3.0;
/// An amplitude's width in spreads of the data, which understate it where they see part of one swing.
const AMPLITUDE: f64 = 2.0;
/// The noise's width in spreads of the data, which it cannot much exceed.
const NOISE: f64 = 0.5;
/// A slow scale's median in spans of the data. A trend that goes on beyond them has a longer one than they show.
const SLOW_SCALE: f64 = 3.0;
/// A slow amplitude's median in spreads of the data, which see only a part of such a trend.
const SLOW_AMPLITUDE: f64 = 5.0;
/// The log spread of that amplitude, and the least of a scale among several inputs, some of which may hardly matter.
const WIDE: f64 = 1.5;
/// The longest usual scale or period in spans of the data, which then show a quarter of it.
const LONGEST: f64 = 4.0;

pub(super) struct Defaults<'a> {
    families: &'a priors::Registry,
    data: &'a Dataset,
    link: Link,
    /// Rival kernels share their priors, and normalising one is not free.
    built: RefCell<Vec<Prior>>,
}

/// The median and the log spread of a scale.
fn scale_moments(Spacing { span, step, dimension, along, .. }: Spacing) -> (f64, f64) {
    let sigma = (LONGEST * span / step).ln() / 3.0;
    // Each further input adds to the distance between two points, so each scale must be longer.
    let stretch = (dimension as f64 / along as f64).sqrt();
    (2.0 * stretch * step.sqrt() * span.sqrt(), if dimension > 1 { sigma.max(WIDE) } else { sigma })
}

impl<'a> Defaults<'a> {
    pub fn new(families: &'a priors::Registry, data: &'a Dataset, link: Link) -> Self {
        Self { families, data, link, built: RefCell::default() }
    }

    pub fn signed(&self, family: &str, values: &[f64]) -> Result<Choice> {
        self.build(family, |family| Spec::signed(family, values), f64::NEG_INFINITY)
    }

    pub fn prior(&self, family: &str, values: &[f64], low: f64) -> Result<Choice> {
        self.build(family, |family| Spec::new(family, values), low)
    }

    fn build(&self, name: &str, spec: impl FnOnce(priors::Family) -> Spec, low: f64) -> Result<Choice> {
        let unusable = |why: String| Error::Input(format!("the default {name} prior is unusable: {why}"));
        let spec = spec(self.families.get(name).ok_or_else(|| unusable("it is not registered".into()))?);
        let spec = Spec { low: spec.low.max(low), ..spec };
        if let Some(known) = self.built.borrow().iter().find(|prior| *prior.spec() == spec) {
            return Ok(Choice::Free(known.clone()));
        }
        let prior = Prior::new(spec).map_err(|error| unusable(error.to_string()))?;
        self.built.borrow_mut().push(prior.clone());
        Ok(Choice::Free(prior))
    }

    /// The sigma of a vague term of the mean.
    fn breadth(&self) -> f64 {
        self.data.spread * if self.link == Link::Identity { VAGUE } else { VAGUE_BEHIND_LINK }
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

    pub fn slow_scale(&self, spacing: Spacing) -> Result<Choice> {
        self.prior("log-normal", &[(SLOW_SCALE * spacing.span).ln(), 1.0], spacing.gap)
    }

    pub fn slow_amplitude(&self) -> Result<Choice> {
        self.prior("log-normal", &[(SLOW_AMPLITUDE * self.data.spread).ln(), WIDE], 0.0)
    }

    /// From the shortest that the sampling resolves, to one of which the data show a quarter.
    ///
    /// `coherent` is the input of a kernel that keeps its phase. Any other would only mimic noise below the spacing.
    pub fn period(&self, spacing: Spacing, coherent: Option<usize>) -> Result<Choice> {
        let shortest = coherent.map_or(2.0 * spacing.gap, |input| shortest_period(self.data, input, spacing));
        self.prior("log-uniform", &[shortest, LONGEST * spacing.span], 0.0)
    }

    /// The usual range holds 95% of the prior.
    pub fn number(&self, low: f64, high: f64) -> Result<Choice> {
        self.prior("log-normal", &[0.5 * (low * high).ln(), 0.25 * (high / low).ln()], 0.0)
    }

    /// Behind a log, a heavy tail would give the rate no mean.
    pub fn amplitude(&self) -> Result<Choice> {
        match self.link {
            Link::Log => self.prior("half-normal", &[AMPLITUDE * self.data.spread], 0.0),
            _ => self.prior("half-student-t", &[TAIL, AMPLITUDE * self.data.spread], 0.0),
        }
    }

    /// The prior that a likelihood declares for a parameter of its own.
    pub fn of_likelihood(&self, parameter: &Parameter) -> Result<Choice> {
        let (name, values) = parameter.prior;
        let spec = if parameter.domain == Domain::Signed { Spec::signed } else { Spec::new };
        self.build(name, |family| spec(family, values), parameter.low)
    }

    /// A value in units of `unit` per x to this `power`: `unit` is reached over a length with the scale's prior.
    pub fn rate(&self, unit: f64, power: f64, spacing: Spacing) -> Result<Choice> {
        let (length, sigma) = scale_moments(spacing);
        self.prior("log-normal", &[unit.ln() - power * length.ln(), (power * sigma).hypot(1.0)], 0.0)
    }

    /// Without error bars, all values under the floor mean the same, so the prior ends there or at the `least` noise.
    pub fn noise(&self, least: f64) -> Result<Choice> {
        let low = if self.data.err.is_some() { 0.0 } else { self.data.noise_floor().max(least) };
        self.prior("half-student-t", &[TAIL, NOISE * self.data.spread], low)
    }
}
