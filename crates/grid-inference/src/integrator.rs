//! The integrator trait, and its use on rival models.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::search::Survey;
use crate::{Cost, LogDensity, Peak, Posterior, log_sum_exp};

/// What is known before integration starts.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The density's peaks, highest mass first. Empty unless the integrator asks for them.
    pub peaks: &'a [Peak],
    /// Roughly this model's probability among its rivals. A small share needs less care.
    pub share: f64,
    /// The seed, for a method that uses randomness.
    pub seed: u64,
}

/// A way to turn a log density of one or more coordinates into weighted points.
pub trait Integrator: Send + Sync {
    /// Its `method` in a config.
    fn name(&self) -> &'static str;

    /// One line for `gpsmooth list`.
    fn about(&self) -> &'static str {
        ""
    }

    /// Whether it starts from the density's peaks.
    fn needs_peaks(&self) -> bool {
        true
    }

    /// The most coordinates that it takes.
    fn max_dimension(&self) -> usize {
        usize::MAX
    }

    /// Whether it can sample a density's [latent](LogDensity::latent) coordinates.
    fn takes_latent(&self) -> bool {
        false
    }

    /// Whether it chooses among other methods, so that using it states no preference for any.
    fn is_automatic(&self) -> bool {
        false
    }

    /// Integrates the density. `None` if it could not be evaluated anywhere.
    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior>;
}

/// A model with less than this share by Laplace's estimate is not integrated, and keeps that estimate.
const NEGLIGIBLE_SHARE: f64 = 1e-6;

/// Costly models take turns: they fill the threads by themselves, and may each need much memory.
fn each<'a>(
    densities: impl ExactSizeIterator<Item = &'a dyn LogDensity> + Clone,
) -> impl IndexedParallelIterator<Item = usize> {
    let is_costly = densities.clone().any(|density| density.profile().cost >= Cost::Costly);
    (0..densities.len()).into_par_iter().with_min_len(if is_costly { densities.len() } else { 1 })
}

fn climbs(&(density, integrator): &(&dyn LogDensity, &dyn Integrator)) -> bool {
    density.dimension() > 0 && integrator.needs_peaks()
}

/// Integrates equally likely models, each with its own integrator.
pub fn integrate_all(models: &[(&dyn LogDensity, &dyn Integrator)], seed: u64) -> Vec<Option<Posterior>> {
    let densities: Vec<_> = models.iter().map(|model| model.0).collect();
    integrate_from(models, &peaks_of_all(&densities, |k| climbs(&models[k])), f64::NEG_INFINITY, seed)
}

/// The peaks of each of some equally likely models, if they are `wanted`.
///
/// The most probable model goes first, so that the searches of the others can stop once they cannot match it.
pub fn peaks_of_all(densities: &[&dyn LogDensity], wanted: impl Fn(usize) -> bool + Sync) -> Vec<Vec<Peak>> {
    let climbed = each(densities.iter().copied()).filter(|&k| densities[k].dimension() > 0 && wanted(k));
    let mut surveys: Vec<_> = climbed.map(|k| (k, Survey::rough(densities[k]))).collect();
    let mass = |survey: &Survey| survey.peaks.first().map_or(f64::NEG_INFINITY, Peak::log_mass);
    surveys.sort_by(|a, b| mass(&b.1).total_cmp(&mass(&a.1)));
    let mut peaks = vec![Vec::new(); densities.len()];
    let mut rival = f64::NEG_INFINITY;
    for (k, survey) in surveys {
        peaks[k] = survey.finish(densities[k], rival);
        rival = peaks[k].iter().map(|peak| peak.score.log_density).fold(rival, f64::max);
    }
    peaks
}

/// As [`integrate_all`], from known peaks. Other models have the log evidence `elsewhere`, which lessens these ones' shares.
pub fn integrate_from(
    models: &[(&dyn LogDensity, &dyn Integrator)],
    peaks: &[Vec<Peak>],
    elsewhere: f64,
    seed: u64,
) -> Vec<Option<Posterior>> {
    let climbs = |k: usize| climbs(&models[k]);
    let masses: Vec<f64> = peaks.iter().map(|peaks| log_sum_exp(peaks.iter().map(Peak::log_mass))).collect();
    let total = log_sum_exp(masses.iter().copied().chain([elsewhere]));
    let integrate = |k: usize| {
        let (density, integrator) = models[k];
        let share = if climbs(k) { (masses[k] - total).exp() } else { 1.0 };
        if density.dimension() == 0 {
            let nowhere = Array2::zeros((1, 0));
            let scores = density.evaluate(nowhere.view());
            Posterior::new(integrator.name(), nowhere, scores.clone(), &[scores[0].log_density], &[0])
        } else if climbs(k) && (share < NEGLIGIBLE_SHARE || peaks[k].is_empty()) {
            let top = peaks[k].first()?;
            Posterior::new(
                integrator.name(),
                top.at.clone().insert_axis(Axis(0)),
                vec![top.score],
                &[masses[k]],
                &[0],
            )
        } else {
            integrator.integrate(density, Context { peaks: &peaks[k], share, seed })
        }
    };
    each(models.iter().map(|model| model.0)).map(integrate).collect()
}
