//! A narrow peak or dip, as a Gauss-Hermite series whose coefficients are integrated out.
//!
//! The terms after the first are a Gaussian's derivatives. They move it, widen it, skew it and lift its tails, so the
//! band holds the doubt about its shape although `centre` and `width` are fixed.

use serde::{Deserialize, Serialize};

/// The prior standard deviations of the first terms, in heights. Later ones have the last.
const SIGMAS: [f64; 4] = [1.0, 0.2, 0.2, 0.1];

/// A narrow peak or dip along the first input.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Bump {
    /// Roughly its middle, measured from the dataset's origin.
    pub centre: f64,
    /// Roughly its standard deviation.
    pub width: f64,
    /// Roughly its height, which is negative for a dip. Only its size enters the prior.
    pub height: f64,
    /// The length of its series. More terms allow shapes that are less like a Gaussian.
    pub terms: usize,
}

impl Bump {
    /// Beyond this many widths from its centre, every term is under a hundredth of the height.
    pub const REACH: f64 = 5.0;

    /// The Gaussian with its centre, width and height.
    pub fn gaussian(self, x: f64) -> f64 {
        self.height * self.value(0, x)
    }

    /// The prior standard deviation of each term's coefficient.
    pub(crate) fn sigmas(self) -> impl Iterator<Item = f64> {
        (0..self.terms).map(move |term| SIGMAS[term.min(SIGMAS.len() - 1)] * self.height.abs())
    }

    /// Heₖ(u) exp(−u² / 2) / √k!, by the recurrence of Hermite's polynomials.
    pub(crate) fn value(self, term: usize, x: f64) -> f64 {
        let u = (x - self.centre) / self.width;
        // Far tails would be subnormal numbers, which are slow.
        let first = if u.abs() < 2.0 * Self::REACH { (-0.5 * u * u).exp() } else { return 0.0 };
        let next = |(before, own): (f64, f64), k: usize| {
            (own, (u * own - (k as f64).sqrt() * before) / (k as f64 + 1.0).sqrt())
        };
        (0..term).fold((0.0, first), next).1
    }

    pub(crate) fn slope(self, term: usize, x: f64) -> f64 {
        -(term as f64 + 1.0).sqrt() * self.value(term + 1, x) / self.width
    }
}
