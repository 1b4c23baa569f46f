//! A new observation, where the function is only known to be normally distributed.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::distribution::Distribution;
use crate::link::Link;
use crate::quadrature::average;
use crate::quantile::Search;

/// Beyond this many points, those that are nearly alike share their quantiles.
const MANY: usize = 2000;
/// Points are alike within one part in this many of their spread.
const BINS: f64 = 16.0;
/// A smaller spread counts as this, which has a log.
const LEAST_SD: f64 = 1e-300;
/// Quantiles are found to this share of the spread, which is finer than a figure shows.
const RESOLUTION: f64 = 1e-3;
/// A normal quantile is about this times the log odds of its probability.
const PROBIT_PER_LOGIT: f64 = 0.6;
/// The likelihood's width is taken at the function's mean and these standard deviations from it.
const PROBED: [f64; 3] = [-2.0, 0.0, 2.0];

/// An observation of one size, under equally likely hyperparameters.
#[derive(Clone, Copy)]
pub struct Predictive<'a> {
    /// At least one, all of one family.
    pub distributions: &'a [Distribution],
    /// The error bar, exposure or number of trials.
    pub size: f64,
}

impl Predictive<'_> {
    fn mean_of(&self, value: impl Fn(&Distribution) -> f64) -> f64 {
        self.distributions.iter().map(value).sum::<f64>() / self.distributions.len() as f64
    }

    fn is_discrete(&self) -> bool {
        self.distributions[0].family().is_discrete()
    }

    /// The change of the function over which an observation's distribution changes. A link bends over 1.
    fn width(&self, distribution: &Distribution, (mean, sd): (f64, f64)) -> f64 {
        let sharpest = PROBED
            .map(|z| distribution.information(self.size, mean + z * sd))
            .into_iter()
            .fold(0.0, f64::max);
        sharpest.max(f64::from(self.is_discrete())).sqrt().recip()
    }

    /// Its mean and standard deviation, given those of the function.
    pub fn moments(&self, (mean, sd): (f64, f64)) -> (f64, f64) {
        let link = self.distributions[0].family().link();
        if link == Link::Identity {
            // Skewed scatter need not be centred on the function.
            let bias = self.mean_of(|distribution| distribution.moments(self.size, 0.0).0);
            let scatter = self.mean_of(|distribution| {
                let (own, variance) = distribution.moments(self.size, 0.0);
                variance + (own - bias).powi(2)
            });
            return (mean + bias, (sd * sd + scatter).sqrt());
        }
        let ceiling = link.ceiling(mean, sd);
        let moment = |power: f64| link.mean_response(power * mean, (power * sd).powi(2), power * ceiling);
        let response = moment(1.0);
        let variance = |distribution: &Distribution| match distribution.overdispersion() {
            Some(excess) if link == Link::Log => {
                let of_rate = (moment(2.0) * (1.0 + excess) - response * response).max(0.0);
                self.size * (response + self.size * of_rate)
            }
            _ => average(mean, sd, 1.0, |f| {
                let (own, variance) = distribution.moments(self.size, f.min(ceiling));
                variance + (own - self.size * response).powi(2)
            }),
        };
        (self.size * response, self.mean_of(variance).sqrt())
    }

    /// The probability of `y` or less.
    pub fn cdf(&self, y: f64, function: (f64, f64)) -> f64 {
        self.mean_of(|distribution| {
            let width = self.width(distribution, function);
            average(function.0, function.1, width, |f| distribution.cdf(y, self.size, f))
        })
    }

    /// The least value that has this probability at or below it.
    pub fn quantile(&self, probability: f64, function: (f64, f64)) -> f64 {
        let first = &self.distributions[0];
        let z = PROBIT_PER_LOGIT * (probability / (1.0 - probability)).ln();
        let (centre, variance) = first.moments(self.size, function.0 + z * function.1);
        let search = if self.is_discrete() {
            Search::discrete(centre, variance.sqrt(), RESOLUTION)
        } else {
            Search::continuous(centre, function.1.hypot(self.width(first, function)), RESOLUTION)
        };
        search.quantile(probability, |y| self.cdf(y, function))
    }

    /// The quantiles at each probability, for each mean and standard deviation of the function.
    pub fn quantiles<const N: usize>(
        &self,
        probabilities: [f64; N],
        functions: &[(f64, f64)],
    ) -> Vec<[f64; N]> {
        let exact =
            |function: &(f64, f64)| probabilities.map(|probability| self.quantile(probability, *function));
        if functions.len() <= MANY {
            return functions.par_iter().map(exact).collect();
        }
        let is_discrete = self.is_discrete();
        let rounded = |&(mean, sd): &(f64, f64)| {
            let sd = ((sd.max(LEAST_SD).ln() * BINS).round() / BINS).exp();
            let unit =
                (sd.hypot(self.width(&self.distributions[0], (mean, 0.0))) / BINS).log2().floor().exp2();
            // Without a link the function only shifts the observation.
            ((if is_discrete { (mean / unit).round() * unit } else { 0.0 }).to_bits(), sd.to_bits())
        };
        let keys: Vec<(u64, u64)> = functions.par_iter().map(rounded).collect();
        let mut known: FxHashMap<(u64, u64), [f64; N]> = keys.iter().map(|&key| (key, [0.0; N])).collect();
        known
            .par_iter_mut()
            .for_each(|(key, found)| *found = exact(&(f64::from_bits(key.0), f64::from_bits(key.1))));
        keys.iter()
            .zip(functions)
            .map(|(key, (mean, _))| known[key].map(|value| if is_discrete { value } else { value + mean }))
            .collect()
    }
}
