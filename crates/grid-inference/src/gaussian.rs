//! A central composite design in place of a lattice, where the posterior proves to be Gaussian.

use std::f64::consts::TAU;

use ndarray::{Array2, Axis};

use crate::quadrature::sample_count;
use crate::sequence::Sequence;
use crate::{LogDensity, Peak, Posterior, Weighted};

/// The most that the log density may miss the Gaussian by at the design's points, which lie beyond two
/// standard deviations. Skew this large moves a 97.5% quantile by about 0.1 standard deviations.
const MISFIT: f64 = 0.25;
/// No direction is taken to be wider than a density's features are.
const WIDEST: f64 = 1.0;

/// The posterior on the centre, the axes and the corners. `None` unless all of them lie on the Gaussian.
pub(crate) fn integrate(
    method: &'static str,
    density: &dyn LogDensity,
    peak: &Peak,
    share: f64,
) -> Option<Posterior> {
    let dimension = peak.at.len();
    let size = dimension as f64;
    let corners = 1 << dimension;
    let radius = (size + 2.0).sqrt();
    let design = Array2::from_shape_fn((1 + 2 * dimension + corners, dimension), |(row, axis)| match row {
        0 => 0.0,
        _ if row <= 2 * dimension => {
            f64::from((row - 1) / 2 == axis) * if row % 2 == 0 { radius } else { -radius }
        }
        _ => radius / size.sqrt() * if (row - 1 - 2 * dimension) >> axis & 1 == 1 { 1.0 } else { -1.0 },
    });
    let root = peak.root(WIDEST);
    let points = design.dot(&root.t()) + &peak.at + &peak.last_step;
    let scores = density.evaluate(points.view());
    let drops = (&design * &design).sum_axis(Axis(1)) * 0.5;
    let levels: Vec<f64> = scores.iter().zip(&drops).map(|(score, drop)| score.log_density + drop).collect();
    if !levels.iter().all(|level| (level - levels[0]).abs() < MISFIT) {
        return None;
    }
    // These weights give a standard normal's variance exactly.
    let weight = |row: usize| if row == 0 { 2.0 } else { size / (levels.len() - 1) as f64 } / (size + 2.0);
    let log_volume = root.diag().iter().map(|width| (width * TAU.sqrt()).ln()).sum::<f64>();
    let log_masses: Vec<f64> =
        levels.iter().enumerate().map(|(row, level)| level + weight(row).ln() + log_volume).collect();
    let mut posterior = Posterior::new(method, points, scores, &log_masses, &vec![0; levels.len()])?;
    let (mean, covariance) = posterior.nodes.moments();
    let count = sample_count(share);
    let normals = Sequence::normals(count, dimension);
    let samples = normals.dot(&linalg_core::lower_root(covariance.view())?.t()) + &mean;
    posterior.samples = Weighted::new(samples, vec![1.0; count]);
    Some(posterior)
}
