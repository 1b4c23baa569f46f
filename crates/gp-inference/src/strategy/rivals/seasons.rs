//! Proposes seasons: those that the user states, those of the calendar, and spikes in the residuals' spectrum.

use gp_posterior::Season;

use super::lead::{Lead, Proposal};
use crate::candidates::Variant;
use crate::model::MAX_SEASONS;
use crate::search::spikes;
use crate::{Error, Result};

/// A season of the calendar needs this many cycles in the data, or it could not be told from the trend.
const FEWEST_CYCLES: f64 = 1.9;
/// Any other needs this many, since a smooth curve often makes a few similar swings.
const FEWEST_UNNAMED_CYCLES: f64 = 5.0;
/// The most cycles across the data that are searched, which keeps the search a small part of a fit.
const MOST_CYCLES: f64 = 20_000.0;
/// The fewest steps of x in a period. Two would be a zigzag, and a little more its alias.
const FEWEST_STEPS: f64 = 2.9;
/// The fewest and the most harmonics, unless the steps of x allow fewer. Twelve give any shape to a day of hours.
const HARMONICS: (f64, f64) = (12.0, 24.0);
/// Those of an estimated period, whose error the higher ones would multiply.
const ESTIMATED_HARMONICS: usize = 6;
/// The highest of m powers is about 1.44·ln m times their median. A spike must be this many times ln m, plus [`MARGIN`].
const CHANCE: f64 = 2.0;
const MARGIN: f64 = 8.0;
/// A spike may be a higher harmonic, so this many multiples of its period are tried.
const MULTIPLES: usize = 3;
/// Two periods are the same if they drift apart by less than this share of a cycle across the data.
const SAME_PERIOD: f64 = 0.25;
/// An estimate this close to a whole number of steps, in the same unit, is taken to be that number.
const WHOLE_PERIOD: f64 = 0.03;
/// The harmonics of a new season are tried at these decays: those of a jagged shape, and nearly of a sine.
const DECAYS: [f64; 2] = [1.0, 3.5];
/// An estimated period is refined in turn by probes at these shares of a cycle across the data.
const PROBES: [f64; 2] = [0.1, 0.02];

fn season(lead: &Lead, period: f64, is_estimated: bool) -> Season {
    let steps = period / lead.workshop.variants.texture.median_gap;
    // Months differ in length, so a year may be a little under twelve median ones.
    let resolved = (0.5 * steps + 0.25).max(1.0);
    let harmonics = (2.0 * steps.sqrt()).clamp(HARMONICS.0, HARMONICS.1).min(resolved) as usize;
    Season {
        period,
        harmonics: if is_estimated { harmonics.min(ESTIMATED_HARMONICS) } else { harmonics },
        is_estimated,
    }
}

/// The lead with more seasons, under one of the kernels.
fn with(lead: &Lead, base: usize, seasons: &[Season]) -> Result<Proposal> {
    let mut variant = Variant { zoom: None, ..lead.variant().clone() };
    variant.departures.seasons.extend(seasons);
    variant.departures.seasons.sort_by(|a, b| a.period.total_cmp(&b.period));
    let proposal = lead.vary(base, variant)?;
    let model = &proposal.candidate.model;
    let new = model.departures.seasons.iter().position(|own| *own == seasons[0]).expect("it was added");
    let decay = model.slots().seasons.start + 2 * new + 1;
    let settings: Vec<_> = DECAYS
        .into_iter()
        .flat_map(|own| lead.ladder(&proposal.candidate, &proposal.with(decay, own)))
        .collect();
    Ok(lead.try_settings(proposal, &settings))
}

/// The period of a spike in the spectrum of the residuals, if one stands out or `is_required`.
fn spike(lead: &Lead, is_required: bool) -> Option<f64> {
    let data = lead.data();
    let left_out = &lead.residuals.left_out;
    let pulls: Vec<f64> =
        left_out.mean.iter().zip(&left_out.variance).map(|(error, variance)| error / variance).collect();
    let most = (data.spans[0] / (FEWEST_STEPS * lead.workshop.variants.texture.median_gap)).min(MOST_CYCLES);
    let (period, height) = *spikes(data.x.along(0), &pulls, FEWEST_UNNAMED_CYCLES..=most).first()?;
    (is_required || height > CHANCE * most.ln() + MARGIN).then_some(period)
}

