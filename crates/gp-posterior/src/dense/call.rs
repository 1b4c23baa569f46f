//! The dense solver with one batch: its whitened covariances and their factors.

use std::sync::{Arc, Mutex};

use kernels::{Entries, Kernel, Points};
use linalg_core::{Backend, LogProduct, Matrix};
use rustc_hash::FxHashMap;

use super::DenseSolver;
use super::error_table::ErrorTable;
use super::reduction::Reduction;
use super::whitened::{Response, Whitened};
use super::workspace::{Workspace, lock};
use crate::failure::Failure;
use crate::observations::{Observations, ShapeKey};
use crate::packed;
use crate::products::dot;
use crate::solver::Batch;

/// The most rows in all cached whitenings together. Beyond it, new ones are used and dropped.
const WHITENED_ROWS: usize = 409_600;

/// The bits of all hyperparameters but the amplitude, and the noise's shape.
pub(super) type ReductionKey = (Vec<u64>, ShapeKey);

/// The work that holds for one set of values and known variances.
pub(super) struct Memo {
    table: Option<ErrorTable>,
    whitened: Mutex<FxHashMap<ShapeKey, Arc<Whitened>>>,
    pub reductions: Mutex<FxHashMap<ReductionKey, Arc<Reduction>>>,
}

pub(super) struct Call<'a> {
    pub solver: &'a DenseSolver,
    pub batch: Batch<'a>,
    pub kernel: &'a Kernel,
    pub backend: &'static dyn Backend,
    pub data: &'a Observations,
    /// Where the kernel is evaluated: the data, or the field's nodes.
    pub sites: &'a Points,
    pub memo: Arc<Memo>,
}

/// Copies the lower triangle to as many diagonals above it.
pub(super) fn mirror(matrix: &mut Matrix, diagonals: usize) {
    for j in 0..matrix.columns() {
        (j.saturating_sub(diagonals)..j).for_each(|i| matrix[(i, j)] = matrix[(j, i)]);
    }
}

impl<'a> Call<'a> {
    pub fn new(solver: &'a DenseSolver, batch: Batch<'a>) -> Self {
        let data = batch.data;
        let memo = data.memo(|| Memo {
            table: solver.field.as_ref().and_then(|(_, interpolation)| interpolation.table(data)),
            whitened: Mutex::default(),
            reductions: Mutex::default(),
        });
        let sites = solver.field.as_ref().map_or(data.x(), |(nodes, _)| nodes);
        Self { solver, batch, kernel: batch.design.kernel, backend: batch.design.backend, data, sites, memo }
    }

    /// The observations whitened by the shape of a setting's noise, and the variance that they then all have.
    pub fn whiten(&self, row: usize) -> (Arc<Whitened>, f64) {
        let split = self.data.split(self.batch.extras(row));
        let key = split.shape.key();
        let known = lock(&self.memo.whitened).get(&key).cloned();
        let whitened = known.unwrap_or_else(|| {
            let field = self.solver.field.as_ref().map(|(_, interpolation)| interpolation);
            let whitened = Arc::new(Whitened::new(self.data, split.shape, field, self.memo.table.as_ref()));
            let mut cache = lock(&self.memo.whitened);
            if cache.len() * self.sites.count() < WHITENED_ROWS {
                cache.insert(key, whitened.clone());
            }
            whitened
        });
        (whitened, split.multiple)
    }

    /// Fills the lower triangle of the whitened observations' covariance, without noise, and their columns.
    pub fn assemble(&self, theta: &[f64], whitened: &Whitened, work: &mut Workspace) {
        let Workspace { system, solved, nodes, scratch } = work;
        solved.copy_from(&whitened.columns);
        if let Response::Sparse(rows) = &whitened.response {
            self.kernel.covariance(theta, Entries::Lower(self.sites), nodes, scratch);
            mirror(nodes, rows.width());
            rows.combine_columns(0..rows.count(), nodes, true, scratch);
            return rows.times(scratch, true, system);
        }
        self.kernel.covariance(theta, Entries::Lower(self.sites), system, scratch);
        if let Response::Scaled(scales) = &whitened.response {
            for (j, right) in scales.iter().enumerate() {
                system.column_mut(j)[j..]
                    .iter_mut()
                    .zip(&scales[j..])
                    .for_each(|(entry, left)| *entry *= left * right);
            }
        }
    }

    pub fn factorise(
        &self,
        row: usize,
        whitened: &Whitened,
        noise: f64,
        work: &mut Workspace,
    ) -> Result<(), Failure> {
        self.assemble(self.batch.theta(row), whitened, work);
        (0..work.system.rows()).for_each(|i| work.system[(i, i)] += noise);
        self.backend.cholesky(&mut work.system).ok_or_else(|| self.batch.bad_pivot(row))?;
        self.backend.solve_lower(&work.system, &mut work.solved).ok_or(Failure::NotPositiveDefinite)
    }

    /// A setting's forms from a factorisation of its own, which is left in the workspace.
    pub fn forms(
        &self,
        row: usize,
        whitened: &Whitened,
        noise: f64,
        work: &mut Workspace,
    ) -> Result<Vec<f64>, Failure> {
        self.factorise(row, whitened, noise, work)?;
        let mut determinant = LogProduct::new(0.0);
        (0..work.system.rows()).for_each(|i| determinant.include(work.system[(i, i)]));
        let mut forms = Vec::with_capacity(self.data.forms_length());
        forms.push(2.0 * determinant.ln());
        let entries = packed::entries(work.solved.columns());
        forms.extend(entries.map(|(a, b)| dot(work.solved.column(a), work.solved.column(b))));
        whitened.complete(noise, &mut forms);
        Ok(forms)
    }
}
