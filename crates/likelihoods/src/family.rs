//! The kinds of likelihood, and the values that each can produce.

use statrs::function::erf::erfc;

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
                crate::predictive::average(mean, sd, 1.0, |f| (self.response(f) - centre).powi(2)).sqrt()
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
        match self {
            Self::Identity => mean,
            Self::Log if ceiling - mean > variance + 9.0 * variance.sqrt() => (mean + 0.5 * variance).exp(),
            Self::Log => {
                let below = |bound: f64| 0.5 * erfc(-bound / (2.0 * variance).sqrt().max(f64::MIN_POSITIVE));
                (mean + 0.5 * variance + below(ceiling - mean - variance).ln()).exp()
                    + ceiling.exp() * below(mean - ceiling)
            }
            Self::Logit => crate::predictive::average(mean, variance.sqrt(), 1.0, |f| self.response(f)),
        }
    }
}

/// The `type` of a likelihood.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Normal scatter. The size is an error bar.
    Gaussian,
    /// Scatter with heavy tails. The size is an error bar.
    StudentT,
    /// Counts. The size is an exposure.
    Poisson,
    /// Counts whose rate varies by a gamma distribution. The size is an exposure.
    NegativeBinomial,
    /// Successes. The size is a number of trials.
    Bernoulli,
}

/// Beyond this, not every whole number is a float.
const LARGEST_COUNT: f64 = 1e15;

impl Family {
    /// Each family with its name.
    pub const ALL: [(&str, Self); 5] = [
        ("gaussian", Self::Gaussian),
        ("student-t", Self::StudentT),
        ("poisson", Self::Poisson),
        ("negative-binomial", Self::NegativeBinomial),
        ("bernoulli", Self::Bernoulli),
    ];

    /// Its name in a config.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    /// One line for `gpsmooth list`.
    pub fn about(self) -> &'static str {
        match self {
            Self::Gaussian => "normal scatter",
            Self::StudentT => "scatter with outliers",
            Self::Poisson => "counts, with an optional data.exposure",
            Self::NegativeBinomial => {
                "counts that scatter more than Poisson's, with an optional data.exposure"
            }
            Self::Bernoulli => "yes or no, or successes out of data.trials",
        }
    }

    /// The names of its hyperparameters: that of [`crate::Scatter::nu`] if it has one, then [`crate::Scatter::noise`].
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Gaussian => &["noise"],
            Self::StudentT => &["nu", "noise"],
            Self::NegativeBinomial => &["dispersion"],
            Self::Poisson | Self::Bernoulli => &[],
        }
    }

    /// Its link.
    pub fn link(self) -> Link {
        match self {
            Self::Gaussian | Self::StudentT => Link::Identity,
            Self::Poisson | Self::NegativeBinomial => Link::Log,
            Self::Bernoulli => Link::Logit,
        }
    }

    /// Whether its values are whole numbers.
    pub fn is_discrete(self) -> bool {
        self.link() != Link::Identity
    }

    /// What is wrong with this size, if anything.
    pub fn check_size(self, size: f64) -> Option<String> {
        match self.link() {
            Link::Log if size < 0.0 => Some(format!("the exposure {size} is negative")),
            Link::Logit if !(0.0..LARGEST_COUNT).contains(&size) || size.fract() != 0.0 => {
                Some(format!("{size} is no number of trials"))
            }
            _ => None,
        }
    }

    /// Why it cannot produce this value, if it cannot.
    pub fn check_value(self, y: f64, size: f64) -> Option<String> {
        let name = self.name();
        match self.link() {
            Link::Identity => None,
            Link::Logit if size == 1.0 && y != 0.0 && y != 1.0 => Some(format!(
                "{y} is neither 0 nor 1. For several trials in a row, name their column in `data.trials`"
            )),
            _ if y < 0.0 => Some(format!("{y} is negative, and the {name} likelihood takes counts")),
            _ if y.fract() != 0.0 => {
                Some(format!("{y} is not a whole number, and the {name} likelihood takes counts"))
            }
            _ if y > LARGEST_COUNT => Some(format!("{y:e} is beyond the largest count, 1e15")),
            Link::Log if size == 0.0 && y > 0.0 => {
                Some(format!("a count of {y} cannot come from an exposure of 0"))
            }
            Link::Logit if y > size => Some(format!("{y} successes cannot come from {size} trials")),
            _ => None,
        }
    }

    /// Where one observation puts the function, and within how much. Half a count keeps both finite.
    pub fn landmark(self, y: f64, size: f64) -> (f64, f64) {
        match self.link() {
            Link::Identity => (y, size),
            Link::Log => (((y + 0.5) / size).ln(), (y + 0.5).recip().sqrt()),
            Link::Logit => {
                (((y + 0.5) / (size - y + 0.5)).ln(), ((y + 0.5).recip() + (size - y + 0.5).recip()).sqrt())
            }
        }
    }
}

/// Observations of one family.
#[derive(Clone, Debug)]
pub struct Observed {
    /// Their family.
    pub family: Family,
    /// Their values.
    pub y: Vec<f64>,
    /// Their sizes.
    pub sizes: Vec<f64>,
}
