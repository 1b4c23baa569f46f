//! Proposes a steady slope, about which the curve wanders.

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::candidates::Variant;
use crate::model::Rival;

pub(super) fn propose(lead: &Lead) -> Result<Vec<Proposal>> {
    let mut variant = Variant { is_straight: false, zoom: None, ..lead.variant().clone() };
    variant.departures.trend = Some(lead.workshop.variants.slope());
    let propose = |base: usize| {
        let proposal = lead.vary(base, variant.clone())?;
        let settings = lead.ladder(&proposal.candidate, &proposal.setting);
        Ok(lead.try_settings(proposal, &settings))
    };
    // A smooth kernel can carry a slope by itself, so the trend matters most to a rough one.
    let bases = (0..lead.workshop.bases.len()).filter(|&base| lead.workshop.bases[base].is_markov).take(1);
    let bases = bases.filter(|&base| base != lead.base).chain([lead.base]);
    bases.filter(|_| !lead.variant().has(Rival::Trend)).map(propose).collect()
}
