//! The dense solver's means, variances and draws, from a factorised workspace.

use kernels::{Entries, Kernel, Points};
use linalg_core::{Matrix, correlate_noise, subtract_gram};

use super::whitened::Design;
use super::{Dense, SparseRows, Workspace, dot};
use crate::solver::{Conditional, Normals};

/// Targets are taken this many at a time, so that memory does not grow with their number.
const TARGETS_AT_ONCE: usize = 256;

/// What is wanted at one setting.
pub(super) struct Wanted<'a> {
    /// The terms that are meant.
    pub kernel: &'a Kernel,
    pub theta: &'a [f64],
    pub targets: &'a Points,
    /// The step of a central difference, for the derivative.
    pub step: Option<f64>,
    /// A seed and a number of draws, in place of variances.
    pub draws: Option<(u64, usize)>,
}

impl Wanted<'_> {
    /// Each side of the difference with its weight, or the points themselves.
    fn sides(&self, points: &Points) -> Vec<(Points, f64)> {
        match self.step {
            Some(step) => vec![(points.shifted(step), 0.5 / step), (points.shifted(-step), -0.5 / step)],
            None => vec![(points.clone(), 1.0)],
        }
    }

    fn weighted_sum<'p>(
        &self,
        parts: impl Iterator<Item = (Entries<'p>, f64)>,
        out: &mut Matrix,
        scratch: &mut Matrix,
    ) {
        let mut addend = Matrix::default();
        for (k, (entries, weight)) in parts.enumerate() {
            self.kernel.covariance(self.theta, entries, if k == 0 { out } else { &mut addend }, scratch);
            for j in (0..out.columns()).filter(|_| self.step.is_some()) {
                match k {
                    0 => out.column_mut(j).iter_mut().for_each(|entry| *entry *= weight),
                    _ => out
                        .column_mut(j)
                        .iter_mut()
                        .zip(addend.column(j))
                        .for_each(|(sum, entry)| *sum += weight * entry),
                }
            }
        }
    }
}

impl Dense {
    pub(super) fn condition_points(
        &self,
        wanted: &Wanted,
        design: &Design,
        work: &mut Workspace,
    ) -> Option<Conditional> {
        let mut result = Conditional::zeros(work.solved.columns(), wanted.targets.count(), 1);
        let (cross, mut prior) = (&mut work.nodes, Matrix::default());
        let indices: Vec<usize> = (0..wanted.targets.count()).collect();
        for chunk in indices.chunks(if wanted.draws.is_some() { usize::MAX } else { TARGETS_AT_ONCE }) {
            let sides = wanted.sides(&wanted.targets.select(chunk));
            let between =
                sides.iter().map(|(points, weight)| (Entries::Between(&self.sites, points), *weight));
            wanted.weighted_sum(between, cross, &mut work.scratch);
            if let Design::Scaled(scales) = design {
                (0..chunk.len()).for_each(|j| {
                    cross.column_mut(j).iter_mut().zip(scales).for_each(|(k, scale)| *k *= scale)
                });
            }
            self.backend.solve_lower(&work.system, cross)?;
            explain(cross, &work.solved, chunk[0], &mut result);
            let pairs = sides.iter().flat_map(|a| sides.iter().map(move |b| (&a.0, &b.0, a.1 * b.1)));
            let entries = pairs.map(|(a, b, weight)| match (wanted.draws, wanted.step) {
                (Some(_), None) => (Entries::Lower(a), weight),
                (Some(_), Some(_)) => (Entries::Between(a, b), weight),
                (None, _) => (Entries::Paired(a, b), weight),
            });
            wanted.weighted_sum(entries, &mut prior, &mut work.scratch);
            match wanted.draws {
                Some(draws) => result.spread = deviations(&mut prior, cross, draws)?,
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
        wanted: &Wanted,
        design: &SparseRows,
        work: &mut Workspace,
    ) -> Option<Conditional> {
        let (Workspace { system, solved, nodes, scratch: at_nodes }, (field, _)) =
            (work, self.field.as_ref()?);
        let targets = field.weights(wanted.targets, wanted.step.is_some());
        let mut result = Conditional::zeros(solved.columns(), targets.count(), 1);
        if wanted.kernel.terms.len() < self.kernel.terms.len() {
            wanted.kernel.covariance(wanted.theta, Entries::Lower(&self.sites), nodes, at_nodes);
        }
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
        if let Some(draws) = wanted.draws {
            let (drawn, targets) = (deviations(nodes, at_nodes, draws)?, &targets);
            let each = drawn.chunks(field.count());
            result.spread = each
                .flat_map(|draw| (0..targets.count()).map(move |target| targets.dot(target, draw)))
                .collect();
        } else {
            for (target, spread) in result.spread.iter_mut().enumerate() {
                let corners = targets.row(target).iter();
                *spread += corners
                    .map(|&(node, weight)| weight * targets.dot(target, nodes.column(node)))
                    .sum::<f64>();
            }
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

/// Draws with covariance `prior` − `cross`ᵀ`cross`, one after another.
fn deviations(prior: &mut Matrix, cross: &Matrix, (seed, count): (u64, usize)) -> Option<Vec<f64>> {
    // The subtraction's rounding is relative to the prior variance.
    let negligible = (0..prior.rows()).map(|i| prior[(i, i)]).fold(0.0, f64::max) * 4e-15;
    subtract_gram(prior, cross);
    let mut normals = Normals::new(seed);
    let noise: Vec<f64> = (0..count * prior.rows()).map(|_| normals.draw()).collect();
    correlate_noise(prior, negligible, &noise)
}
