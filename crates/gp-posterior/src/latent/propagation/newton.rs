//! The first sites, from a few Newton steps towards the function's mode.

use super::sites::{Sites, gaussian};
use crate::failure::{Failure, only};
use crate::latent::distributions::Rows;
use crate::latent::each::alone;
use crate::process::Process;

/// Expectation propagation finishes the work, so a rough mode will do.
const MOST_STEPS: usize = 8;
/// The steps end once their mean square is under this share of the sites' variance.
const SETTLED: f64 = 1e-3;
/// The least precision of a site, beside that of the data's spread. It keeps the variance finite.
const LEAST_WEIGHT: f64 = 1e-12;
/// The longest step in a log or a logit, since a quadratic overshoots an exponential by far.
const LONGEST_LINK_STEP: f64 = 3.0;

/// The sites of Laplace's approximation, roughly.
pub(super) fn sites(like: &Process, rows: &Rows, setting: &[f64]) -> Result<Sites, Failure> {
    let observed = &*rows.observed;
    let family = observed.family;
    let dataset = like.dataset();
    let distributions = rows.at(setting);
    // A start at the data themselves would follow every outlier.
    let start = |(&y, &size): (&f64, &f64)| {
        if family.has_heavy_tails() { dataset.mean } else { family.pseudo_observation(y, size).0 }
    };
    let mut function: Vec<f64> = observed.y.iter().zip(&observed.sizes).map(start).collect();
    let site = |row: usize, f: f64| {
        let residual = observed.y[row] - f;
        let [_, slope, bend] = distributions.terms(row, f);
        // Reweighted least squares, unlike the second derivative, never gives an outlier a negative weight.
        let weight = if !family.has_heavy_tails() || residual == 0.0 {
            -bend
        } else if !family.is_discrete() && slope / residual > 0.0 {
            slope / residual
        } else {
            distributions.information(row, f)
        };
        let variance = weight.max(LEAST_WEIGHT / dataset.spread.powi(2)).recip();
        (f + slope * variance, variance)
    };
    let reach = if family.is_discrete() { LONGEST_LINK_STEP } else { f64::INFINITY };
    let mut steps = 0;
    loop {
        steps += 1;
        let (mean, variance) = function.iter().enumerate().map(|(row, &f)| site(row, f)).unzip();
        let sites = Sites { mean, variance };
        let residuals = only(gaussian(like, &sites).residuals(alone(setting)))?.fitted;
        let mut change = 0.0;
        for (row, f) in function.iter_mut().enumerate() {
            let step = (sites.mean[row] - residuals[row] - *f).clamp(-reach, reach);
            *f += step;
            change += step * step / sites.variance[row];
        }
        if change < SETTLED * function.len() as f64 || steps == MOST_STEPS {
            return Ok(sites);
        }
    }
}
