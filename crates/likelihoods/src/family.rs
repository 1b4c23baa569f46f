//! A likelihood as a value, and the observations that it can produce.

use std::fmt;
use std::sync::Arc;

use crate::builtin::{Bernoulli, Gaussian, NegativeBinomial, Poisson, StudentT};
use crate::erased::Erased;
use crate::instance::Instance;
use crate::likelihood::Likelihood;
use crate::link::{Link, Size};
use crate::parameter::Parameter;

/// Beyond this, not every whole number is a float.
pub(crate) const LARGEST_COUNT: f64 = 1e15;

/// A handle to a [`Likelihood`]. Two are equal if their names are.
#[derive(Clone, Copy)]
pub struct Family(&'static Description);

struct Description {
    name: &'static str,
    about: &'static str,
    parameters: &'static [Parameter],
    link: Link,
    has_heavy_tails: bool,
    is_gaussian: bool,
    check_value: fn(f64, f64) -> Option<String>,
    build: fn(&[f64], f64) -> Arc<dyn Erased>,
}

impl Description {
    const fn of<L: Likelihood>() -> Self {
        Self {
            name: L::NAME,
            about: L::ABOUT,
            parameters: L::PARAMETERS,
            link: L::LINK,
            has_heavy_tails: L::HEAVY_TAILS,
            is_gaussian: L::GAUSSIAN,
            check_value: L::check_value,
            build: |parameters, noise| Arc::new(Instance::<L>::new(parameters, noise)),
        }
    }
}

// As statics, their vector code is compiled here once, and not in every crate that names them.
static GAUSSIAN: Description = Description::of::<Gaussian>();
static STUDENT_T: Description = Description::of::<StudentT>();
static POISSON: Description = Description::of::<Poisson>();
static NEGATIVE_BINOMIAL: Description = Description::of::<NegativeBinomial>();
static BERNOULLI: Description = Description::of::<Bernoulli>();

impl Family {
    /// Normal scatter.
    pub const GAUSSIAN: Self = Self(&GAUSSIAN);
    /// Scatter with heavy tails.
    pub const STUDENT_T: Self = Self(&STUDENT_T);
    /// Counts.
    pub const POISSON: Self = Self(&POISSON);
    /// Counts whose rate varies by a gamma distribution.
    pub const NEGATIVE_BINOMIAL: Self = Self(&NEGATIVE_BINOMIAL);
    /// Successes out of a number of trials.
    pub const BERNOULLI: Self = Self(&BERNOULLI);
    /// All that come with the crate.
    pub const BUILTIN: [Self; 5] =
        [Self::GAUSSIAN, Self::STUDENT_T, Self::POISSON, Self::NEGATIVE_BINOMIAL, Self::BERNOULLI];

    /// The handle to a likelihood.
    pub const fn of<L: Likelihood>() -> Self {
        Self(const { &Description::of::<L>() })
    }

    /// The family whose canonical link this is: Gaussian, Poisson or Bernoulli. It has no parameters.
    pub const fn canonical(link: Link) -> Self {
        match link {
            Link::Identity => Self::GAUSSIAN,
            Link::Log => Self::POISSON,
            Link::Logit => Self::BERNOULLI,
        }
    }

    /// Its name in a config.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// One line for `gpsmooth list`.
    pub fn about(self) -> &'static str {
        self.0.about
    }

    /// Its hyperparameters. The noise is not one of them.
    pub fn parameters(self) -> &'static [Parameter] {
        self.0.parameters
    }

    /// Its link.
    pub fn link(self) -> Link {
        self.0.link
    }

    /// What the size of an observation means.
    pub fn size(self) -> Size {
        self.link().size()
    }

    /// Whether its values are whole numbers.
    pub fn is_discrete(self) -> bool {
        self.size() != Size::ErrorBar
    }

    /// Whether exact inference applies.
    pub fn is_gaussian(self) -> bool {
        self.0.is_gaussian
    }

    /// Whether an outlier loses its pull. The log density is then not concave.
    pub fn has_heavy_tails(self) -> bool {
        self.0.has_heavy_tails
    }

    /// What is wrong with this size, if anything.
    pub fn check_size(self, size: f64) -> Option<String> {
        match self.size() {
            Size::Exposure if size < 0.0 => Some(format!("the exposure {size} is negative")),
            Size::Trials if !(0.0..LARGEST_COUNT).contains(&size) || size.fract() != 0.0 => {
                Some(format!("{size} is no number of trials"))
            }
            _ => None,
        }
    }

    /// Why it cannot produce this value, if it cannot.
    pub fn check_value(self, y: f64, size: f64) -> Option<String> {
        let name = self.name();
        let of_link = match self.size() {
            Size::ErrorBar => None,
            Size::Trials if size == 1.0 && y != 0.0 && y != 1.0 => Some(format!(
                "{y} is neither 0 nor 1. For several trials in a row, name their column in `data.trials`"
            )),
            _ if y < 0.0 => Some(format!("{y} is negative, and the {name} likelihood takes counts")),
            _ if y.fract() != 0.0 => {
                Some(format!("{y} is not a whole number, and the {name} likelihood takes counts"))
            }
            _ if y > LARGEST_COUNT => Some(format!("{y:e} is beyond the largest count, 1e15")),
            Size::Exposure if size == 0.0 && y > 0.0 => {
                Some(format!("a count of {y} cannot come from an exposure of 0"))
            }
            Size::Trials if y > size => Some(format!("{y} successes cannot come from {size} trials")),
            _ => None,
        };
        of_link.or_else(|| (self.0.check_value)(y, size))
    }

    /// Where one observation puts the function, and the standard deviation of that. Half a count keeps both finite.
    pub fn pseudo_observation(self, y: f64, size: f64) -> (f64, f64) {
        let sd = match self.size() {
            Size::ErrorBar => size,
            Size::Exposure => (y + 0.5).recip().sqrt(),
            Size::Trials => ((y + 0.5).recip() + (size - y + 0.5).recip()).sqrt(),
        };
        (self.link().empirical(y, size), sd)
    }

    pub(crate) fn build(self, parameters: &[f64], noise: f64) -> Arc<dyn Erased> {
        (self.0.build)(parameters, noise)
    }
}

impl PartialEq for Family {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Family {}

impl fmt::Debug for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Family").field(&self.name()).finish()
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
