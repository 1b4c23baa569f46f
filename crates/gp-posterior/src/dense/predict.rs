//! The dense solver's means, variances and draws, from a factorised workspace.

use kernels::{Entries, Points};
use linalg_core::{Matrix, correlate_noise, subtract_gram};

use super::whitened::Design;
use super::{Dense, SparseRows, Workspace, dot};
use crate::solver::{Conditional, Normals};

/// Targets are taken this many at a time, so that memory does not grow with their number.
const TARGETS_AT_ONCE: usize = 256;

impl Dense {
    pub(super) fn condition_points(
        &self,
        theta: &[f64],
        design: &Design,
        targets: &Points,
        seed: Option<u64>,
        work: &mut Workspace,
    ) -> Option<Conditional> {
        let mut result = Conditional::zeros(work.solved.columns(), targets.count());
        let (cross, mut prior) = (&mut work.nodes, Matrix::default());
        let indices: Vec<usize> = (0..targets.count()).collect();
        for chunk in indices.chunks(if seed.is_some() { usize::MAX } else { TARGETS_AT_ONCE }) {
            let points = targets.select(chunk);
            self.kernel.covariance(theta, Entries::Between(&self.sites, &points), cross, &mut work.scratch);
            if let Design::Scaled(scales) = design {
                (0..chunk.len()).for_each(|j| {
                    cross.column_mut(j).iter_mut().zip(scales).for_each(|(k, scale)| *k *= scale)
                });
            }
            self.backend.solve_lower(&work.system, cross)?;
            explain(cross, &work.solved, chunk[0], &mut result);
            let entries =
                if seed.is_some() { Entries::Lower(&points) } else { Entries::Paired(&points, &points) };
            self.kernel.covariance(theta, entries, &mut prior, &mut work.scratch);
            match seed {
                Some(seed) => result.spread = deviation(&mut prior, cross, seed)?,
                None => chunk
                    .iter()
                    .zip(prior.column(0))
                    .for_each(|(&target, prior)| result.spread[target] += prior),
            }
        }
        Some(result)
    }

    pub(super) fn condition_field(
        &self,
        design: &SparseRows,
        targets: &SparseRows,
        seed: Option<u64>,
        work: &mut Workspace,
    ) -> Option<Conditional> {
        let Workspace { system, solved, nodes, scratch: at_nodes } = work;
        let mut result = Conditional::zeros(solved.columns(), targets.count());
        super::mirror(nodes, usize::MAX);
        design.times(nodes, false, at_nodes);
        self.backend.solve_lower(system, at_nodes)?;
        let cross = system;
        for first in (0..targets.count()).step_by(TARGETS_AT_ONCE) {
            targets.combine_columns(
                first..targets.count().min(first + TARGETS_AT_ONCE),
                at_nodes,
                false,
                cross,
            );
            explain(cross, solved, first, &mut result);
        }
        let drawn = match seed {
            Some(seed) => Some(deviation(nodes, at_nodes, seed)?),
            None => None,
        };
        for (target, spread) in result.spread.iter_mut().enumerate() {
            let prior = || {
                targets
                    .row(target)
                    .iter()
                    .map(|&(node, weight)| weight * targets.dot(target, nodes.column(node)))
            };
            *spread = drawn
                .as_ref()
                .map_or_else(|| *spread + prior().sum::<f64>(), |drawn| targets.dot(target, drawn));
        }
        Some(result)
    }
}

/// From L⁻¹K\* for the targets from `first` on, writes their means and minus the variance that the data explain.
fn explain(cross: &Matrix, solved: &Matrix, first: usize, result: &mut Conditional) {
    for j in 0..cross.columns() {
        (0..solved.columns())
            .for_each(|c| result.means[(c, first + j)] = dot(cross.column(j), solved.column(c)));
        result.spread[first + j] = -dot(cross.column(j), cross.column(j));
    }
}

/// A draw with covariance `prior` − `cross`ᵀ`cross`.
fn deviation(prior: &mut Matrix, cross: &Matrix, seed: u64) -> Option<Vec<f64>> {
    // The subtraction's rounding is relative to the prior variance.
    let negligible = (0..prior.rows()).map(|i| prior[(i, i)]).fold(0.0, f64::max) * 4e-15;
    subtract_gram(prior, cross);
    let mut normals = Normals::new(seed);
    let noise: Vec<f64> = (0..prior.rows()).map(|_| normals.draw()).collect();
    correlate_noise(prior, negligible, &noise)
}
