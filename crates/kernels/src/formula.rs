//! What the author of a kernel writes.

use crate::{MarkovForm, Real};

/// The most parameters that one formula may declare.
pub const MAX_PARAMETERS: usize = 8;
/// The most inputs that a kernel may act on.
pub const MAX_INPUTS: usize = 32;

/// What a positive hyperparameter means. Default priors follow from it, free of units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The length that distances are divided by. With several inputs there is one for each.
    Scale,
    /// Any other length along the first input.
    Length,
    /// A length along the first input after which the function repeats.
    Period,
    /// A pure number, with the range in which it usually lies.
    Number {
        /// The low end of the range.
        low: f64,
        /// The high end of the range.
        high: f64,
    },
}

/// A hyperparameter that a formula reads. The amplitude is supplied for every kernel and is not one of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    /// Its key in a config.
    pub name: &'static str,
    /// What it means.
    pub role: Role,
}

impl Parameter {
    /// The usual `scale`.
    pub const SCALE: Self = Self { name: "scale", role: Role::Scale };
    /// The usual `period`.
    pub const PERIOD: Self = Self { name: "period", role: Role::Period };

    /// A pure number that usually lies between `low` and `high`.
    pub const fn number(name: &'static str, low: f64, high: f64) -> Self {
        Self { name, role: Role::Number { low, high } }
    }

    /// A usual value for data that span 1: the lowest at a `level` of 0, and the highest at 1.
    pub fn example(self, level: f64) -> f64 {
        let (low, high) = if let Role::Number { low, high } = self.role { (low, high) } else { (0.03, 3.0) };
        low * (high / low).powf(level)
    }
}

/// The two points whose correlation is wanted.
pub trait Pair<R> {
    /// The squared Euclidean distance, in units of the [`Role::Scale`] if the formula has one.
    fn squared_distance(&self) -> R;
    /// The square root of [`Pair::squared_distance`].
    fn distance(&self) -> R;
    /// Both points' coordinates along an input, measured from the data's smallest.
    fn coordinates(&self, input: usize) -> (R, R);
    /// The range that the data cover along an input.
    fn span(&self, input: usize) -> f64;
}

/// A correlation function. Its covariance is the amplitude squared times [`Formula::correlation`].
pub trait Formula: 'static {
    /// Its `type` in a config.
    const NAME: &'static str;
    /// One line for `gpsmooth list`.
    const ABOUT: &'static str;
    /// Its hyperparameters, in the order in which the formula receives them.
    const PARAMETERS: &'static [Parameter];
    /// The most inputs for which it is positive definite.
    const INPUTS: usize = MAX_INPUTS;
    /// The amplitude is in units of y per x to this power.
    const AMPLITUDE_POWER: f64 = 0.0;
    /// Whether a straight line of unknown slope belongs with it.
    const FREE_SLOPE: bool = false;
    /// Whether it keeps its phase over any number of periods, so that uneven times can show a period below their spacing.
    const REPEATS: bool = false;
    /// Roughly how many exponentials' time one correlation takes. Budgets of work rest on it.
    const COST: f64 = 1.0;
    /// Whether it is exp(−distance²/2), which Gaussian bumps reproduce in linear time.
    const GAUSSIAN: bool = false;

    /// The correlation between two points. Mark it `#[inline(always)]`.
    fn correlation<R: Real>(parameters: &[R], pair: &impl Pair<R>) -> R;

    /// Its state-space form in one input, if it has one: see [`crate::Markov`].
    fn markov() -> Option<MarkovForm> {
        None
    }
}
