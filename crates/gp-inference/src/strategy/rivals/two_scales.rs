//! Proposes a slow part beside a fast one, where one scale has had to serve for both.

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::candidates::Variant;

/// The scales and the amplitude of the fast part and of the slow one, as multiples of the lead's. The lead may be
/// nearly the fast part, lie between the two, or be nearly the slow part.
const SPLITS: [[(f64, f64); 2]; 5] = [
    [(0.8, 0.7), (8.0, 1.0)],
    [(0.5, 0.4), (4.0, 1.0)],
    [(0.3, 0.25), (2.0, 1.0)],
    [(0.15, 0.1), (1.4, 1.0)],
    [(0.1, 0.25), (2.0, 1.0)],
];

pub(super) fn propose(lead: &Lead) -> Result<Vec<Proposal>> {
    if lead.variant().has_two_scales {
        return Ok(Vec::new());
    }
    let proposal = lead.vary(lead.base, Variant { has_two_scales: true, ..lead.variant().clone() })?;
    let own = &lead.candidate.model.kernel.terms[0];
    let setting = |split: [(f64, f64); 2]| {
        let mut setting = proposal.setting.clone();
        for (term, (longer, higher)) in proposal.candidate.model.kernel.terms.iter().zip(split) {
            let scales = term.factors[0].scales.iter().zip(&own.factors[0].scales);
            scales.for_each(|(&to, &from)| setting[to] = longer * lead.setting[from]);
            setting[term.amplitude] = higher * lead.setting[own.amplitude];
        }
        setting
    };
    let settings = SPLITS.map(setting);
    Ok(vec![lead.try_settings(proposal, &settings)])
}
