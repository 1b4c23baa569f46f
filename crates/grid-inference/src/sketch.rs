//! A quick integral over one peak, from a few dozen evaluations in any number of coordinates.
//!
//! As in INLA (Rue, Martino and Chopin 2009), the peak's Gaussian gets a width of its own on either side of each
//! principal axis, and the nodes are a two-level design around it.

use std::f64::consts::{FRAC_2_PI, TAU};

use ndarray::{Array1, Array2, Axis, concatenate};

use crate::peak::FLATTEST;
use crate::quadrature::sample_count;
use crate::sequence::Sequence;
use crate::{Context, Integrator, LogDensity, Posterior, Weighted, log_sum_exp};

/// Laplace's approximation with a correction for skew. It suits a model that is one of many in an average.
#[derive(Clone, Copy, Debug)]
pub struct Sketch;

/// The widths are measured this many standard deviations out, where a band ends.
const REACH: f64 = 2.0;
/// A width may differ from that of the curvature by this factor.
const MOST_CHANGE: f64 = 2.0;
/// The fewest pairs of nodes, so that a posterior in few coordinates still has some body.
const FEWEST_PAIRS: usize = 4;

/// Rows of ±1 whose columns are orthogonal (Sylvester's Hadamard matrix), and their mirror images.
fn two_level_design(dimension: usize) -> Array2<f64> {
    let pairs = dimension.next_power_of_two().max(FEWEST_PAIRS);
    Array2::from_shape_fn((2 * pairs, dimension), |(row, axis)| {
        if (row & (axis | pairs)).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
    })
}

impl Integrator for Sketch {
    fn name(&self) -> &'static str {
        "laplace"
    }

    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior> {
        let peak = context.peaks.first()?;
        let dimension = peak.at.len();
        let widths = peak.curvature.values.mapv(|value| value.abs().max(FLATTEST).sqrt().recip());
        let axes = (&peak.curvature.vectors * &widths).reversed_axes();
        let probes = concatenate![Axis(0), &axes * REACH, &axes * -REACH] + &peak.at;
        let stretch =
            |drop: f64| (REACH / (2.0 * drop.max(0.0)).sqrt()).clamp(MOST_CHANGE.recip(), MOST_CHANGE);
        let scores = density.evaluate(probes.view());
        let sides: Array1<f64> =
            scores.iter().map(|own| stretch(peak.score.log_density - own.log_density)).collect();
        let (up, down) = sides.view().split_at(Axis(0), dimension);
        // The moments of a split normal.
        let mean = (&up - &down) * FRAC_2_PI.sqrt();
        let sd = ((&up - &down).pow2() * (1.0 - FRAC_2_PI) + &up * &down).sqrt();
        let nodes = (two_level_design(dimension) * &sd + &mean).dot(&axes) + &peak.at;
        let scores = density.evaluate(nodes.view());
        // The nodes are equally likely under the Gaussian. One that falls off a curved ridge counts for less.
        let usual = peak.score.log_density - 0.5 * (mean.dot(&mean) + dimension as f64);
        let weights: Vec<f64> = scores.iter().map(|score| score.log_density.min(usual)).collect();
        let log_volume = (&widths * (&up + &down) * 0.5 * TAU.sqrt()).ln().sum();
        let shift = peak.score.log_density + log_volume - log_sum_exp(weights.iter().copied());
        let log_masses: Vec<f64> = weights.iter().map(|weight| weight + shift).collect();
        let top =
            (0..scores.len()).max_by(|&a, &b| scores[a].log_density.total_cmp(&scores[b].log_density))?;
        let mut posterior =
            Posterior::new(self.name(), nodes, scores, &log_masses, &vec![top; log_masses.len()])?;
        let mut normals = Sequence::normals(sample_count(context.share), dimension);
        let mut weights = vec![1.0; normals.nrows()];
        for ((row, axis), z) in normals.indexed_iter_mut() {
            let side = if *z > 0.0 { up[axis] } else { down[axis] };
            *z *= side;
            weights[row] *= side;
        }
        posterior.samples = Weighted::new(normals.dot(&axes) + &peak.at, weights);
        Some(posterior)
    }
}
