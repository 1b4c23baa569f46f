//! Proposes ridges that run across the axes of a map.

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::candidates::Variant;

/// Each slope of the ridges that is tried, and how much longer the scale along them then is.
const RIDGES: [(f64, f64); 3] = [(0.25, 1.0), (0.6, 1.4), (1.1, 2.0)];

pub(super) fn propose(lead: &Lead) -> Result<Vec<Proposal>> {
    if lead.variant().is_rotated {
        return Ok(Vec::new());
    }
    let proposal = lead.vary(lead.base, Variant { is_rotated: true, ..lead.variant().clone() })?;
    let kernel = &proposal.candidate.model.kernel;
    let shear = kernel.shear.expect("it is rotated");
    let scales = &kernel.terms[0].factors[0].scales;
    // Slopes are in units of the lead's scales, in which it sees the map as round.
    let unit = proposal.setting[scales[0]] / proposal.setting[scales[1]] * kernel.spans[1] / kernel.spans[0];
    let setting = |(slope, longer): (f64, f64), sign: f64| {
        let mut setting = proposal.with(shear, sign * slope * unit);
        kernel.factors().for_each(|factor| setting[factor.scales[1]] *= longer);
        setting
    };
    let settings: Vec<_> =
        RIDGES.into_iter().flat_map(|ridge| [setting(ridge, 1.0), setting(ridge, -1.0)]).collect();
    Ok(vec![lead.try_settings(proposal, &settings)])
}
