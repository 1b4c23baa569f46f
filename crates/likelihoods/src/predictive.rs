//! A new observation, where the function is only known to be normally distributed.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Scatter;

/// Beyond this many points, those that are nearly alike share their quantiles.
const MANY: usize = 2000;

/// The average of a function of a normal variable, which changes little over less than `width`.
pub(crate) fn average(mean: f64, sd: f64, width: f64, value: impl Fn(f64) -> f64) -> f64 {
    if sd < 0.3 * width {
        let reach = 3f64.sqrt() * sd;
        return (4.0 * value(mean) + value(mean - reach) + value(mean + reach)) / 6.0;
    }
    let step = (width / sd).clamp(0.1, 1.0);
    let count = (4.5 / step).ceil() as i32;
    let nodes = (-count..=count).map(|k| f64::from(k) * step).map(|z| ((-0.5 * z * z).exp(), z));
    let (sum, total) = nodes
        .fold((0.0, 0.0), |(sum, total), (weight, z)| (sum + weight * value(mean + sd * z), total + weight));
    sum / total
}

/// An observation of one size, under equally likely hyperparameters.
#[derive(Clone, Copy)]
pub struct Predictive<'a> {
    /// At least one, all of one family.
    pub scatters: &'a [Scatter],
    /// The error bar, exposure or number of trials.
    pub size: f64,
}

impl Predictive<'_> {
    fn over_scatters(&self, value: impl Fn(&Scatter) -> f64) -> f64 {
        self.scatters.iter().map(value).sum::<f64>() / self.scatters.len() as f64
    }

    fn width(&self, scatter: &Scatter, (mean, sd): (f64, f64)) -> f64 {
        let sharpest = [-2.0, 0.0, 2.0]
            .map(|z| scatter.information(self.size, mean + z * sd))
            .into_iter()
            .fold(0.0, f64::max);
        sharpest.max(f64::from(scatter.family.is_discrete())).sqrt().recip()
    }

    /// Its mean and standard deviation, given those of the function.
    pub fn moments(&self, (mean, sd): (f64, f64)) -> (f64, f64) {
        let family = self.scatters[0].family;
        let moment = |power: f64| {
            family.link().mean_response(
                power * mean,
                (power * sd).powi(2),
                power * family.link().ceiling(mean, sd),
            )
        };
        let response = moment(1.0);
        if !family.is_discrete() {
            return (
                mean,
                (sd * sd + self.over_scatters(|scatter| scatter.moments(self.size, mean).1)).sqrt(),
            );
        }
        let second = |scatter: &Scatter| match family.link() {
            crate::Link::Log => {
                self.size
                    * (response
                        + self.size
                            * (moment(2.0) * (1.0 + scatter.nu.recip()) - response * response).max(0.0))
            }
            _ => average(mean, sd, 1.0, |f| {
                let (own, variance) = scatter.moments(self.size, f);
                variance + (own - self.size * response).powi(2)
            }),
        };
        (self.size * response, self.over_scatters(second).sqrt())
    }

    /// The probability of `y` or less.
    pub fn cdf(&self, y: f64, function: (f64, f64)) -> f64 {
        self.over_scatters(|scatter| {
            average(function.0, function.1, self.width(scatter, function), |f| scatter.cdf(y, self.size, f))
        })
    }

    /// The least value that has this probability at or below it.
    pub fn quantile(&self, probability: f64, function: (f64, f64)) -> f64 {
        let scatter = &self.scatters[0];
        let (is_discrete, z) = (scatter.family.is_discrete(), 0.6 * (probability / (1.0 - probability)).ln());
        let (centre, variance) = scatter.moments(self.size, function.0 + z * function.1);
        let (guess, mut stride, finest) = match is_discrete {
            true => (centre.min(1e15).floor(), variance.sqrt().clamp(1.0, 1e15).floor(), 1.0),
            false => (centre, function.1.hypot(self.width(scatter, function)), 0.0),
        };
        let finest = f64::max(finest, 1e-3 * stride);
        let (mut low, mut high) = (guess - stride, guess);
        while self.cdf(high, function) < probability && high < 1e100 {
            (low, high, stride) = (high, high + stride, 2.0 * stride);
        }
        while self.cdf(low, function) >= probability && low > -1e100 {
            (low, high, stride) = (low - stride, low, 2.0 * stride);
        }
        while high - low > finest.max(1e-12 * high.abs()) {
            let middle = if is_discrete { (0.5 * (low + high)).floor() } else { 0.5 * (low + high) };
            *(if self.cdf(middle, function) < probability { &mut low } else { &mut high }) = middle;
        }
        high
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
        let is_discrete = self.scatters[0].family.is_discrete();
        let rounded = |&(mean, sd): &(f64, f64)| {
            let sd = ((sd.max(1e-300).ln() * 16.0).round() / 16.0).exp();
            let unit = (sd.hypot(self.width(&self.scatters[0], (mean, 0.0))) / 16.0).log2().floor().exp2();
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
