//! What the author of a likelihood writes.

use linalg_core::Real;
use rand::Rng;

use crate::link::Link;
use crate::parameter::Parameter;

/// The distribution of an observation `y`, given the function `f` behind it and the observation's `size`.
///
/// [`Likelihood::LINK`] decides what those mean:
///
/// | link | `y` | `size` | required |
/// |---|---|---|---|
/// | identity | any number | the error bar and the noise, in quadrature | the shape depends only on (y − f) / size |
/// | log | a count | an exposure | the mean is size · exp(f) |
/// | logit | successes | a number of trials | the mean is size / (1 + exp(−f)) |
///
/// Mark the generic methods `#[inline(always)]`, and branch on their arguments only with [`Real::if_below`].
pub trait Likelihood: Sized + Send + Sync + 'static {
    /// Its `type` in a config.
    const NAME: &'static str;
    /// One line for `gpsmooth list`.
    const ABOUT: &'static str;
    /// Its hyperparameters, in the order in which [`Likelihood::new`] receives them. The noise is not one.
    const PARAMETERS: &'static [Parameter];
    /// How the function sets the expected observation.
    const LINK: Link;
    /// Whether the log density curves upward in its tails, so that an outlier loses its pull.
    const HEAVY_TAILS: bool = false;
    /// Whether it is the normal distribution, for which inference is exact.
    const GAUSSIAN: bool = false;

    /// The likelihood at these values of its parameters. Work that all observations share belongs here.
    fn new(parameters: &[f64]) -> Self;

    /// The log density less [`Likelihood::constant`], and its first two derivatives by `f`.
    fn terms<R: Real>(&self, y: R, size: R, f: R) -> [R; 3];

    /// The part of the log density that does not depend on the function.
    fn constant(&self, y: f64, size: f64) -> f64;

    /// The mean and the variance of an observation. The variance may be infinite.
    fn moments(&self, size: f64, f: f64) -> (f64, f64);

    /// The probability of `y` or less. A count is never negative here, and successes are fewer than the trials.
    fn cdf(&self, y: f64, size: f64, f: f64) -> f64;

    /// Fisher's information about `f` in closed form.
    ///
    /// Without one, a continuous likelihood's is found by quadrature. That of counts is minus the second
    /// derivative at the mean count, which is exact if the derivative is linear in the count.
    #[inline(always)]
    fn information<R: Real>(&self, _size: R, _f: R) -> Option<R> {
        None
    }

    /// Near which `f` the log density bends, and over what distance. Quadrature puts its nodes there.
    #[inline(always)]
    fn bend<R: Real>(&self, y: R, size: R) -> (R, R) {
        let width = if matches!(Self::LINK, Link::Identity) { size } else { y.constant(1.0) };
        (Self::LINK.empirical(y, size), width)
    }

    /// The number c, if a count of mean μ has the variance μ + c·μ². Predictive moments then need no quadrature.
    fn overdispersion(&self) -> Option<f64> {
        None
    }

    /// A random observation, if there is a better way than to invert [`Likelihood::cdf`].
    fn draw(&self, _size: f64, _f: f64, _rng: &mut dyn Rng) -> Option<f64> {
        None
    }

    /// Why it cannot produce a value that its link allows, if it cannot.
    fn check_value(_y: f64, _size: f64) -> Option<String> {
        None
    }
}
