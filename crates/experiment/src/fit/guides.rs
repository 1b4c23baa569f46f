//! Tells integrators where to look, from the priors and the data.

use gp_posterior::Dataset;
use grid_inference::{Guide, Tooth};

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
                let periods = periodogram::promising_periods(
                    data,
                    input,
                    (prior.value(low - 3.0), prior.value(high + 3.0)),
                );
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
