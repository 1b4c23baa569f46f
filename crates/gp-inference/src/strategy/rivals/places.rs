//! Integrates over the place of each jump, by adding a model for every gap nearby that it may be in.

use gp_posterior::Jump;
use grid_inference::{LogDensity, Peak};
use ndarray::Axis;

use super::lead::Workshop;
use super::search::Contender;
use crate::search::Objective;
use crate::{Progress, Result};

/// A gap with less log evidence than the best by this much holds under 1% of the jump.
const FAINT: f64 = 4.5;
/// The walk to either side ends at a gap that is this much worse, since a single row can make a dip on the way.
const HOPELESS: f64 = 8.0;
/// The most gaps on either side.
const FARTHEST: usize = 12;
/// The most models whose jumps are moved. Any others hold too little to widen an interval.
const MOST_PARENTS: usize = 4;

/// A contender with one of its jumps before this distinct x, at the peak that it had. `None` if there is no such gap.
fn moved(
    workshop: &Workshop,
    parent: &Contender,
    jump: usize,
    place: usize,
    progress: &dyn Progress,
) -> Result<Option<Contender>> {
    let mut variant = parent.model.candidate().variant.clone();
    let gap =
        place.checked_sub(1).and_then(|before| workshop.variants.texture.distinct[0].get(before..=place));
    let (Some(&[from, to]), Some(peak)) = (gap, parent.model.peaks.first()) else { return Ok(None) };
    let jumps = &mut variant.departures.jumps;
    jumps[jump] = Jump { from, to, ..jumps[jump] };
    if !jumps.is_sorted_by(|a, b| a.to < b.to) {
        return Ok(None);
    }
    let base = &workshop.bases[parent.base];
    let candidate = workshop.variants.candidate(&base.candidate, variant)?;
    let mut model = base.prepare(candidate, workshop.problem, &workshop.data, &[])?;
    let score =
        model.density(Objective::Posterior, progress).evaluate(peak.at.view().insert_axis(Axis(0)))[0];
    model.peaks = vec![Peak { score, ..peak.clone() }];
    let log_evidence = parent.log_evidence + score.log_density - peak.score.log_density;
    Ok(Some(Contender { model, log_evidence, log_weight: parent.log_weight, base: parent.base }))
}

/// The models to add to these, which come best first.
pub(super) fn nearby(
    workshop: &Workshop,
    kept: &[Contender],
    progress: &dyn Progress,
) -> Result<Vec<Contender>> {
    let mut added: Vec<Contender> = Vec::new();
    let jumps = |own: &Contender| own.model.candidate().variant.departures.jumps.clone();
    for parent in kept.iter().filter(|own| !jumps(own).is_empty()).take(MOST_PARENTS) {
        for (index, jump) in jumps(parent).iter().enumerate() {
            let own = workshop.variants.texture.distinct[0].partition_point(|&x| x < jump.to);
            for way in [-1, 1] {
                for place in (1..=FARTHEST).map_while(|steps| own.checked_add_signed(way * steps as isize)) {
                    let next = moved(workshop, parent, index, place, progress)?;
                    let Some(next) = next.filter(|next| next.log_mass() > parent.log_mass() - HOPELESS)
                    else {
                        break;
                    };
                    let is_new = !kept.iter().chain(&added).any(|known| known.is_like(&next));
                    added.extend((is_new && next.log_mass() > parent.log_mass() - FAINT).then_some(next));
                }
            }
        }
    }
    Ok(added)
}
