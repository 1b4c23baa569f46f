//! Proposes the narrow peaks and dips that the readings show.

use gp_posterior::Bump;

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::candidates::Variant;

/// Each is five more columns in every solve. More of them are left to a kernel with a short scale.
const MOST_PEAKS: usize = 10;
/// Rows within this many widths of a peak's centre belong to it.
pub(super) const BODY: f64 = 3.0;

pub(super) fn propose(lead: &Lead, is_required: bool) -> Result<Vec<Proposal>> {
    let own = lead.variant();
    // Where no other rival has beaten the plain model, that follows any peaks itself.
    if own.is_plain() && !is_required {
        return Ok(Vec::new());
    }
    let known = &own.departures.bumps;
    let all = lead.workshop.features().bumps().iter().copied();
    let new: Vec<Bump> = all.filter(|bump| !known.contains(bump)).take(MOST_PEAKS - known.len()).collect();
    let data = lead.data();
    let with = |mut variant: Variant, added: &[Bump]| {
        let departures = &mut variant.departures;
        departures.bumps.extend(added);
        departures.bumps.sort_by(|a, b| a.centre.total_cmp(&b.centre));
        variant
            .clear_outliers(data, |x| added.iter().any(|bump| (x - bump.centre).abs() < BODY * bump.width));
        variant
    };
    // The lead's other departures may only be standing in for the peaks. If not, they are proposed again.
    let mut bare = Variant { zoom: None, is_log: false, ..own.clone().with_even_noise() };
    bare.departures.skew = None;
    let mut variants = Vec::new();
    // A peak that is left out spoils the fit of the others, and a false one costs little. So they come in sets.
    for count in
        std::iter::successors(Some(new.len()), |count| Some(count / 2)).take_while(|&count| count > 0)
    {
        variants.extend([&bare, own].map(|rest| with(rest.clone(), &new[..count])));
    }
    variants.dedup();
    let base = lead.bases_to_try().last().unwrap_or(lead.base);
    variants.into_iter().map(|variant| Ok(lead.retune(lead.vary(base, variant)?))).collect()
}
