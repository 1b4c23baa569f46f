//! Proposes a steady slope, about which the curve wanders.

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::candidates::Variant;
use crate::model::Rival;
use crate::strategy::screen::is_trending;

/// The prior spread of its rise across the data, in their spreads. That shrinks a slope, since trends seldom last.
const RISE: f64 = 1.5;

pub(super) fn propose(lead: &Lead, is_required: bool) -> Result<Vec<Proposal>> {
    // It matters only beyond the data, where a series is forecast.
    let data = &lead.workshop.problem.data;
    let is_series = data.given.x[0].is_date() || lead.workshop.variants.texture.is_even;
    if lead.variant().has(Rival::Trend) || !(is_required || is_series && is_trending(lead.data())) {
        return Ok(Vec::new());
    }
    let mut variant = Variant { is_straight: false, zoom: None, ..lead.variant().clone() };
    variant.departures.trend = Some(lead.workshop.variants.slope(RISE));
    let propose = |base: usize| {
        let proposal = lead.vary(base, variant.clone())?;
        let settings = lead.ladder(&proposal.candidate, &proposal.setting);
        Ok(lead.try_settings(proposal, &settings))
    };
    // The smoothest kernel carries a slope by itself, so the trend is for rougher ones.
    let workshop = lead.workshop;
    let roughest = (0..workshop.bases.len())
        .find(|&base| workshop.bases[base].is_markov)
        .filter(|&base| base != lead.base);
    let is_rough = lead.base != workshop.smoothest || roughest.is_none() || !lead.variant().is_plain();
    roughest.into_iter().chain(is_rough.then_some(lead.base)).map(propose).collect()
}
