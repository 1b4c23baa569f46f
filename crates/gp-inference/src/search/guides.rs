//! Tells integrators where to look, from the priors and the data.

use gp_posterior::Dataset;
use grid_inference::{Guide, Start};
use priors::Prior;

use super::coordinates::{Coordinate, Coordinates, Map};
use super::periodogram;
use crate::candidates::Kind;

/// A search stays this factor inside a cut, beside which the coordinate runs on while the value stands still.
const NEAR_CUT: f64 = 1.15;
/// A prior whose cuts are closer than this factor is searched over its bulk as it is.
const NARROW_PRIOR: f64 = 3.0;
/// A length is searched down to this factor of its cut. With a million points the data can overrule any bulk.
const NEAR_SHORTEST: f64 = 1.5;
/// An ordered length starts this far below the one above it: shorter by a factor of about five.
const APART: f64 = 1.5;
/// The density is smooth while the last cycle in the data shifts by this share of one.
const SMOOTH_SHIFT: f64 = 0.02;
/// The same as a distance along the coordinate, for periods so long that the data hold few cycles.
const WIDEST_PEAK: f64 = 0.1;

pub(super) fn guides(coordinates: &Coordinates, data: &Dataset) -> Vec<Guide> {
    let guide = |Coordinate { parameter, prior, map }: &Coordinate| {
        let parameter = &coordinates.candidate.parameters[*parameter];
        let is_multimodal = parameter.kind <= Kind::Length;
        let (low, high) = searched_range(prior, is_multimodal);
        let (least, most) = prior.support();
        let start = match parameter.guess {
            Some(guess) if guess <= least => low,
            Some(guess) if guess >= most => high,
            Some(guess) => prior.coordinate(guess).clamp(low, high),
            None => prior.bulk()[1],
        };
        let plain = Guide { start, range: (low, high), is_multimodal, starts: Vec::new() };
        match (map, parameter.kind) {
            (Map::Below(_), _) => Guide { start: APART, range: (0.0, high - low), ..plain },
            (_, Kind::Period(input)) => {
                let (shortest, longest) = scanned_periods(prior, (low, high));
                let shortest =
                    shortest.max(periodogram::shortest_scanned(&coordinates.candidate, data, input));
                let start = |period: f64| {
                    let at = prior.coordinate(period);
                    let width = SMOOTH_SHIFT * period / data.spans[input] / prior.log_jacobian(at).exp();
                    Start { at, width: width.min(WIDEST_PEAK) }
                };
                let starts =
                    periodogram::promising_periods(data, input, (shortest, longest)).into_iter().map(start);
                Guide { starts: starts.filter(|start| start.at.is_finite()).collect(), ..plain }
            }
            _ => plain,
        }
    };
    coordinates
        .axes
        .iter()
        .map(|axis| if let Map::Grid(_) = axis.map { Guide::default() } else { guide(axis) })
        .collect()
}

/// The range of a prior's coordinate that a search covers.
fn searched_range(prior: &Prior, is_length: bool) -> (f64, f64) {
    let [mut low, _, mut high] = prior.bulk();
    let (least, most) = prior.support();
    if most > NARROW_PRIOR * least && !prior.is_signed() {
        if least > 0.0 {
            low = low.max(prior.coordinate(NEAR_CUT * least)).min(high - 1.0);
        }
        if most.is_finite() {
            high = high.min(prior.coordinate(most / NEAR_CUT)).max(low + 1.0);
        }
    }
    if is_length && least > 0.0 {
        low = low.min(prior.coordinate(NEAR_SHORTEST * least));
    }
    (low, high)
}

/// Cells in a cycle's change of phase across the data. A peak is about one of them wide.
const CELLS_A_CYCLE: f64 = 4.0;
/// Cells of even width, which serve long periods.
const EVEN_CELLS: usize = 64;
/// They reach this far beyond the bulk of the prior, which leaves out no mass that a sample would show.
const BEYOND_BULK: f64 = 6.0;

/// The edges of cells along the only free period, evenly spaced in frequency. `None` if there would be over `most`.
pub(super) fn period_cells(coordinates: &Coordinates, guide: &Guide, most: usize) -> Option<Vec<f64>> {
    let kind =
        |axis: usize| Some(coordinates.candidate.parameters[coordinates.axes.get(axis)?.parameter].kind);
    let (Some(Kind::Period(input)), Coordinate { prior, map: Map::Free, .. }) =
        (kind(0), &coordinates.axes[0])
    else {
        return None;
    };
    let from = guide.range.0 - BEYOND_BULK;
    let to = guide.range.1 + BEYOND_BULK;
    let length = CELLS_A_CYCLE * coordinates.candidate.model.kernel.spans[input];
    let (shortest, longest) = scanned_periods(prior, guide.range);
    let first = (length / longest).ceil();
    let last = (length / shortest).floor();
    if matches!(kind(1), Some(Kind::Period(_))) || last - first > most as f64 {
        return None;
    }
    let even = (0..=EVEN_CELLS).map(|k| from + (to - from) * k as f64 / EVEN_CELLS as f64);
    let by_frequency = (first as usize..=last as usize).map(|k| prior.coordinate(length / k as f64));
    let mut edges: Vec<f64> = even.chain(by_frequency).filter(|edge| (from..=to).contains(edge)).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    Some(edges)
}

/// The shortest and the longest period that is searched, given the bulk of the prior's coordinate.
fn scanned_periods(prior: &Prior, (low, high): (f64, f64)) -> (f64, f64) {
    /// Beside a cut this reaches to within 1% of it.
    const MARGIN: f64 = 3.0;
    (prior.value(low - MARGIN), prior.value(high + MARGIN))
}
