//! The band of a new observation.

use gp_posterior::{Band, Component, Prediction, mix};
use indexmap::IndexMap;
use kernels::Points;
use likelihoods::{Distribution, Predictive};
use rayon::prelude::*;

use super::Ensemble;
use super::mixture::{Mixture, Predicted};
use crate::conditioned::distribution;

/// This many equally likely values stand for the posterior of the likelihood's own hyperparameters.
const DISTRIBUTIONS: usize = 5;
/// The ends of a band.
const TAILS: [f64; 2] = [0.025, 0.975];

/// What a new observation would be at one point.
#[derive(Clone, Copy, Default)]
pub(super) struct NewObservation {
    pub band: Band,
    /// Its standard deviation about the function, unless it is an outlier.
    pub noise_sd: f64,
}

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

    /// Observations of the usual size at `x`, from the function's mixture and each point's own noise.
    pub(super) fn observations(
        &self,
        function: &Mixture,
        x: &Points,
        noises: impl Iterator<Item = Option<usize>>,
    ) -> Vec<NewObservation> {
        if self.data().noise_groups.is_none() {
            return self.observe(function, x, Some(0));
        }
        let mut alike: IndexMap<Option<usize>, Vec<usize>> = IndexMap::new();
        noises.enumerate().for_each(|(point, noise)| alike.entry(noise).or_default().push(point));
        let mut all = vec![NewObservation::default(); x.count()];
        for (noise, points) in alike {
            let x = Points::from_fn(points.len(), x.inputs(), |k, input| x.along(input)[points[k]]);
            let found = self.observe(&function.select(&points), &x, noise);
            points.into_iter().zip(found).for_each(|(point, own)| all[point] = own);
        }
        all
    }

    fn observe_gaussian(&self, function: &Mixture, x: &Points, noise: Option<usize>) -> Vec<NewObservation> {
        let data = self.data();
        let noises = data.possible_noises(noise);
        let total = noises.iter().map(|(_, odds)| odds).sum::<usize>() as f64
            * function.0.iter().map(Predicted::weight).sum::<f64>();
        let mut noise_sds = vec![0.0; x.count()];
        // Each is a component, and its prediction with the noise where that changes from point to point.
        let mut cases: Vec<(Component, Option<Prediction>)> = Vec::new();
        for (own, &(group, odds)) in
            function.0.iter().flat_map(|own| noises.iter().map(move |noise| (own, noise)))
        {
            let model = &own.part.candidate.model;
            let weight = own.weight() * odds as f64 / total;
            let places = if model.departures.profile.is_some() { x.count() } else { 1 };
            let variances: Vec<f64> = (0..places)
                .map(|point| data.noise_variance(own.noise(group, x, point), data.usual_size))
                .collect();
            for ((sum, &mean), &variance) in
                noise_sds.iter_mut().zip(&own.prediction.mean).zip(variances.iter().cycle())
            {
                *sum +=
                    weight * own.log_scale.map_or(variance, |scale| scale.moments(mean, variance).1).sqrt();
            }
            let tail = model.outlier_tail(own.setting());
            for (share, multiple) in [(1.0 - tail.map_or(0.0, |tail| tail.0), 1.0)].into_iter().chain(tail) {
                let component = Component { weight: weight * share, ..own.component() };
                let square = multiple * multiple;
                cases.push(match variances[..] {
                    [even] => (Component { extra_variance: square * even, ..component }, None),
                    _ => {
                        let variance = own
                            .prediction
                            .variance
                            .iter()
                            .zip(&variances)
                            .map(|(own, noise)| own + square * noise);
                        (
                            component,
                            Some(Prediction {
                                mean: own.prediction.mean.clone(),
                                variance: variance.collect(),
                            }),
                        )
                    }
                });
            }
        }
        let components = cases
            .iter()
            .map(|(own, noisy)| Component { prediction: noisy.as_ref().unwrap_or(own.prediction), ..*own });
        let bands = mix(&components.collect::<Vec<_>>());
        bands.into_iter().zip(noise_sds).map(|(band, noise_sd)| NewObservation { band, noise_sd }).collect()
    }

    fn observe(&self, function: &Mixture, x: &Points, noise: Option<usize>) -> Vec<NewObservation> {
        let data = self.data();
        if data.family.is_gaussian() {
            return self.observe_gaussian(function, x, noise);
        }
        let predictive =
            Predictive { distributions: &self.distributions(DISTRIBUTIONS, noise), size: data.usual_size };
        let functions: Vec<(f64, f64)> = function.bands().iter().map(|band| (band.mean, band.sd)).collect();
        let band = |(&function, [q025, q975]): (&(f64, f64), [f64; 2])| {
            let (mean, sd) = predictive.moments(function);
            let finite = |sd: f64| if sd.is_finite() { sd } else { f64::NAN };
            NewObservation {
                band: Band { mean, sd: finite(sd), q025, q975 },
                noise_sd: finite(predictive.moments((function.0, 0.0)).1),
            }
        };
        functions.par_iter().zip(predictive.quantiles(TAILS, &functions)).map(band).collect()
    }
}
