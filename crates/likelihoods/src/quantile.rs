//! The inverse of a distribution function, by bisection.

use crate::family::LARGEST_COUNT;

/// The search for a bracket gives up here.
const FURTHEST: f64 = 1e100;
/// A bracket this narrow, relative to its place, is near the rounding error.
const ROUNDING: f64 = 1e-12;

/// Where to look for a quantile, and how closely.
pub(crate) struct Search {
    guess: f64,
    stride: f64,
    resolution: f64,
    is_discrete: bool,
}

impl Search {
    /// Among whole numbers, to within one or `share` of the standard deviation.
    pub fn discrete(guess: f64, sd: f64, share: f64) -> Self {
        let stride = sd.clamp(1.0, LARGEST_COUNT).floor();
        let guess = guess.min(LARGEST_COUNT).floor();
        Self { guess, stride, resolution: f64::max(1.0, share * stride), is_discrete: true }
    }

    /// Among all numbers, to within `share` of the distribution's rough width.
    pub fn continuous(guess: f64, width: f64, share: f64) -> Self {
        Self { guess, stride: width, resolution: share * width, is_discrete: false }
    }

    /// The least value that has this probability at or below it.
    pub fn quantile(self, probability: f64, cdf: impl Fn(f64) -> f64) -> f64 {
        let mut stride = self.stride;
        let mut low = self.guess - stride;
        let mut high = self.guess;
        while cdf(high) < probability && high < FURTHEST {
            (low, high) = (high, high + stride);
            stride *= 2.0;
        }
        while cdf(low) >= probability && low > -FURTHEST {
            (low, high) = (low - stride, low);
            stride *= 2.0;
        }
        while high - low > self.resolution.max(ROUNDING * high.abs()) {
            let middle = if self.is_discrete { (0.5 * (low + high)).floor() } else { 0.5 * (low + high) };
            *(if cdf(middle) < probability { &mut low } else { &mut high }) = middle;
        }
        high
    }
}
