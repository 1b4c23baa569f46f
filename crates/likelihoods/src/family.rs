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

    /// Its mean, for a normally distributed function that counts as `ceiling` wherever it is higher.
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

    /// The highest function that counts toward a mean response, given its mean and spread.
    ///
    /// Low counts rule out high rates but leave low ones open. A normal distribution as wide has an upper tail that
    /// would make up nearly all of the mean rate. So that is cut, but never inside the band or 20 times the median.
    pub fn ceiling(self, mean: f64, sd: f64) -> f64 {
        if self.link() == Link::Log { mean + (1.96 * sd).max(3.0) } else { f64::INFINITY }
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
