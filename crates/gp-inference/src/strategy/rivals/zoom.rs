//! Proposes a scale that grows with the distance from either end of the data, or from where the curve strains most.

use super::lead::{Lead, Proposal, log_spaced};
use crate::Result;
use crate::candidates::{Focus, Variant};

/// The widths that are tried. Evidence changes slowly with the width, and a climb does the rest.
const WIDTHS: usize = 4;
/// The strain is summed over this share of the rows.
const STRETCH: f64 = 0.03;

/// The middle of the stretch whose residuals pull hardest on the curve.
fn most_strained(lead: &Lead) -> f64 {
    let pulls = lead.pulls();
    let length = ((STRETCH * pulls.len() as f64) as usize).max(3);
    let mut sums = vec![0.0];
    pulls.iter().for_each(|pull| sums.push(sums[sums.len() - 1] + pull * pull));
    let strain = |&first: &usize| sums[first + length] - sums[first];
    let first = (0..=pulls.len() - length).max_by(|a, b| strain(a).total_cmp(&strain(b))).unwrap_or(0);
    lead.data().x.along(0)[first + length / 2]
}

pub(super) fn propose(lead: &Lead) -> Result<Vec<Proposal>> {
    let variants = &lead.workshop.variants;
    let base = lead.bases_to_try().last().unwrap_or(lead.base);
    let zoomed = |focus| Variant { zoom: Some(focus), ..lead.variant().clone() };
    let foci: &[Focus] = match lead.variant().zoom {
        _ if !lead.workshop.bases[base].is_markov || !zoomed(Focus::Start).is_coherent() => &[],
        None => &[Focus::Zero, Focus::Start, Focus::End, Focus::Inside],
        Some(Focus::Zero) => &[Focus::Start],
        Some(Focus::Start) => &[Focus::Zero],
        Some(_) => &[],
    };
    let propose = |&focus: &Focus| {
        let mut proposal = lead.vary(base, zoomed(focus))?;
        let zoom = proposal.candidate.model.kernel.zoom.expect("it has a zoom");
        if focus == Focus::Inside {
            proposal.setting[zoom.centre] = most_strained(lead) / lead.data().spans[0];
        }
        let widths: Vec<f64> = match focus {
            Focus::Zero => vec![proposal.setting[zoom.width]],
            _ => log_spaced(variants.widths(focus), WIDTHS).collect(),
        };
        let ladder = |width| lead.ladder(&proposal.candidate, &proposal.with(zoom.width, width));
        let settings: Vec<_> = widths.into_iter().flat_map(ladder).collect();
        Ok(lead.try_settings(proposal, &settings))
    };
    foci.iter().filter(|&&focus| focus != Focus::Zero || variants.has_log_x()).map(propose).collect()
}
