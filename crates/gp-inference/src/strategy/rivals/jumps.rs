//! Proposes a step where the residuals pull hardest for one, and each known step in the gaps beside its own.

use std::ops::Range;

use gp_posterior::{Dataset, Jump, Outliers};

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::quantile::{median, robust_sd};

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
/// The rows on either side of a new step that may have been taken for outliers.
const NEAR: usize = 32;
/// The edge of a dip changes the reading by this many times the noise, which chance does once in a million rows.
const SHARP: f64 = 7.0;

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

/// Rows just beyond an unseen step may have been taken for outliers, and then hardly pull. So the step is moved to
/// where the readings change sides, and those rows are cleared.
fn among_outliers(data: &Dataset, row: usize, outliers: &mut Outliers) -> usize {
    let near = row.saturating_sub(NEAR)..data.count().min(row + NEAR);
    let level = |rows: Range<usize>| median(&mut data.y[rows].to_vec());
    let levels = [level(near.start..row), level(row..near.end)];
    let miss = |other: usize, split: usize| (data.y[other] - levels[usize::from(other >= split)]).abs();
    let misfit = |&split: &usize| near.clone().map(|other| miss(other, split)).sum::<f64>();
    let x = data.x.along(0);
    let splits = (near.start + FEWEST_ROWS..=near.end - FEWEST_ROWS).filter(|&split| x[split - 1] < x[split]);
    let split = splits.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(row);
    let is_cleared = |other: usize| miss(other, split) < 0.5 * (levels[1] - levels[0]).abs();
    outliers.rows.retain(|&name| !near.clone().any(|other| data.order[other] == name && is_cleared(other)));
    split
}

/// The rows between the two sharpest changes from one reading to the next, if those go opposite ways and both stand out.
fn dip(lead: &Lead) -> Option<Range<usize>> {
    let data = lead.data();
    let x = data.x.along(0);
    let change = |row: usize| data.y[row] - data.y[row - 1];
    let is_known = |row: usize| lead.variant().departures.jumps.iter().any(|jump| jump.to == x[row]);
    let rows = || (FEWEST_ROWS..=x.len() - FEWEST_ROWS).filter(|&row| x[row - 1] < x[row] && !is_known(row));
    let up = rows().max_by(|&a, &b| change(a).total_cmp(&change(b)))?;
    let down = rows().min_by(|&a, &b| change(a).total_cmp(&change(b)))?;
    let least = SHARP * lead.workshop.variants.texture.noise;
    (up.abs_diff(down) >= FEWEST_ROWS && change(up).min(-change(down)) > least)
        .then(|| up.min(down)..up.max(down))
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
    // Neither edge of a short dip pays for a step by itself.
    if let Some(run) = dip(lead).filter(|_| known.len() + 2 <= MOST_JUMPS) {
        let data = lead.data();
        let mut variant = lead.variant().clone();
        variant.departures.outliers.iter_mut().for_each(|own| {
            own.rows.retain(|row| run.len() > NEAR || !data.order[run.clone()].contains(row))
        });
        variant.departures.outliers.take_if(|outliers| outliers.rows.is_empty());
        variant
            .departures
            .jumps
            .extend([run.start, run.end].map(|row| before(place_of(data.x.along(0)[row]))));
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
