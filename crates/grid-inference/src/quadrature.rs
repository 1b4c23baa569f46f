//! The posterior that lattices give. Both kinds of grid end here.

use ndarray::{Array2, Axis, concatenate};

use crate::lattice::Lattice;
use crate::sequence::Sequence;
use crate::{Posterior, Weighted, basins};

/// Enough samples to place a quantile within about 0.02 standard deviations.
const SAMPLES: f64 = 6000.0;
/// Even a model with next to no probability has quantiles to report.
const FEWEST_SAMPLES: usize = 200;

pub(crate) fn sample_count(share: f64) -> usize {
    (SAMPLES * share.sqrt()) as usize + FEWEST_SAMPLES
}

/// The posterior on lattices that cover separate regions.
pub(crate) fn posterior(method: &'static str, lattices: &[Lattice], share: f64) -> Option<Posterior> {
    let points: Vec<_> = lattices.iter().map(|lattice| lattice.points.view()).collect();
    let scores = lattices.iter().flat_map(|lattice| lattice.scores.iter().copied()).collect();
    let log_masses: Vec<f64> = lattices.iter().flat_map(Lattice::log_masses).collect();
    let mut top_of = Vec::new();
    for lattice in lattices {
        let first = top_of.len();
        top_of.extend(basins::tops(lattice).into_iter().map(|top| first + top));
    }
    let mut posterior =
        Posterior::new(method, concatenate(Axis(0), &points).ok()?, scores, &log_masses, &top_of)?;
    posterior.samples = samples(lattices, &posterior.nodes, sample_count(share));
    Some(posterior)
}

/// Spreads samples over the cells, so that quantiles do not snap to nodes. The tails get more than their share.
fn samples(lattices: &[Lattice], nodes: &Weighted, count: usize) -> Weighted {
    let dimension = nodes.points.ncols();
    let sequence = Sequence::new(dimension);
    let mut points = Vec::with_capacity(count * dimension);
    let mut weights = Vec::with_capacity(count);
    let cells =
        lattices.iter().flat_map(|lattice| (0..lattice.scores.len()).map(move |node| (lattice, node)));
    let mut due = 0.5;
    let total: f64 = nodes.weights.iter().map(|weight| weight.sqrt()).sum();
    for ((lattice, node), weight) in cells.zip(&nodes.weights) {
        let expected = weight.sqrt() / total * count as f64;
        due += expected;
        let each = weight / if expected > 1.0 { due.floor() } else { expected };
        while due >= 1.0 {
            due -= 1.0;
            let index = weights.len();
            points.extend(lattice.points.row(node));
            weights.push(
                each * lattice.jitter(
                    node,
                    |axis| sequence.at(index, axis),
                    &mut points[index * dimension..],
                ),
            );
        }
    }
    Weighted::new(Array2::from_shape_vec((weights.len(), dimension), points).expect("a row each"), weights)
}
