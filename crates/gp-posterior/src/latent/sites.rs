//! A Gaussian stand-in for each observation, found by Newton steps and corrected by expectation propagation.

use std::f64::consts::TAU;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use likelihoods::{Family, Scatter};
use ndarray::Array2;

use super::LatentProcess;
use crate::{Dataset, Prediction, Process};

/// The least precision of a site, beside that of the other rows. The solvers take no negative noise.
const WEAKEST: f64 = 1e-7;
const NEWTON_STEPS: usize = 8;
const SWEEPS: usize = 30;

/// The value and the variance of each row's stand-in.
pub type Sites = Prediction;

/// What the data say of the function at each of their rows.
#[derive(Clone, Debug)]
pub struct Cavities {
    /// Its mean.
    pub fitted: Vec<f64>,
    /// Its distribution without the row itself.
    pub left_out: Prediction,
}

/// The Gaussian model that stands in for the real one at a setting.
pub(super) struct Approximation {
    pub process: Process,
    pub sites: Sites,
    pub cavities: Cavities,
    /// What the real model's log likelihood has over the Gaussian one's.
    pub correction: f64,
    /// How much more precision each site has than it should.
    pub excess: Vec<f64>,
    /// The third cumulant of the function at each row.
    pub skews: Vec<f64>,
    /// A bound on how far the next sweep would move the function, in squared standard deviations.
    pub mismatch: f64,
}

impl LatentProcess {
    /// The Gaussian model with these sites as its data.
    pub(super) fn gaussian(&self, sites: &Sites) -> Option<Process> {
        let (own, err) =
            (&self.dataset, Some(sites.variance.iter().map(|variance| variance.sqrt()).collect()));
        let (x, order, origin, spans) = (own.x.clone(), Vec::new(), own.origin.clone(), own.spans.clone());
        let dataset = Dataset { x, y: sites.mean.clone(), err, order, origin, spans, ..**own };
        Process::with_plan(&self.model, &Arc::new(dataset), self.plan.clone()).ok()
    }

    pub(super) fn cavities_of(
        &self,
        process: &Process,
        sites: &Sites,
        quiet: &Array2<f64>,
    ) -> Option<Cavities> {
        let residuals = process.residuals(quiet.view()).pop()??;
        let (mut fitted, Prediction { mut mean, mut variance }) = (residuals.fitted, residuals.left_out);
        for row in 0..fitted.len() {
            let (value, noise) =
                (sites.mean[row], sites.variance[row].max(self.dataset.noise_floor().powi(2)));
            fitted[row] = value - fitted[row];
            // Rounding hides the other rows where this one alone fixes the function, or says nothing.
            (mean[row], variance[row]) = match variance[row] - noise {
                own if own > 1e-12 * noise => (value - mean[row], own),
                own if own.is_nan() => (value, 1e8 * noise),
                _ => (fitted[row], 1e-12 * noise),
            };
        }
        Some(Cavities { fitted, left_out: Prediction { mean, variance } })
    }

    /// The sites of Laplace's approximation, roughly.
    pub(super) fn newton(&self, setting: &[f64]) -> Option<Sites> {
        let (scatter, observed) = (self.scatter(setting), &*self.observed);
        let landmarks =
            observed.y.iter().zip(&observed.sizes).map(|(&y, &size)| observed.family.landmark(y, size).0);
        let mut function: Vec<f64> = match observed.family {
            Family::StudentT => vec![self.dataset.mean; observed.y.len()],
            _ => landmarks.collect(),
        };
        let site = |row: usize, f: f64| {
            let (y, size) = (observed.y[row], observed.sizes[row]);
            let [_, slope, bend] = scatter.terms(y, size, f);
            // Reweighted least squares, unlike the second derivative, never gives an outlier a negative weight.
            let weight = if observed.family == Family::StudentT && y != f { slope / (y - f) } else { -bend };
            let variance = weight.max(1e-12 / self.dataset.spread.powi(2)).recip();
            (f + slope * variance, variance)
        };
        for step in 1.. {
            let (mean, variance) = function.iter().enumerate().map(|(row, &f)| site(row, f)).unzip();
            let sites = Sites { mean, variance };
            let residuals = self.gaussian(&sites)?.residuals(self.quiet(setting).view()).pop()??.fitted;
            let mut change = 0.0;
            for (row, f) in function.iter_mut().enumerate() {
                let reach = if observed.family.is_discrete() { 3.0 } else { f64::INFINITY };
                let step = (sites.mean[row] - residuals[row] - *f).clamp(-reach, reach);
                (*f, change) = (*f + step, change + step * step / sites.variance[row]);
            }
            if change < 1e-3 * function.len() as f64 || step == NEWTON_STEPS {
                return Some(sites);
            }
        }
        None
    }

