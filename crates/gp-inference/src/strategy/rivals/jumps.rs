//! Proposes a step where the residuals pull hardest for one, and each known step in the gaps beside its own.

use std::ops::Range;

use gp_posterior::{Dataset, Jump, Outliers};

use super::features::{BESIDE_STEP, MOST_JUMPS, covers};
use super::lead::{Lead, Proposal};
use super::outliers::reprieve;
use crate::Result;
use crate::quantile::{median, robust_sd};

/// The largest of n pulls is about √(2 ln n) of their spread by chance. One within this of that is tried.
const NEAR_CHANCE: f64 = 0.6;
/// Coarse readings must differ by more than this many of their steps, or it is one of their stairs.
const STAIRS: f64 = 1.5;
/// A known step is tried this many gaps to either side.
const SHIFTS: usize = 2;
/// The rows on either side of a new step that may have been taken for outliers.
const NEAR: usize = 32;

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
            && !covers(&lead.variant().departures.bumps, x[row])
            && known.iter().all(|other| other.abs_diff(row) >= BESIDE_STEP)
    };
    let rows = (BESIDE_STEP..=x.len() - BESIDE_STEP).filter(is_possible);
    let row = rows.max_by(|&a, &b| pulls[a].abs().total_cmp(&pulls[b].abs()))?;
    let least = ((2.0 * (x.len() as f64).ln()).sqrt() - NEAR_CHANCE) * robust_sd(pulls.iter().copied());
    (is_required || pulls[row].abs() > least).then_some(row)
}

/// Rows just beyond an unseen step may have been taken for outliers, and then hardly pull. So the step is moved to
/// where the readings change sides, and those rows are cleared.
fn among_outliers(data: &Dataset, row: usize, outliers: &mut Outliers) -> usize {
    let near = row.saturating_sub(NEAR)..data.count().min(row + NEAR);
    let level = |rows: Range<usize>| median(&mut data.y[rows].to_vec());
    let levels = [level(near.start..row), level(row..near.end)];
    let miss = |other: usize, split: usize| (data.y[other] - levels[usize::from(other >= split)]).abs();
    let misfit = |&split: &usize| near.clone().map(|other| miss(other, split)).sum::<f64>();
    let x = data.x.along(0);
    let splits = (near.start + BESIDE_STEP..=near.end - BESIDE_STEP).filter(|&split| x[split - 1] < x[split]);
    let split = splits.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(row);
    let is_cleared = |other: usize| miss(other, split) < 0.5 * (levels[1] - levels[0]).abs();
    outliers.rows.retain(|&name| !near.clone().any(|other| data.order[other] == name && is_cleared(other)));
    split
}

pub(super) fn propose(lead: &Lead, is_required: bool) -> Result<Vec<Proposal>> {
    let known = &lead.variant().departures.jumps;
    let distinct = &lead.workshop.variants.texture.distinct[0];
    let before =
        |place: usize| Jump { from: distinct[place - 1], to: distinct[place], sigma: lead.data().spread };
    let place_of = |x: f64| distinct.partition_point(|&other| other < x);
    let mut variants = Vec::new();
    if let Some(mut row) = strongest(lead, is_required).filter(|_| known.len() < MOST_JUMPS) {
        let mut variant = lead.variant().clone();
        if let Some(outliers) = &mut variant.departures.outliers {
            row = among_outliers(lead.data(), row, outliers);
        }
        variant.departures.outliers.take_if(|outliers| outliers.rows.is_empty());
        variant.departures.jumps.push(before(place_of(lead.data().x.along(0)[row])));
        variants.extend(lead.bases_to_try().map(|base| (base, variant.clone())));
    }
    // Neither edge of a short dip pays for a step by itself, nor does one of many.
    let is_new = |&place: &usize| known.iter().all(|jump| place_of(jump.to).abs_diff(place) >= BESIDE_STEP);
    let sharp = lead.workshop.features().steps.iter().map(|&x| place_of(x));
    let sharp: Vec<usize> = sharp.filter(is_new).take(MOST_JUMPS - known.len()).collect();
    if sharp.len() > 1 {
        let mut variant = lead.variant().clone();
        reprieve(
            lead,
            &mut variant,
            |x| sharp.iter().any(|place| place.abs_diff(place_of(x)) < NEAR),
            |_| 0.0,
        );
        variant.departures.jumps.extend(sharp.into_iter().map(before));
        variants.extend(lead.bases_to_try().map(|base| (base, variant.clone())));
    }
    for (index, jump) in known.iter().enumerate() {
        let own = place_of(jump.to);
        let places = own.saturating_sub(SHIFTS).max(1)..distinct.len().min(own + SHIFTS + 1);
        for place in places.filter(|&place| place != own) {
            let mut variant = lead.variant().clone();
            variant.departures.jumps[index] = before(place);
            variants.push((lead.base, variant));
        }
    }
    variants
        .iter_mut()
        .for_each(|(_, variant)| variant.departures.jumps.sort_by(|a, b| a.to.total_cmp(&b.to)));
    variants.retain(|(_, variant)| variant.departures.jumps.is_sorted_by(|a, b| a.to < b.to));
    variants.into_iter().map(|(base, variant)| Ok(lead.retune(lead.vary(base, variant)?))).collect()
}
