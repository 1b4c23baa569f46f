//! Proposes the rows that are more likely outliers than not.
//!
//! A variant names its outliers, which keeps it Gaussian. It also stands for the sets that differ from its own in
//! single rows, whose evidence the leave-one-out residuals give.

use gp_posterior::Outliers;
use ndarray::Axis;

use super::features::{BODY, MOST_COLUMNS, MOST_JUMPS};
use super::lead::{Lead, Proposal};
use super::scope::Scope;
use crate::Result;
use crate::candidates::{ORDINARY_ROWS, Variant};
use crate::model::Rival;
use crate::quantile::{median, robust_sd};
use crate::search::Prepared;

/// Before a model has outliers, a row is taken for one beyond this many standard deviations. That is where the odds
/// are even if one row in thirty has four times the noise.
const FIRST_CUT: f64 = 3.2;
/// A proposal needs one row that is at least this much further out than the largest of as many normal ones.
const BEYOND_CHANCE: f64 = 0.5;
/// An outlier pulls the curve from this many rows on either side, which then seem to err the other way.
const NEIGHBOURS: usize = 2;
/// With more than this share of them, they are no outliers but the noise.
const MOST_SHARE: f64 = 0.25;

/// The log of the evidence of all sets near a model's outliers, over that of its own.
pub(super) fn log_nearby_sets(model: &Prepared) -> f64 {
    let odds = || {
        model.candidate().variant.departures.outliers.as_ref()?;
        let process = model.marginal.process()?;
        let setting = model.top_setting();
        let residuals = process.residuals(setting.view().insert_axis(Axis(0))).pop()?.ok()?;
        process.outlier_odds(setting.as_slice()?, &residuals)
    };
    let each = odds().into_iter().flatten().map(|(_, log_odds)| (-log_odds.abs()).exp().ln_1p());
    each.filter(|term| term.is_finite()).sum()
}

/// Each row's error in standard deviations of an ordinary row, and whether that marks it as an outlier.
fn verdicts(lead: &Lead, is_required: bool) -> Vec<(f64, bool)> {
    let errors = &lead.residuals.left_out.mean;
    if let Some(odds) = lead.process.outlier_odds(&lead.setting.to_vec(), &lead.residuals) {
        return odds
            .iter()
            .zip(errors)
            .map(|((variance, odds), error)| (error / variance.sqrt(), *odds > 0.0))
            .collect();
    }
    let unit = Some(robust_sd(lead.scores())).filter(|&unit| unit > 0.0).map_or(1.0, |unit| unit.min(1.0));
    let largest = lead.scores().fold(0.0, |largest: f64, score| largest.max(score.abs() / unit));
    let is_notable = largest > (2.0 * (errors.len() as f64).ln()).sqrt() + BEYOND_CHANCE;
    let cut = if is_required || is_notable { FIRST_CUT.min(largest) } else { f64::INFINITY };
    lead.scores().map(|score| (score / unit, score.abs() / unit >= cut)).collect()
}

/// Makes ordinary rows of the outliers near a new feature, but for those that still stand out from their neighbours
/// once its `shape` is taken off.
pub(super) fn reprieve(
    lead: &Lead,
    variant: &mut Variant,
    is_near: impl Fn(f64) -> bool,
    shape: impl Fn(f64) -> f64,
) {
    let Some(outliers) = &mut variant.departures.outliers else { return };
    let data = lead.data();
    let x = data.x.along(0);
    let rest = |row: usize| data.y[row] - shape(x[row]);
    let stands_out = |row: usize| {
        let near = row.saturating_sub(NEIGHBOURS)..x.len().min(row + NEIGHBOURS + 1);
        (rest(row) - median(&mut near.map(rest).collect::<Vec<_>>())).abs()
            > FIRST_CUT * lead.workshop.variants.texture.noise
    };
    let kept = (0..x.len())
        .filter(|&row| outliers.include(data.order[row]) && (!is_near(x[row]) || stands_out(row)));
    outliers.rows = kept.map(|row| data.order[row]).collect();
    outliers.rows.sort_unstable();
    variant.departures.outliers.take_if(|outliers| outliers.rows.is_empty());
}

