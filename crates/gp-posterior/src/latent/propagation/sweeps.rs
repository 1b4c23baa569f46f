//! Updates all sites at once, until each gives its row the mean and variance that the real likelihood would.

use std::f64::consts::TAU;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::sites::{Cavities, Sites, gaussian};
use crate::failure::Failure;
use crate::latent::distributions::{Distributions, Rows};
use crate::process::Process;

/// The least precision of a site, beside that of the other rows. The solvers take no negative noise.
const WEAKEST: f64 = 1e-7;
/// Sites that have not settled by now seldom do. Their mismatch is reported.
const MOST_SWEEPS: usize = 30;
/// A mismatch under this moves the function by under a twentieth of a standard deviation.
const TOLERANCE: f64 = 2e-3;
/// The share by which each row raises the tolerance, since the mismatch is a sum over rows.
const TOLERANCE_PER_ROW: f64 = 1e-3;
/// A sweep that leaves more than this share of the mismatch is taken to oscillate.
const STALLED: f64 = 0.7;
/// The factor on the update's share after such a sweep.
const DAMPING: f64 = 0.6;
/// The factor after any other. It is mild, so that the oscillation does not return at once.
const RECOVERY: f64 = 1.15;
/// A smaller share of the update could not finish in the sweeps that are left.
const LEAST_SHARE: f64 = 0.2;
/// A row's usual precision is at least this share of Fisher's information, even where its own site is weak.
const INFORMATION_SHARE: f64 = 0.3;
/// It is also at least this share of the function's precision, so that an empty row divides by no zero.
const PRECISION_SHARE: f64 = 1e-4;

/// The Gaussian model that approximates the real one at a setting.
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

/// Starts from `sites`, and counts its sweeps in `sweeps`.
pub(super) fn propagate(
    like: &Process,
    rows: &Rows,
    setting: &[f64],
    mut sites: Sites,
    sweeps: &AtomicUsize,
) -> Result<Approximation, Failure> {
    let distributions = rows.at(setting);
    let tolerance = TOLERANCE * (1.0 + TOLERANCE_PER_ROW * sites.mean.len() as f64);
    let mut share = 1.0;
    let mut previous = f64::INFINITY;
    for sweep in 1..=MOST_SWEEPS {
        sweeps.fetch_add(1, Ordering::Relaxed);
        let process = gaussian(like, &sites);
        let cavities = Cavities::new(&process, &sites, setting)?;
        let Matched { wanted, correction, excess, skews, mismatch } =
            matched(&distributions, &sites, &cavities);
        if !(mismatch + correction).is_finite() {
            break;
        } else if mismatch < tolerance || sweep == MOST_SWEEPS {
            return Ok(Approximation { process, sites, cavities, correction, excess, skews, mismatch });
        }
        share = if mismatch > STALLED * previous {
            f64::max(DAMPING * share, LEAST_SHARE)
        } else {
            f64::min(RECOVERY * share, 1.0)
        };
        previous = mismatch;
        for (row, (precision, pull)) in wanted.into_iter().enumerate() {
            let kept = (1.0 - share) / sites.variance[row];
            sites.variance[row] = (kept + share * precision).recip();
            sites.mean[row] = (kept * sites.mean[row] + share * pull) * sites.variance[row];
        }
    }
    Err(Failure::NotConverged)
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

fn matched(
    distributions: &Distributions,
    sites: &Sites,
    Cavities { fitted, left_out }: &Cavities,
) -> Matched {
    let mut out = Matched::default();
    for (row, tilted) in distributions.tilted(left_out).into_iter().enumerate() {
        let mean = left_out.mean[row];
        let variance = left_out.variance[row];
        let noise = sites.variance[row];
        let precision = tilted.precision.max(WEAKEST / variance.max(WEAKEST * noise));
        out.wanted.push((precision, precision * mean + tilted.slope * (1.0 + precision * variance)));
        out.excess.push(precision - tilted.precision);
        out.skews.push(tilted.third_cumulant);
        let total = variance + noise;
        out.correction +=
            tilted.log_mass + 0.5 * ((sites.mean[row] - mean).powi(2) / total + (TAU * total).ln());
        let own = variance * noise / total;
        let gained = precision - noise.recip();
        let force = (mean + tilted.slope * variance - fitted[row]) / own;
        // Many weak rows can push together, so a force is weighed by what one row usually contributes.
        let usual = precision
            .max(noise.recip())
            .max(INFORMATION_SHARE * distributions.information(row, fitted[row]))
            .max(PRECISION_SHARE / own);
        out.mismatch += (force * force + gained * gained * own) / usual;
    }
    out
}
