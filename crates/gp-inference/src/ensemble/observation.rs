//! The band of a new observation.

use gp_posterior::{Band, Component, mix};
use indexmap::IndexMap;
use likelihoods::{Distribution, Predictive};
use rayon::prelude::*;

use super::Ensemble;
use super::mixture::Mixture;
use crate::conditioned::distribution;

/// This many equally likely values stand for the posterior of the likelihood's own hyperparameters.
const DISTRIBUTIONS: usize = 5;
/// The ends of a band.
const TAILS: [f64; 2] = [0.025, 0.975];

impl Ensemble {
    /// The likelihood at up to `count` even quantiles of its scatter, for a row with this one of the noises.
    pub(crate) fn distributions(&self, count: usize, noise: Option<usize>) -> Vec<Distribution> {
        let data = self.data();
        let noises = data.possible_noises(noise);
        let mut all = Vec::new();
        for part in self.active() {
            for setting in part.pool.rows().into_iter().filter_map(|setting| setting.to_slice()) {
                // Where the scatter is fixed, the likelihood's other parameters set the order.
                let own = &setting[part.candidate.model.layout.likelihood.clone()];
                let case = |&(noise, odds)| {
                    ((part.candidate.extra_scatter(setting, noise), own), odds, part, setting, noise)
                };
                all.extend(noises.iter().map(case));
            }
        }
        all.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("settings are finite"));
        let ends: Vec<usize> =
            all.iter().scan(0, |sum, case| Some(*sum + case.1).inspect(|end| *sum = *end)).collect();
        let total = ends.last().copied().unwrap_or(0);
        let at_quantile = |k: usize| {
            let (_, _, part, setting, noise) =
                all.get(ends.partition_point(|&end| end <= (2 * k + 1) * total / (2 * count)))?;
            Some(distribution(&part.candidate, data, setting, *noise))
        };
        let mut picked: Vec<Distribution> = (0..count).filter_map(at_quantile).collect();
        picked.dedup();
        picked
    }

    /// The bands of observations of the usual size, from the function's mixture and each point's own noise.
    pub(super) fn observation_bands(
        &self,
        function: &Mixture,
        noises: impl Iterator<Item = Option<usize>>,
    ) -> Vec<Band> {
        if self.data().noise_groups.is_none() {
            return self.observe(function, Some(0));
        }
        let mut alike: IndexMap<Option<usize>, Vec<usize>> = IndexMap::new();
        noises.enumerate().for_each(|(point, noise)| alike.entry(noise).or_default().push(point));
        let mut bands = vec![Band::default(); alike.values().map(Vec::len).sum()];
        for (noise, points) in alike {
            let found = self.observe(&function.select(&points), noise);
            points.into_iter().zip(found).for_each(|(point, band)| bands[point] = band);
        }
        bands
    }

    fn observe(&self, function: &Mixture, noise: Option<usize>) -> Vec<Band> {
        let data = self.data();
        if data.family.is_gaussian() {
            let noises = data.possible_noises(noise);
            let components = function.0.iter().flat_map(|own| {
                noises.iter().map(move |&(noise, odds)| Component {
                    weight: own.weight() * odds as f64,
                    prediction: &own.prediction,
                    extra_variance: data.noise_variance(own.noise(noise), data.usual_size),
                })
            });
            return mix(&components.collect::<Vec<_>>());
        }
        let predictive =
            Predictive { distributions: &self.distributions(DISTRIBUTIONS, noise), size: data.usual_size };
        let functions: Vec<(f64, f64)> = function.bands().iter().map(|band| (band.mean, band.sd)).collect();
        let band = |(&function, [q025, q975]): (&(f64, f64), [f64; 2])| {
            let (mean, sd) = predictive.moments(function);
            Band { mean, sd: if sd.is_finite() { sd } else { f64::NAN }, q025, q975 }
        };
        functions.par_iter().zip(predictive.quantiles(TAILS, &functions)).map(band).collect()
    }
}