/// An estimated period at the top of a parabola through three probes.
fn refined(lead: &Lead, base: usize, mut period: f64) -> Result<f64> {
    let span = lead.data().spans[0];
    for probe in PROBES {
        let at = |offset: f64| span / (span / period + offset * probe);
        let height = |offset: f64| Result::Ok(with(lead, base, &[season(lead, at(offset), true)])?.promise);
        let [below, here, above] = [height(-1.0)?, height(0.0)?, height(1.0)?];
        let step = 0.5 * (above - below) / (2.0 * here - above - below).max(f64::MIN_POSITIVE);
        period = at(if step.is_finite() { step.clamp(-2.0, 2.0) } else { 0.0 });
    }
    Ok(period)
}

pub(super) fn propose(lead: &Lead, is_required: bool) -> Result<Vec<Proposal>> {
    let variants = &lead.workshop.variants;
    let known = &lead.variant().departures.seasons;
    let span = lead.data().spans[0];
    let step = variants.texture.median_gap;
    let are_same = |a: f64, b: f64| (span / a - span / b).abs() < SAME_PERIOD;
    let is_new = |&period: &f64| known.iter().all(|season| !are_same(season.period, period));
    let mut stated = lead.workshop.problem.model.mean.periods.clone();
    stated.retain(|&period| known.iter().all(|season| season.period != period));
    // So short a period is a count of rows, or in the wrong unit.
    if let Some(period) = stated.iter().find(|&&period| variants.texture.is_even && period < 0.5 * step) {
        let unit = if variants.calendar().is_empty() {
            ""
        } else {
            r#" days. For dates, give a unit, as in "12 months""#
        };
        let step = series::figures::rounded(step, 3);
        return Err(Error::at(
            "mean.periods",
            format!("{period} is less than half the step between rows, which is {step}{unit}"),
        ));
    }
    if !stated.is_empty() {
        let seasons: Vec<Season> = stated.into_iter().map(|period| season(lead, period, false)).collect();
        return lead.bases_to_try().map(|base| with(lead, base, &seasons)).collect();
    } else if known.len() == MAX_SEASONS {
        return Ok(Vec::new());
    }
    let fits = |&period: &f64| period > FEWEST_STEPS * step && span > FEWEST_CYCLES * period;
    let named: Vec<f64> = variants.calendar().iter().copied().filter(fits).collect();
    let mut seasons: Vec<Season> =
        named.iter().copied().filter(is_new).map(|period| season(lead, period, false)).collect();
    // Where x is no date, a season may still be a day, and its week has too few cycles to show as a spike.
    let weeks = known
        .iter()
        .filter(|own| !own.is_estimated && variants.calendar().is_empty())
        .take(1)
        .map(|day| 7.0 * day.period);
    seasons.extend(weeks.filter(fits).filter(is_new).map(|period| season(lead, period, false)));
    let spike = spike(lead, is_required && seasons.is_empty());
    for period in
        spike.into_iter().flat_map(|period| (1..=MULTIPLES).map(move |k| k as f64 * period)).filter(is_new)
    {
        if span < FEWEST_UNNAMED_CYCLES * period || named.iter().any(|&other| are_same(other, period)) {
            continue;
        }
        let estimate =
            (Some(period) == spike).then(|| refined(lead, lead.workshop.smoothest, period)).transpose()?;
        let whole = Some(step * (period / step).round())
            .filter(|&whole| variants.texture.is_even && are_same(whole, period));
        let is_whole =
            |estimate: &f64| whole.is_some_and(|whole| (span / whole - span / estimate).abs() < WHOLE_PERIOD);
        seasons.extend(whole.map(|whole| season(lead, whole, false)));
        seasons.extend(estimate.filter(|own| !is_whole(own)).map(|own| season(lead, own, true)));
    }
    seasons
        .iter()
        .flat_map(|&season| lead.bases_to_try().map(move |base| with(lead, base, &[season])))
        .collect()
}
