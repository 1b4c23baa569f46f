//! The likelihood where the scale is so short that the data's own covariance is banded.

use linalg_core::{Block, Vector};

use super::band::BandFactor;
use super::bumps::Tier;
use crate::observations::Observations;

/// The most earlier neighbours that a point may have.
const MOST: usize = 63;
/// Beyond this many scales the correlation is under rounding.
const FARTHEST: f64 = 8.5;
/// The scales that are added to the range, since a cut covariance errs more abruptly than the bumps do.
const MARGIN: f64 = 0.5;
/// The operations that each entry in a row of the bumps' band takes beyond its elimination.
const BUMP_OVERHEAD: usize = 12;
/// The same for a neighbour, which needs an exponential too.
const NEIGHBOUR_OVERHEAD: usize = 16;

/// Points more than this many scales apart are as independent as the tier's bumps make them.
fn range(tier: Tier) -> f64 {
    (std::f64::consts::PI / tier.spacing).min(FARTHEST) + MARGIN
}

/// How many earlier points lie within `distance` of each.
#[inline(always)]
fn counts(x: &[f64], distance: f64) -> impl Iterator<Item = usize> {
    let mut first = 0;
    (0..x.len()).map(move |row| {
        while x[row] - x[first] > distance {
            first += 1;
        }
        row - first
    })
}

/// The most neighbours of any point, if this way takes fewer operations than the bumps.
pub(super) fn cheaper_reach(x: &[f64], scale: f64, tier: Tier) -> Option<usize> {
    let cells = (x[x.len() - 1] - x[0]) / (scale * tier.spacing);
    let bumps = (cells + tier.cover() as f64).min((x.len() * tier.cover()) as f64);
    let mut budget =
        bumps * (tier.overlap * (tier.overlap + BUMP_OVERHEAD)) as f64 + (x.len() * tier.cover()) as f64;
    let mut reach = 0;
    for count in counts(x, scale * range(tier)) {
        budget -= (count * (count + NEIGHBOUR_OVERHEAD)) as f64;
        reach = reach.max(count);
        if budget < 0.0 || reach > MOST {
            return None;
        }
    }
    Some(reach)
}

/// ln|S| and the packed CᵀS⁻¹C, for settings in lanes that share a scale.
#[inline(always)]
pub(super) fn evaluate<V: Vector>(
    data: &Observations,
    (scale, tier, reach): (f64, Tier, usize),
    variance: V,
    extras: &[Block],
) -> Vec<Block> {
    let x = data.x().along(0);
    let zero = variance.constant(0.0);
    let first_extra = zero.load(&extras[0]);
    let mut factor = BandFactor::new(zero, reach, data.columns.len(), None);
    for (row, left) in counts(x, scale * range(tier)).enumerate() {
        for first in (0..left).step_by(linalg_core::LANES) {
            let others = &x[row - left + first..];
            let others = others
                .first_chunk()
                .map_or_else(|| Block::padded(others.iter().copied()), |chunk| Block(*chunk));
            let distances = (zero.load(&others) - x[row]) * scale.recip();
            let correlations = (distances * distances * -0.5).exp().block();
            for (to, correlation) in factor.next[first..left].iter_mut().zip(correlations.0) {
                *to = variance * correlation;
            }
        }
        factor.next[left] = variance + data.variance_in_lanes(row, first_extra, extras);
        for (to, column) in factor.next[left + 1..].iter_mut().zip(&data.columns) {
            *to = zero.constant(column[row]);
        }
        factor.push(left);
    }
    factor.forms()
}