/// Where there are more peaks or steps than their own rivals hold, outliers would win by erasing them. But true
/// outliers fall anywhere, so if most of these rows lie on peaks or beside steps, those are spared.
fn spare_features(lead: &Lead, scope: &Scope, rows: &mut Vec<(usize, f64)>) {
    if rows.is_empty() {
        return;
    }
    let x = lead.data().x.along(0);
    let row_of = |place: f64| x.partition_point(|&x| x < place);
    let features = lead.workshop.features();
    let mut is_feature = vec![false; x.len()];
    if scope.allows(Rival::Peaks) && features.bumps().len() > MOST_COLUMNS {
        for bump in features.bumps() {
            is_feature[row_of(bump.centre - BODY * bump.width)..row_of(bump.centre + BODY * bump.width)]
                .fill(true);
        }
    }
    if scope.allows(Rival::Jumps) && features.steps.len() > MOST_JUMPS {
        for row in features.steps.iter().map(|&step| row_of(step)) {
            is_feature[row - NEIGHBOURS..row + NEIGHBOURS].fill(true);
        }
    }
    if 2 * rows.iter().filter(|&&(row, _)| is_feature[row]).count() > rows.len() {
        rows.retain(|&(row, _)| !is_feature[row]);
    }
}

pub(super) fn propose(lead: &Lead, is_required: bool, scope: &Scope) -> Result<Vec<Proposal>> {
    if lead.workshop.variants.texture.is_piled_up() && !is_required && !lead.variant().has(Rival::Outliers) {
        return Ok(Vec::new());
    }
    let data = lead.data();
    let known = lead.variant().departures.outliers.as_ref();
    let is_known = |row: usize| known.is_some_and(|known| known.include(data.order[row]));
    let verdicts = verdicts(lead, is_required);
    let is_echo = |row: usize| {
        let own = verdicts[row].0;
        let mut near = row.saturating_sub(NEIGHBOURS)..verdicts.len().min(row + NEIGHBOURS + 1);
        near.any(|other| !is_known(other) && verdicts[other].0 * own < -own * own)
    };
    let rows = (0..verdicts.len()).filter(|&row| verdicts[row].1 && (is_known(row) || !is_echo(row)));
    let mut sets: Vec<Vec<(usize, f64)>> = vec![rows.map(|row| (row, verdicts[row].0)).collect()];
    // Wild rows side by side vouch for each other, and the residuals then blame their neighbours.
    if known.is_none() && !sets[0].is_empty() && lead.workshop.problem.data.inputs.len() == 1 {
        sets.push(lead.workshop.features().spikes(data));
    }
    if !is_required {
        sets.iter_mut().for_each(|rows| spare_features(lead, scope, rows));
    }
    sets.dedup_by(|a, b| a.iter().map(|own| own.0).eq(b.iter().map(|own| own.0)));
    let proposals = sets.iter().map(|rows| with_outliers(lead, rows)).collect::<Result<Vec<_>>>()?;
    Ok(proposals.into_iter().flatten().collect())
}

/// The lead with these rows for its outliers, each with its error in standard deviations.
fn with_outliers(lead: &Lead, rows: &[(usize, f64)]) -> Result<Vec<Proposal>> {
    let data = lead.data();
    let known = lead.variant().departures.outliers.as_ref();
    let count = rows.len() as f64;
    let mut names: Vec<u32> = rows.iter().map(|&(row, _)| data.order[row]).collect();
    names.sort_unstable();
    if names.is_empty()
        || count > MOST_SHARE * data.count() as f64
        || known.is_some_and(|known| known.rows == names)
    {
        return Ok(Vec::new());
    }
    let mut variant = lead.variant().clone();
    variant.departures.outliers = Some(Outliers {
        rows: names,
        share: (1.0 + count) / (1.0 + ORDINARY_ROWS + data.count() as f64),
        error_bar: lead.workshop.problem.data.usual_size,
    });
    let multiple = (rows.iter().map(|(_, score)| score.powi(2)).sum::<f64>() / count).sqrt();
    let propose = |base: usize| {
        let mut proposal = lead.vary(base, variant.clone())?;
        proposal.setting[proposal.candidate.model.slots().multiple.expect("it has outliers")] = multiple;
        let proposal = lead.retune(proposal);
        // The nearby sets are not known before the climb. They add about this much for each row of the set.
        const NEARBY: f64 = 0.7;
        let added = count - known.map_or(0.0, |known| known.rows.len() as f64);
        Ok(Proposal { promise: proposal.promise + NEARBY * added, ..proposal })
    };
    lead.bases_to_try().take(if known.is_some() { 1 } else { 2 }).map(propose).collect()
}
