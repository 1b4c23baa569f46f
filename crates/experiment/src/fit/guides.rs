//! Tells integrators where to look, from the priors and the data.

use gp_posterior::Dataset;
use grid_inference::{Guide, Tooth};
use priors::Prior;

use super::coordinates::{Coordinate, Coordinates, Map};
use super::periodogram;
use crate::model::Kind;

pub(super) fn guides(coordinates: &Coordinates, data: &Dataset) -> Vec<Guide> {
    let guide = |Coordinate { parameter, prior, map }: &Coordinate| {
        let parameter = &coordinates.candidate.parameters[*parameter];
        let rugged = parameter.kind <= Kind::Length;
        let [mut low, middle, mut high] = prior.bulk();
        // Beside a cut the coordinate runs on to infinity while the value stands still.
        let (least, most) = prior.support();
        if most > 3.0 * least {
            low = if least > 0.0 { low.max(prior.coordinate(1.15 * least)).min(high - 1.0) } else { low };
            high =
                if most.is_finite() { high.min(prior.coordinate(most / 1.15)).max(low + 1.0) } else { high };
        }
        // With a million points, the data can overrule a prior by many standard deviations.
        if rugged && least > 0.0 {
            low = low.min(prior.coordinate(1.5 * least));
        }
        let start = match parameter.guess {
            Some(guess) if guess <= least => low,
            Some(guess) if guess >= most => high,
            Some(guess) => prior.coordinate(guess).clamp(low, high),
            None => middle,
        };
        match (map, parameter.kind) {
            (Map::Below(_), _) => Guide { start: 1.5, range: (0.0, high - low), rugged, comb: Vec::new() },
            (_, Kind::Period(input)) => {
                let (shortest, longest) = scanned_periods(prior, (low, high));
                let shortest =
                    shortest.max(periodogram::shortest_scanned(&coordinates.candidate, data, input));
                let periods = periodogram::promising_periods(data, input, (shortest, longest));
                // Changing a period by this much shifts the last cycle in the data by a fiftieth of one.
                let tooth = |period: f64| Tooth {
                    at: prior.coordinate(period),
                    width: (0.02 * period
                        / data.spans[input]
                        / prior.log_stretch(prior.coordinate(period)).exp())
                    .min(0.1),
                };
                let comb = periods.into_iter().map(tooth).filter(|tooth| tooth.at.is_finite());
                Guide { start, range: (low, high), rugged, comb: comb.collect() }
            }
            _ => Guide { start, range: (low, high), rugged, comb: Vec::new() },
        }
    };
    coordinates
        .axes
        .iter()
        .map(|axis| if let Map::Grid(_) = axis.map { Guide::default() } else { guide(axis) })
        .collect()
}

/// Cells in a cycle's change of phase across the data. A peak is about one of them wide.
const CELLS_A_CYCLE: f64 = 4.0;
/// Cells of even width, which serve long periods and reach this far beyond the prior's bulk.
const EVEN_CELLS: (usize, f64) = (64, 6.0);

/// The edges of cells along the only free period, evenly spaced in frequency. `None` if there would be over `most`.
pub(super) fn period_cells(coordinates: &Coordinates, guide: &Guide, most: usize) -> Option<Vec<f64>> {
    let kind =
        |axis: usize| Some(coordinates.candidate.parameters[coordinates.axes.get(axis)?.parameter].kind);
    let (Some(Kind::Period(input)), Coordinate { prior, map: Map::Free, .. }) =
        (kind(0), &coordinates.axes[0])
    else {
        return None;
    };
    let (from, to) = (guide.range.0 - EVEN_CELLS.1, guide.range.1 + EVEN_CELLS.1);
    let length = CELLS_A_CYCLE * coordinates.candidate.model.kernel.spans[input];
    let (shortest, longest) = scanned_periods(prior, guide.range);
    let (first, last) = ((length / longest).ceil(), (length / shortest).floor());
    if matches!(kind(1), Some(Kind::Period(_))) || last - first > most as f64 {
        return None;
    }
    let even = (0..=EVEN_CELLS.0).map(|k| from + (to - from) * k as f64 / EVEN_CELLS.0 as f64);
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
