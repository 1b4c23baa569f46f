//! How the function sets the expected value of an observation.

use linalg_core::Real;
use statrs::function::erf::erfc;

use crate::quadrature::average;

/// A log rate counts as this wherever it is higher, so that the rate's square stays finite.
pub(crate) const LARGEST_LOG: f64 = 300.0;

/// How the function gives the expected value of an observation of size 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Link {
    /// It is that value.
    #[default]
    Identity,
    /// It is its log.
    Log,
    /// It is its log odds.
    Logit,
}

impl Link {
    /// The expected value.
    pub fn response(self, function: f64) -> f64 {
        match self {
            Self::Identity => function,
            Self::Log => function.exp(),
            Self::Logit => (1.0 + (-function).exp()).recip(),
        }
    }

    /// The highest function that counts toward the mean or the spread of a response, given its own mean and spread.
    ///
    /// The exponential of a wide normal distribution owes nearly all of its mean to a tail that no data support.
    /// So that tail is cut, but never inside the 95% band or below 20 times the median.
    pub fn ceiling(self, mean: f64, sd: f64) -> f64 {
        /// Half of the 95% band, in standard deviations.
        const BAND: f64 = 1.96;
        const LOG_OF_20: f64 = 3.0;
        if self == Self::Log { mean + (BAND * sd).max(LOG_OF_20) } else { f64::INFINITY }
    }

    /// The standard deviation of the response to a normally distributed function, under its [`Link::ceiling`].
    pub fn response_sd(self, mean: f64, sd: f64) -> f64 {
        /// Below this spread the link is straight, and a difference of moments would cancel.
        const NARROW: f64 = 1e-3;
        let middle = self.response(mean);
        match self {
            Self::Identity => sd,
            Self::Log if sd < NARROW => middle * sd,
            Self::Log => {
                let moment =
                    |power: f64| self.mean_response(0.0, (power * sd).powi(2), power * self.ceiling(0.0, sd));
                middle * (moment(2.0) - moment(1.0).powi(2)).sqrt()
            }
            Self::Logit => {
                let centre = self.mean_response(mean, sd * sd, f64::INFINITY);
                average(mean, sd, 1.0, |f| (self.response(f) - centre).powi(2)).sqrt()
            }
        }
    }

    /// The function that gives this response.
    pub fn function(self, response: f64) -> f64 {
        match self {
            Self::Identity => response,
            Self::Log => response.ln(),
            Self::Logit => response.ln() - (-response).ln_1p(),
        }
    }

    /// The mean response, for a normally distributed function that counts as `ceiling` wherever it is higher.
    pub fn mean_response(self, mean: f64, variance: f64, ceiling: f64) -> f64 {
        /// A normal tail beyond this many standard deviations is under the rounding error.
        const OUT_OF_REACH: f64 = 9.0;
        match self {
            Self::Identity => mean,
            Self::Log if ceiling - mean > variance + OUT_OF_REACH * variance.sqrt() => {
                (mean + 0.5 * variance).exp()
            }
            Self::Log => {
                let below = |bound: f64| 0.5 * erfc(-bound / (2.0 * variance).sqrt().max(f64::MIN_POSITIVE));
                (mean + 0.5 * variance + below(ceiling - mean - variance).ln()).exp()
                    + ceiling.exp() * below(mean - ceiling)
            }
            Self::Logit => average(mean, variance.sqrt(), 1.0, |f| self.response(f)),
        }
    }

    /// What the size of an observation means under this link.
    pub const fn size(self) -> Size {
        match self {
            Self::Identity => Size::ErrorBar,
            Self::Log => Size::Exposure,
            Self::Logit => Size::Trials,
        }
    }

    /// Where one observation puts the function. Half a count keeps that finite.
    #[inline(always)]
    pub(crate) fn empirical<R: Real>(self, y: R, size: R) -> R {
        match self {
            Self::Identity => y,
            Self::Log => ((y + 0.5) / size).ln(),
            Self::Logit => ((y + 0.5) / (size - y + 0.5)).ln(),
        }
    }

    /// The expected observation of a size.
    #[inline(always)]
    pub(crate) fn expected<R: Real>(self, size: R, f: R) -> R {
        match self {
            Self::Identity => f,
            Self::Log => size * f.min(f.constant(LARGEST_LOG)).exp(),
            Self::Logit => size / ((-f).min(f.constant(LARGEST_LOG)).exp() + 1.0),
        }
    }
}

/// What the size that comes with each observation means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// The width of the scatter, to which the noise is added in quadrature.
    ErrorBar,
    /// What multiplies the rate of a count.
    Exposure,
    /// The number of trials.
    Trials,
}
