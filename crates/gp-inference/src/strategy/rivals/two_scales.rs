//! Proposes a slow part beside a fast one, where one scale has had to serve for both.

use ndarray::Array1;

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::candidates::Variant;
use crate::quantile::robust_sd;

/// The scales and the amplitude of the fast part and of the slow one, as multiples of the lead's. The lead may be
/// nearly the fast part, lie between the two, or be nearly the slow part.
const SPLITS: [[(f64, f64); 2]; 5] = [
    [(0.8, 0.7), (8.0, 1.0)],
    [(0.5, 0.4), (4.0, 1.0)],
    [(0.3, 0.25), (2.0, 1.0)],
    [(0.15, 0.1), (1.4, 1.0)],
    [(0.1, 0.25), (2.0, 1.0)],
];

/// Or the fast part may be all that the lead cannot predict. These are its scales in spacings of the rows, and its
/// amplitude in typical residuals.
const FINE: [(f64, f64); 2] = [(1.0, 2.0), (2.0, 5.0)];
/// The scales of the slow part are then this share of the spans.
const BROAD: f64 = 0.5;

fn settings(lead: &Lead, proposal: &Proposal) -> Vec<Array1<f64>> {
    let data = lead.data();
    let own = &lead.candidate.model.kernel.terms[0];
    let inputs = own.factors[0].scales.len();
    // Each part is a scale for each input, and an amplitude.
    let setting = |parts: [(Vec<f64>, f64); 2]| {
        let mut setting = proposal.setting.clone();
        for (term, (scales, amplitude)) in proposal.candidate.model.kernel.terms.iter().zip(parts) {
            term.factors[0].scales.iter().zip(scales).for_each(|(&k, scale)| setting[k] = scale);
            setting[term.amplitude] = amplitude;
        }
        setting
    };
    let of_lead = |(longer, higher): (f64, f64)| {
        (
            own.factors[0].scales.iter().map(|&k| longer * lead.setting[k]).collect(),
            higher * lead.setting[own.amplitude],
        )
    };
    let of_spans = |share: f64| data.spans[..inputs].iter().map(|span| share * span).collect();
    let spacing = (data.count() as f64).powf(-(inputs as f64).recip());
    let residual = robust_sd(lead.residuals.left_out.mean.iter().copied());
    let fine = |(spacings, residuals)| {
        [(of_spans(spacings * spacing), residuals * residual), (of_spans(BROAD), data.spread)]
    };
    SPLITS.map(|split| split.map(of_lead)).into_iter().chain(FINE.map(fine)).map(setting).collect()
}

pub(super) fn propose(lead: &Lead) -> Result<Vec<Proposal>> {
    let propose = |base: usize| {
        let proposal = lead.vary(base, Variant { has_two_scales: true, ..lead.variant().clone() })?;
        let settings = settings(lead, &proposal);
        Ok(lead.try_settings(proposal, &settings))
    };
    // The usual kernels are listed from rough to smooth, and a rough one may only be standing in for two scales.
    let bases = (lead.base..lead.workshop.bases.len()).take(2);
    bases.filter(|_| !lead.variant().has_two_scales).map(propose).collect()
}
