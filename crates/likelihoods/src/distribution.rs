//! A family at given hyperparameters.

use std::fmt;
use std::sync::Arc;

use linalg_core::{Block, LANES};
use rand::{Rng, RngExt};
use rayon::prelude::*;

use crate::erased::Erased;
use crate::family::Family;
use crate::mirrored::Mirrored;
use crate::quantile::Search;
use crate::tilted::Tilted;

/// Fewer blocks of lanes than this do not repay a thread.
const BLOCKS_PER_THREAD: usize = 256;
/// Draws by inversion leave out tails of this probability, where a distribution function has no digits left.
const LEAST_TAIL: f64 = 1e-12;
/// A large count is drawn to within this share of its standard deviation.
const COUNT_RESOLUTION: f64 = 1e-3;
/// A continuous value is drawn to within this share of its width, so that no two are tied.
const VALUE_RESOLUTION: f64 = 1e-12;

/// A family at given hyperparameters. It is cheap to clone.
///
/// Sizes are given as the data have them. The noise is added to an error bar here.
#[derive(Clone)]
pub struct Distribution {
    family: Family,
    parameters: Arc<[f64]>,
    noise: f64,
    erased: Arc<dyn Erased>,
}

impl Family {
    /// The distribution at these values of [`Family::parameters`]. Only a family with error bars reads `noise`.
    ///
    /// # Panics
    /// If there is not one value for each parameter.
    pub fn at(self, parameters: &[f64], noise: f64) -> Distribution {
        assert_eq!(
            parameters.len(),
            self.parameters().len(),
            "the number of parameters of `{}`",
            self.name()
        );
        let noise = if self.is_discrete() { 0.0 } else { noise };
        Distribution {
            family: self,
            parameters: parameters.into(),
            noise,
            erased: self.build(parameters, noise),
        }
    }
}

impl Distribution {
    /// Its family.
    pub fn family(&self) -> Family {
        self.family
    }

    /// The values of the family's parameters.
    pub fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    /// What is added in quadrature to an error bar. It is zero for counts.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// The log density less [`Distribution::constant`], and its first two derivatives by the function `f`.
    #[inline]
    pub fn terms(&self, y: f64, size: f64, f: f64) -> [f64; 3] {
        self.erased.terms(y, size, f)
    }

    /// The part of the log density that does not depend on the function.
    #[inline]
    pub fn constant(&self, y: f64, size: f64) -> f64 {
        self.erased.constant(y, size)
    }

    /// The log density with all its constants.
    #[inline]
    pub fn log_density(&self, y: f64, size: f64, f: f64) -> f64 {
        self.erased.log_density(y, size, f)
    }

    /// Fisher's information: minus the expected second derivative.
    #[inline]
    pub fn information(&self, size: f64, f: f64) -> f64 {
        self.erased.information(size, f)
    }

    /// The mean and the variance of an observation.
    #[inline]
    pub fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        self.erased.moments(size, f)
    }

    /// The probability of `y` or less.
    #[inline]
    pub fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        self.erased.cdf(y, size, f)
    }

    pub(crate) fn overdispersion(&self) -> Option<f64> {
        self.erased.overdispersion()
    }

    /// A random observation.
    pub fn draw(&self, size: f64, f: f64, rng: &mut impl Rng) -> f64 {
        self.erased.draw(size, f, rng).unwrap_or_else(|| {
            let search = if self.family.is_discrete() {
                let (mean, variance) = self.moments(size, f);
                Search::discrete(mean, variance.sqrt(), COUNT_RESOLUTION)
            } else {
                Search::continuous(f, size.hypot(self.noise), VALUE_RESOLUTION)
            };
            search.quantile(rng.random_range(LEAST_TAIL..1.0 - LEAST_TAIL), |y| self.cdf(y, size, f))
        })
    }

    /// Each observation's likelihood, times a normal distribution of its function.
    pub fn tilted(&self, y: &[f64], sizes: &[f64], means: &[f64], variances: &[f64]) -> Vec<Tilted> {
        let mut out = vec![Tilted::default(); means.len()];
        out.par_chunks_mut(LANES).enumerate().with_min_len(BLOCKS_PER_THREAD).for_each(|(block, out)| {
            let rows = block * LANES..block * LANES + out.len();
            let columns = [y, sizes, means, variances]
                .map(|column| Block::padded(column[rows.clone()].iter().copied()));
            self.erased.tilt(&columns, out);
        });
        out
    }

    /// The likelihood of all observations, averaged over the two functions `centre ± offset`.
    pub fn mirrored(&self, y: &[f64], sizes: &[f64], centre: &[f64], offset: &[f64]) -> Mirrored {
        self.erased.mirrored([y, sizes, centre, offset])
    }
}

impl PartialEq for Distribution {
    fn eq(&self, other: &Self) -> bool {
        self.family == other.family && self.parameters == other.parameters && self.noise == other.noise
    }
}

impl fmt::Debug for Distribution {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} at {:?} with noise {}", self.family.name(), self.parameters, self.noise)
    }
}
