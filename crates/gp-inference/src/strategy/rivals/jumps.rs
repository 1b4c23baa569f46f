//! Proposes a step where the residuals pull hardest for one, and each known step in the gaps beside its own.

use gp_posterior::Jump;

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::quantile::robust_sd;

/// Each is a further column in every solve.
const MOST_JUMPS: usize = 12;
/// A step needs this many rows on either side, or it would be a name for outliers.
const FEWEST_ROWS: usize = 4;
/// The largest of n pulls is about √(2 ln n) of their spread by chance. One within this of that is tried.
const NEAR_CHANCE: f64 = 0.6;
/// Coarse readings must differ by more than this many of their steps, or it is one of their stairs.
const STAIRS: f64 = 1.5;
/// A known step is tried this many gaps to either side.
const SHIFTS: usize = 2;

/// The row after the gap with the strongest pull, if that is strong enough or a step `is_required`.
fn strongest(lead: &Lead, is_required: bool) -> Option<usize> {
    let data = lead.data();
    let x = data.x.along(0);
    let pulls = lead.pulls();
    let stair = lead.workshop.problem.data.rounding.map_or(0.0, |rounding| STAIRS * rounding.step);
    let known: Vec<usize> =
        lead.variant().departures.jumps.iter().map(|jump| x.partition_point(|&x| x < jump.to)).collect();
    let is_possible = |&row: &usize| {
        x[row - 1] < x[row]
            && (data.y[row] - data.y[row - 1]).abs() > stair
            && known.iter().all(|other| other.abs_diff(row) >= FEWEST_ROWS)
    };
    let rows = (FEWEST_ROWS..=x.len() - FEWEST_ROWS).filter(is_possible);
    let row = rows.max_by(|&a, &b| pulls[a].abs().total_cmp(&pulls[b].abs()))?;
    let least = ((2.0 * (x.len() as f64).ln()).sqrt() - NEAR_CHANCE) * robust_sd(pulls.iter().copied());
    (is_required || pulls[row].abs() > least).then_some(row)
}

pub(super) fn propose(lead: &Lead, is_required: bool) -> Result<Vec<Proposal>> {
    let known = &lead.variant().departures.jumps;
    let distinct = &lead.workshop.variants.texture.distinct[0];
    let before =
        |place: usize| Jump { from: distinct[place - 1], to: distinct[place], sigma: lead.data().spread };
    let place_of = |x: f64| distinct.partition_point(|&other| other < x);
    let mut proposals = Vec::new();
    let mut propose = |base: usize, mut jumps: Vec<Jump>| {
        jumps.sort_by(|a, b| a.to.total_cmp(&b.to));
        if jumps.windows(2).all(|pair| pair[0].to < pair[1].to) {
            let mut variant = lead.variant().clone();
            variant.departures.jumps = jumps;
            proposals.push(lead.retune(lead.vary(base, variant)?));
        }
        Result::Ok(())
    };
    if let Some(row) = strongest(lead, is_required).filter(|_| known.len() < MOST_JUMPS) {
        let new = before(place_of(lead.data().x.along(0)[row]));
        lead.bases_to_try().try_for_each(|base| propose(base, [&known[..], &[new]].concat()))?;
    }
    for (index, jump) in known.iter().enumerate() {
        let own = place_of(jump.to);
        for place in (own.saturating_sub(SHIFTS).max(1)..distinct.len().min(own + SHIFTS + 1))
            .filter(|&place| place != own)
        {
            let mut jumps = known.clone();
            jumps[index] = before(place);
            propose(lead.base, jumps)?;
        }
    }
    Ok(proposals)
}
