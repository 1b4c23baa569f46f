//! Proposes the narrow peaks and dips that the readings show.

use gp_posterior::Bump;

use super::features::{MOST_COLUMNS, covers};
use super::lead::{Lead, Proposal};
use super::outliers::reprieve;
use crate::Result;
use crate::candidates::Variant;

/// The lengths of series that are tried: a Gaussian, one whose place and width are in doubt, and two freer shapes.
const TERMS: [usize; 4] = [1, 3, 5, 9];
/// All peaks are tried, then the taller half, and so on for this many sets.
const SETS: usize = 4;

pub(super) fn propose(lead: &Lead, is_required: bool) -> Result<Vec<Proposal>> {
    let own = lead.variant();
    // Where no other rival has beaten the plain model, that follows any peaks itself.
    if own.is_plain() && !is_required {
        return Ok(Vec::new());
    }
    let all = lead.workshop.features().bumps();
    let all = &all[..all.len().min(MOST_COLUMNS)];
    let with = |mut variant: Variant, bumps: &[Bump], terms: usize| {
        variant.departures.bumps = bumps.iter().map(|&bump| Bump { terms, ..bump }).collect();
        variant.departures.bumps.sort_by(|a, b| a.centre.total_cmp(&b.centre));
        reprieve(
            lead,
            &mut variant,
            |x| covers(bumps, x),
            |x| bumps.iter().map(|bump| bump.gaussian(x)).sum(),
        );
        variant
    };
    // The lead's other departures may only be standing in for the peaks. If not, they are proposed again.
    let mut bare = Variant { zoom: None, is_log: false, ..own.clone() };
    bare.departures.skew = None;
    bare.departures.jumps.retain(|jump| !covers(all, jump.to));
    let rests = [bare.clone().with_even_noise(), bare, own.clone()];
    let usual_terms = |count: usize| if count * TERMS[1] <= MOST_COLUMNS { TERMS[1] } else { TERMS[0] };
    let known = &own.departures.bumps;
    let mut variants = Vec::new();
    // A peak that is left out spoils the fit of the others, and a false one costs little. So they come in sets.
    let counts = std::iter::successors(Some(all.len()), |count| Some(count / 2))
        .take_while(|&count| count > known.len());
    for count in counts.take(SETS) {
        variants.extend(rests.iter().map(|rest| with(rest.clone(), &all[..count], usual_terms(count))));
    }
    let longer = known.first().and_then(|bump| TERMS.into_iter().find(|&terms| terms > bump.terms));
    if let Some(terms) = longer.filter(|terms| terms * known.len() <= MOST_COLUMNS) {
        variants.extend(rests.iter().map(|rest| with(rest.clone(), known, terms)));
    }
    variants.dedup();
    let base = lead.bases_to_try().last().unwrap_or(lead.base);
    variants.into_iter().map(|variant| Ok(lead.retune(lead.vary(base, variant)?))).collect()
}
