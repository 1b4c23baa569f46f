//! Proposes scatter that is lopsided and follows the level, by trying limits at several distances on either side.

use super::lead::{Lead, Proposal, log_spaced};
use crate::Result;

/// The gaps that are tried. Evidence changes slowly with the gap, and a climb does the rest.
const GAPS: usize = 4;

pub(super) fn propose(lead: &Lead, is_required: bool) -> Result<Vec<Proposal>> {
    let variants = &lead.workshop.variants;
    let own = lead.variant();
    if variants.texture.is_piled_up() && !is_required {
        return Ok(Vec::new());
    }
    let propose = |(is_downward, is_log): (bool, bool)| {
        // Changing noise and outliers may only be standing in for the skew. If not, they are proposed again.
        let rest = if own.departures.skew.is_some() { own.clone() } else { own.clone().with_even_noise() };
        let proposal = lead.vary(lead.base, variants.skewed(rest, is_downward, is_log))?;
        let gap = proposal.candidate.model.slots().gap.expect("it has a skew");
        let gaps: Vec<f64> = if is_log {
            vec![proposal.setting[gap]]
        } else {
            log_spaced(variants.gaps(is_downward), GAPS).collect()
        };
        let ladder = |own| lead.ladder(&proposal.candidate, &proposal.with(gap, own));
        let settings: Vec<_> = gaps.into_iter().flat_map(ladder).collect();
        Ok(lead.try_settings(proposal, &settings))
    };
    let is_new = |&(is_downward, is_log): &(bool, bool)| match own.departures.skew {
        Some(skew) => !is_downward && !skew.is_downward && is_log != own.is_log,
        None => true,
    };
    let log = variants.has_log_y().then_some((false, true));
    log.into_iter().chain([(false, false), (true, false)]).filter(is_new).map(propose).collect()
}
