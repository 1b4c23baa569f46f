//! Proposes a straight line, in x or its log and in y or its log.

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::candidates::{Focus, Variant};
use crate::model::Rival;

pub(super) fn propose(lead: &Lead, is_open: impl Fn(Rival) -> bool) -> Result<Vec<Proposal>> {
    let variants = &lead.workshop.variants;
    let mut lines = vec![Variant { is_straight: true, ..lead.variant().clone() }];
    lines[0].departures.trend = None;
    // A log may only pay once it makes the curve straight.
    if is_open(Rival::Zoom) && variants.has_log_x() && lead.variant().zoom != Some(Focus::Zero) {
        lines.push(Variant { zoom: Some(Focus::Zero), ..lines[0].clone() });
    }
    if is_open(Rival::Skew) && variants.has_log_y() && !lead.variant().is_log {
        lines.extend(
            lines.clone().into_iter().map(|line| variants.skewed(line.with_even_noise(), false, true)),
        );
    }
    let propose = |line| {
        let proposal = lead.vary(lead.base, line)?;
        let settings = [proposal.setting.clone()];
        Ok(lead.try_settings(proposal, &settings))
    };
    lines.into_iter().filter(|line| line != lead.variant()).map(propose).collect()
}
