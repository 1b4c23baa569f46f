//! Sums over all sets, and the knots' posterior that follows from them.

use kernels::Entries;
use linalg_core::{Block, LANES, Matrix};
use ndarray::Array2;

use super::Call;
use super::bundle::jittered;
use super::plan::{ABSENT, Shape};
use crate::failure::Failure;
use crate::normals::Normals;
use crate::packed;
use crate::products::{dot, symmetric_product};

/// With knots u, the whitened data are z + Au for each column z.
pub(super) struct Sums {
    /// The log determinant and the packed zᵀz.
    forms: Vec<f64>,
    /// The lower triangle of AᵀA.
    precision: Matrix,
    /// Aᵀz.
    pull: Matrix,
}

/// The knots, given the data.
pub(super) struct Knots {
    /// Their mean, with a row for each of the observations' columns.
    pub means: Array2<f64>,
    /// The lower triangle of their covariance.
    covariance: Matrix,
    /// The Cholesky factor of its inverse.
    factor: Matrix,
}

fn log_determinant(factor: &Matrix) -> f64 {
    (0..factor.rows()).map(|k| 2.0 * factor[(k, k)].ln()).sum()
}

impl Sums {
    pub fn new(knots: usize, columns: usize) -> Self {
        let forms = vec![0.0; 1 + packed::length(columns)];
        Self { forms, precision: Matrix::zeros(knots, knots), pull: Matrix::zeros(knots, columns) }
    }

    /// Adds a bundle's log determinant and its packed Gram matrix of the columns and then the sets' knots.
    pub fn add(&mut self, shape: Shape, indices: &[u32], blocks: &[Block]) {
        let own = self.forms.len();
        let columns = self.pull.columns();
        self.forms.iter_mut().zip(blocks).for_each(|(sum, block)| *sum += block.0.iter().sum::<f64>());
        for (lane, set) in (0..LANES).zip(indices.chunks(shape.size())).filter(|_| blocks.len() > own) {
            for (a, &first) in set[..shape.knots].iter().enumerate().filter(|(_, knot)| **knot != ABSENT) {
                let row = &blocks[1 + packed::at(columns + a, 0)..];
                let first = first as usize;
                (0..columns).for_each(|c| self.pull[(first, c)] += row[c].0[lane]);
                for (&second, block) in set[..=a].iter().zip(&row[columns..]) {
                    self.precision[(first.max(second as usize), first.min(second as usize))] += block.0[lane];
                }
            }
        }
    }

    /// Adds the knots' prior precision to theirs and factorises it. Returns the log determinant that they add.
    fn factorise(&mut self, solver: &Call, setting: usize) -> Result<f64, Failure> {
        let theta = solver.batch.theta(setting);
        let mut prior = Matrix::default();
        let mut inverse = Matrix::default();
        solver.kernel.covariance(theta, Entries::Lower(solver.knots), &mut prior, &mut inverse);
        (0..prior.rows()).for_each(|k| prior[(k, k)] = jittered(prior[(k, k)]));
        solver.backend.cholesky(&mut prior).ok_or_else(|| solver.batch.bad_pivot(setting))?;
        solver.backend.invert(&prior, &mut inverse).ok_or_else(|| solver.batch.bad_pivot(setting))?;
        for j in 0..prior.rows() {
            self.precision.column_mut(j)[j..]
                .iter_mut()
                .zip(&inverse.column(j)[j..])
                .for_each(|(sum, entry)| *sum += entry);
        }
        solver.backend.cholesky(&mut self.precision).ok_or_else(|| solver.batch.bad_pivot(setting))?;
        Ok(log_determinant(&prior) + log_determinant(&self.precision))
    }

    /// The forms with the knots integrated out.
    pub fn forms(mut self, solver: &Call, setting: usize) -> Result<Vec<f64>, Failure> {
        if solver.knots.count() > 0 {
            self.forms[0] += self.factorise(solver, setting)?;
            solver
                .backend
                .solve_lower(&self.precision, &mut self.pull)
                .ok_or_else(|| solver.batch.bad_pivot(setting))?;
            for (entry, (a, b)) in self.forms[1..].iter_mut().zip(packed::entries(self.pull.columns())) {
                *entry -= dot(self.pull.column(a), self.pull.column(b));
            }
        }
        Ok(self.forms)
    }

    pub fn knots(mut self, solver: &Call, setting: usize) -> Result<Knots, Failure> {
        let mut covariance = Matrix::default();
        if solver.knots.count() > 0 {
            self.factorise(solver, setting)?;
            solver
                .backend
                .invert(&self.precision, &mut covariance)
                .ok_or_else(|| solver.batch.bad_pivot(setting))?;
        }
        let means = -symmetric_product(&covariance, self.pull.to_array().view());
        Ok(Knots { means, covariance, factor: self.precision })
    }
}

impl Knots {
    /// The variance of a weighted sum of some knots.
    pub fn variance(&self, knots: &[u32], weights: &[f64]) -> f64 {
        let row = |(a, (&first, weight)): (usize, (&u32, &f64))| {
            let term = |(&second, other): (&u32, &f64)| {
                other * self.covariance[(first.max(second) as usize, first.min(second) as usize)]
            };
            let before: f64 = knots[..a].iter().zip(weights).map(term).sum();
            weight * (2.0 * before + term((&first, weight)))
        };
        knots.iter().zip(weights).enumerate().filter(|(_, (knot, _))| **knot != ABSENT).map(row).sum()
    }

    /// Draws of their deviation from the mean, a row each.
    pub fn deviations(&self, count: usize, normals: &mut Normals) -> Array2<f64> {
        let mut forces = Array2::zeros((self.factor.rows(), count));
        for mut force in forces.columns_mut() {
            for j in 0..force.len() {
                force
                    .slice_mut(ndarray::s![j..])
                    .scaled_add(normals.draw(), &ndarray::aview1(&self.factor.column(j)[j..]));
            }
        }
        symmetric_product(&self.covariance, forces.view())
    }
}
