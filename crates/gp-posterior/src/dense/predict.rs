//! The dense solver's means, variances and draws, from a factorised workspace.

use kernels::Entries;
use linalg_core::{Matrix, subtract_gram};

use super::call::{Call, mirror};
use super::whitened::Response;
use super::workspace::Workspace;
use crate::failure::Failure;
use crate::field::Field;
use crate::products::dot;
use crate::solver::{Conditional, Wanted, correlated_draws};
use crate::sparse::SparseRows;

/// Targets are taken this many at a time, so that memory does not grow with their number.
const TARGETS_AT_ONCE: usize = 256;

impl Call<'_> {
    pub fn condition(
        &self,
        setting: usize,
        wanted: &Wanted,
        work: &mut Workspace,
    ) -> Result<Conditional, Failure> {
        let (whitened, multiple) = self.whiten(setting);
        self.factorise(setting, &whitened, multiple, work)?;
        match (&whitened.response, self.batch.design.field) {
            (Response::Sparse(response), Some(field)) => self.condition_field(wanted, field, response, work),
            (response, _) => self.condition_points(wanted, response, work),
        }
    }

    fn condition_points(
        &self,
        wanted: &Wanted,
        response: &Response,
        work: &mut Workspace,
    ) -> Result<Conditional, Failure> {
        let mut result = Conditional::zeros(work.solved.columns(), wanted.targets.count(), 1);
        let cross = &mut work.nodes;
        let mut prior = Matrix::default();
        for chunk in wanted.runs(TARGETS_AT_ONCE) {
            let sides = wanted.sides(&chunk);
            wanted.cross(self.sites, &sides, cross, &mut work.scratch);
            if let Response::Scaled(scales) = response {
                (0..chunk.len()).for_each(|j| {
                    cross.column_mut(j).iter_mut().zip(scales).for_each(|(k, scale)| *k *= scale)
                });
            }
            self.backend.solve_lower(&work.system, cross).ok_or(Failure::NotPositiveDefinite)?;
            explain(cross, &work.solved, chunk[0], &mut result);
            wanted.prior(&sides, &mut prior, &mut work.scratch);
            match wanted.draws {
                Some(draws) => result.spread = deviations(&mut prior, cross, draws)?,
                None => chunk
                    .iter()
                    .zip(prior.column(0))
                    .for_each(|(&target, prior)| result.spread[target] += prior),
            }
        }
        Ok(result)
    }

    fn condition_field(
        &self,
        wanted: &Wanted,
        field: &Field,
        response: &SparseRows,
        work: &mut Workspace,
    ) -> Result<Conditional, Failure> {
        let Workspace { system, solved, nodes, scratch: at_nodes } = work;
        let targets = field.weights(wanted.targets, wanted.step.is_some());
        let mut result = Conditional::zeros(solved.columns(), targets.count(), 1);
        if wanted.kernel.terms.len() < self.kernel.terms.len() {
            wanted.kernel.covariance(wanted.theta, Entries::Lower(self.sites), nodes, at_nodes);
        }
        mirror(nodes, usize::MAX);
        response.times(nodes, false, at_nodes);
        self.backend.solve_lower(system, at_nodes).ok_or(Failure::NotPositiveDefinite)?;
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
            let drawn = deviations(nodes, at_nodes, draws)?;
            let targets = &targets;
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
        Ok(result)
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
fn deviations(prior: &mut Matrix, cross: &Matrix, draws: (u64, usize)) -> Result<Vec<f64>, Failure> {
    correlated_draws(prior, |prior| subtract_gram(prior, cross), draws)
}
