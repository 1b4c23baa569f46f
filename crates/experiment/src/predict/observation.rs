//! The band of a new observation under a likelihood that is not Gaussian.

use gp_posterior::Band;
use likelihoods::{Predictive, Scatter};
use rayon::prelude::*;

use super::Ensemble;

/// This many equally likely values stand for the likelihood's own hyperparameters.
const SCATTERS: usize = 5;

impl Ensemble {
    /// The likelihood at up to `count` even quantiles of its noise.
    pub(super) fn scatters(&self, count: usize) -> Vec<Scatter> {
        let (family, floor) = (self.data.family, self.data.dataset.noise_floor());
        let mut all = Vec::new();
        for part in self.active() {
            all.extend(part.pool.rows().into_iter().map(|setting| {
                Scatter::of(family, &setting.to_vec()[..part.candidate.parameters.len()], floor)
            }));
        }
        all.sort_by(|a, b| a.noise.total_cmp(&b.noise));
        let mut picked: Vec<Scatter> =
            (0..count).filter_map(|k| all.get((2 * k + 1) * all.len() / (2 * count)).copied()).collect();
        picked.dedup();
        picked
    }

    /// Turns bands of the function into those of an observation of the usual size.
    pub(super) fn observe(&self, bands: &mut [Band]) {
        let predictive = Predictive { scatters: &self.scatters(SCATTERS), size: self.data.usual_size };
        let functions: Vec<(f64, f64)> = bands.iter().map(|band| (band.mean, band.sd)).collect();
        bands.par_iter_mut().zip(predictive.quantiles([0.025, 0.975], &functions)).for_each(
            |(band, [q025, q975])| {
                let (mean, sd) = predictive.moments((band.mean, band.sd));
                *band = Band { mean, sd: if sd.is_finite() { sd } else { f64::NAN }, q025, q975 };
            },
        );
    }
}
