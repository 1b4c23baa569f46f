//! What the author of a kernel writes.

use crate::{MarkovForm, Parameter, Real};

/// The most inputs that a kernel may act on.
pub const MAX_INPUTS: usize = 32;

/// The two points whose correlation is wanted.
pub trait Pair<R> {
    /// The squared Euclidean distance, in units of the [`crate::Role::Scale`] if the formula has one.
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