    /// Updates all sites at once, until each gives its row the mean and variance that the real likelihood would.
    pub(super) fn propagate(&self, setting: &[f64], mut sites: Sites) -> Option<Approximation> {
        let (scatter, quiet) = (self.scatter(setting), self.quiet(setting));
        let tolerance = 2e-3 * (1.0 + 1e-3 * sites.mean.len() as f64);
        let (mut share, mut previous) = (1.0, f64::INFINITY);
        for sweep in 1.. {
            self.sweeps.fetch_add(1, Ordering::Relaxed);
            let process = self.gaussian(&sites)?;
            let cavities = self.cavities_of(&process, &sites, &quiet)?;
            let Matched { wanted, correction, excess, skews, mismatch } =
                self.matched(&scatter, &sites, &cavities);
            if !(mismatch + correction).is_finite() {
                break;
            } else if mismatch < tolerance || sweep == SWEEPS {
                return Some(Approximation { process, sites, cavities, correction, excess, skews, mismatch });
            }
            share = if mismatch > 0.7 * previous {
                f64::max(0.6 * share, 0.2)
            } else {
                f64::min(1.15 * share, 1.0)
            };
            previous = mismatch;
            for (row, (precision, pull)) in wanted.into_iter().enumerate() {
                let kept = (1.0 - share) / sites.variance[row];
                sites.variance[row] = (kept + share * precision).recip();
                sites.mean[row] = (kept * sites.mean[row] + share * pull) * sites.variance[row];
            }
        }
        None
    }

    fn matched(&self, scatter: &Scatter, sites: &Sites, Cavities { fitted, left_out }: &Cavities) -> Matched {
        let tilted = scatter.tilted(&self.observed, &left_out.mean, &left_out.variance);
        let mut out = Matched::default();
        for (row, tilted) in tilted.into_iter().enumerate() {
            let (mean, variance, noise) = (left_out.mean[row], left_out.variance[row], sites.variance[row]);
            let precision = tilted.precision.max(WEAKEST / variance.max(WEAKEST * noise));
            out.wanted.push((precision, precision * mean + tilted.slope * (1.0 + precision * variance)));
            out.excess.push(precision - tilted.precision);
            out.skews.push(tilted.third_cumulant);
            let total = variance + noise;
            out.correction +=
                tilted.log_mass + 0.5 * ((sites.mean[row] - mean).powi(2) / total + (TAU * total).ln());
            let (own, gained) = (variance * noise / total, precision - noise.recip());
            let force = (mean + tilted.slope * variance - fitted[row]) / own;
            // Many weak rows can push together, so a force is weighed by what one row usually contributes.
            let usual = precision
                .max(noise.recip())
                .max(0.3 * scatter.information(self.observed.sizes[row], fitted[row]))
                .max(1e-4 / own);
            out.mismatch += (force * force + gained * gained * own) / usual;
        }
        out
    }
}

#[derive(Default)]
struct Matched {
    /// Each site's new precision, and that times its new value.
    wanted: Vec<(f64, f64)>,
    correction: f64,
    excess: Vec<f64>,
    skews: Vec<f64>,
    mismatch: f64,
}
