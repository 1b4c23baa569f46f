//! The dense solver: any kernel and any number of inputs, in cubic time. It also serves fields.

mod error_table;
mod inverse;
mod predict;
mod reduction;
mod sparse;
mod whitened;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kernels::{Entries, Kernel, Points};
use linalg_core::{Backend, LogProduct, Matrix};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::observations::Observations;
use crate::solver::{self, Conditional, Gradient, Request, Sensitivity, Solver, Spread};
use crate::{Field, Model, packed};
pub(crate) use inverse::symmetric_product;
use predict::Wanted;
use reduction::Reduction;
pub use sparse::SparseRows;
use whitened::{Design, Interpolation, Whitened};

/// The most observations for the dense solver. One matrix then takes 3.2 GB.
pub const MAX_DENSE_ROWS: usize = 20_000;
/// The most points at which the dense solver draws functions, since their covariance is dense too.
pub const MAX_DENSE_DRAW_POINTS: usize = 5_000;
/// Fewer settings run at once where their matrices would together take more bytes than this.
const MEMORY: usize = 4 << 30;
/// A reduction costs about as much as this many Cholesky factorisations.
const REDUCTION_COST: usize = 7;
/// The most entries in each cache. Beyond it, new results are used and dropped.
const CACHED: usize = 4096;

pub(crate) struct Dense {
    kernel: Kernel,
    backend: &'static dyn Backend,
    data: Arc<Observations>,
    /// Where the kernel is evaluated: the data, or the field's nodes.
    sites: Points,
    field: Option<(Field, Interpolation)>,
    whitened: Mutex<FxHashMap<u64, Arc<Whitened>>>,
    reductions: Mutex<FxHashMap<Vec<u64>, Arc<Reduction>>>,
    idle: Mutex<Vec<Workspace>>,
}

#[derive(Default)]
struct Workspace {
    /// The whitened covariance, and then its factor.
    system: Matrix,
    /// The observations' columns, solved with the factor.
    solved: Matrix,
    /// A field's covariance among its nodes. Other models use it as scratch.
    nodes: Matrix,
    scratch: Matrix,
}

/// A panic elsewhere cannot leave these caches half-written.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    ndarray::aview1(a).dot(&ndarray::aview1(b))
}

/// Copies the lower triangle to as many diagonals above it.
fn mirror(matrix: &mut Matrix, diagonals: usize) {
    for j in 0..matrix.columns() {
        (j.saturating_sub(diagonals)..j).for_each(|i| matrix[(i, j)] = matrix[(j, i)]);
    }
}

/// Roughly the nanoseconds that the dense solver takes for one likelihood of this many rows.
pub fn dense_cost(rows: usize) -> f64 {
    let rows = rows as f64;
    300.0 + rows * (30.0 + rows * (0.8 + 0.005 * rows))
}

impl Dense {
    pub fn new(model: &Model, data: Arc<Observations>) -> Self {
        let sites = model.field.as_ref().map_or_else(|| data.x().clone(), Field::nodes);
        let interpolation =
            |field: &Field| Interpolation::new(&data, field.weights(data.x(), false), field.count());
        let field = model.field.as_ref().map(|field| (field.clone(), interpolation(field)));
        let (whitened, reductions, idle) = Default::default();
        Self {
            kernel: model.kernel.clone(),
            backend: model.backend,
            data,
            sites,
            field,
            whitened,
            reductions,
            idle,
        }
    }

    /// Runs `job` for each index, on as many threads as there is memory for matrices of `size` rows.
    fn each<T: Send>(
        &self,
        count: usize,
        size: usize,
        job: impl Fn(usize, &mut Workspace) -> T + Sync,
    ) -> Vec<T> {
        let matrices = if self.field.is_some() || self.kernel.terms.len() > 1 { 3 } else { 1 };
        let at_once = (MEMORY / (8 * matrices * size * size)).max(1);
        let per_task = solver::jobs_per_task(self.cost()).max(count.div_ceil(at_once));
        let run = |index| {
            let mut workspace = lock(&self.idle).pop().unwrap_or_default();
            let result = job(index, &mut workspace);
            lock(&self.idle).push(workspace);
            result
        };
        let results = (0..count).into_par_iter().with_min_len(per_task).map(run).collect();
        // Other models have their own solvers, and large buffers kept by each would add up.
        if size > 2000 {
            lock(&self.idle).clear();
        }
        results
    }

    fn whiten(&self, noise: f64) -> (Arc<Whitened>, f64) {
        let split = self.data.split(noise);
        let known = lock(&self.whitened).get(&split.key()).cloned();
        let whitened = known.unwrap_or_else(|| {
            let whitened =
                Arc::new(Whitened::new(&self.data, split.shape, self.field.as_ref().map(|field| &field.1)));
            let mut cache = lock(&self.whitened);
            if cache.len() * self.sites.count() < 100 * CACHED {
                cache.insert(split.key(), whitened.clone());
            }
            whitened
        });
        (whitened, split.multiple)
    }

    /// Fills the lower triangle of the whitened observations' covariance, without noise, and their columns.
    fn assemble(&self, theta: &[f64], whitened: &Whitened, work: &mut Workspace) {
        let Workspace { system, solved, nodes, scratch } = work;
        solved.copy_from(&whitened.columns);
        if let Design::Sparse(rows) = &whitened.design {
            self.kernel.covariance(theta, Entries::Lower(&self.sites), nodes, scratch);
            mirror(nodes, rows.width());
            rows.combine_columns(0..rows.count(), nodes, true, scratch);
            return rows.times(scratch, true, system);
        }
        self.kernel.covariance(theta, Entries::Lower(&self.sites), system, scratch);
        if let Design::Scaled(scales) = &whitened.design {
            for (j, right) in scales.iter().enumerate() {
                system.column_mut(j)[j..]
                    .iter_mut()
                    .zip(&scales[j..])
                    .for_each(|(entry, left)| *entry *= left * right);
            }
        }
    }

    fn factorise(&self, theta: &[f64], whitened: &Whitened, noise: f64, work: &mut Workspace) -> Option<()> {
        self.assemble(theta, whitened, work);
        (0..work.system.rows()).for_each(|i| work.system[(i, i)] += noise);
        self.backend.cholesky(&mut work.system)?;
        self.backend.solve_lower(&work.system, &mut work.solved)
    }

    fn evaluate_directly(
        &self,
        theta: &[f64],
        whitened: &Whitened,
        noise: f64,
        work: &mut Workspace,
        out: &mut [f64],
    ) {
        if self.factorise(theta, whitened, noise, work).is_none() {
            return out.fill(f64::NAN);
        }
        let mut determinant = LogProduct::new(0.0);
        (0..work.system.rows()).for_each(|i| determinant.include(work.system[(i, i)]));
        out[0] = 2.0 * determinant.ln();
        for (entry, (a, b)) in out[1..].iter_mut().zip(packed::entries(work.solved.columns())) {
            *entry = dot(work.solved.column(a), work.solved.column(b));
        }
    }

    fn reduce(
        &self,
        setting: ndarray::ArrayView1<f64>,
        amplitude: usize,
        work: &mut Workspace,
    ) -> Option<Arc<Reduction>> {
        let (theta, noise) = solver::parts(setting);
        let mut theta = theta.to_vec();
        theta[amplitude] = 1.0;
        self.assemble(&theta, &self.whiten(noise).0, work);
        let form = self.backend.tridiagonalize(&mut work.system, &mut work.solved)?;
        Some(Arc::new(Reduction::new(form, work.solved.clone())))
    }

    /// The reduction for each setting, where one is known or enough settings share it to repay the work.
    fn reductions(&self, settings: ArrayView2<f64>, amplitude: usize) -> Vec<Option<Arc<Reduction>>> {
        let groups = solver::group_by(settings.nrows(), |row| {
            let (theta, noise) = solver::parts(settings.row(row));
            let mut key: Vec<u64> = theta.iter().map(|value| value.to_bits()).collect();
            key[amplitude] = self.data.split(noise).key();
            key
        });
        let known: Vec<Option<Arc<Reduction>>> = {
            let cache = lock(&self.reductions);
            groups.iter().map(|(key, _)| cache.get(key).cloned()).collect()
        };
        let is_wanted = |&k: &usize| known[k].is_none() && groups[k].1.len() >= REDUCTION_COST;
        let wanted: Vec<usize> = (0..groups.len()).filter(is_wanted).collect();
        let made = self.each(wanted.len(), self.sites.count(), |k, work| {
            self.reduce(settings.row(groups[wanted[k]].1[0]), amplitude, work)
        });
        let mut reductions = vec![None; settings.nrows()];
        for (k, reduction) in known.iter().enumerate().chain(wanted.iter().copied().zip(&made)) {
            groups[k].1.iter().for_each(|&row| reductions[row].clone_from(reduction));
        }
        let mut cache = lock(&self.reductions);
        if cache.len() > CACHED {
            cache.clear();
        }
        cache.extend(
            wanted.iter().zip(made).filter_map(|(&k, reduction)| Some((groups[k].0.clone(), reduction?))),
        );
        reductions
    }
}

impl Solver for Dense {
    fn name(&self) -> &'static str {
        if self.sites.count() < self.data.count() { "basis" } else { "dense" }
    }

    fn cost(&self) -> f64 {
        /// The nanoseconds of an exponential in lanes, for each entry of a matrix of which half is computed.
        const ENTRY: f64 = 0.4;
        let slow: f64 = self.kernel.factors().map(|factor| factor.kind.cost - 1.0).sum();
        dense_cost(self.sites.count()) + ENTRY * slow * (self.sites.count() as f64).powi(2)
    }

    fn evaluate(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let (count, length) = (settings.nrows(), self.data.evaluation_length());
        let amplitudes = self.kernel.amplitudes();
        let reductions = if let [amplitude] = amplitudes[..] {
            self.reductions(settings, amplitude)
        } else {
            vec![None; count]
        };
        let mut out = Array2::zeros((count, length));
        let (mut direct, mut solved) = (Vec::new(), Vec::new());
        for (row, (reduction, mut evaluation)) in reductions.iter().zip(out.rows_mut()).enumerate() {
            let (theta, noise) = solver::parts(settings.row(row));
            let (variance, multiple) = (theta[amplitudes[0]].powi(2), self.data.split(noise).multiple);
            match (reduction, evaluation.as_slice_mut()) {
                (Some(reduction), Some(evaluation)) if reduction.is_accurate(variance, multiple) => {
                    reduction.evaluate(variance, multiple, &mut solved, evaluation);
                    self.whiten(noise).0.complete(multiple, evaluation);
                }
                _ => direct.push(row),
            }
        }
        let evaluations = self.each(direct.len(), self.sites.count(), |k, work| {
            let (theta, noise) = solver::parts(settings.row(direct[k]));
            let ((whitened, multiple), mut evaluation) = (self.whiten(noise), vec![0.0; length]);
            self.evaluate_directly(theta, &whitened, multiple, work, &mut evaluation);
            whitened.complete(multiple, &mut evaluation);
            evaluation
        });
        direct
            .iter()
            .zip(evaluations)
            .for_each(|(&row, evaluation)| out.row_mut(row).assign(&ndarray::aview1(&evaluation)));
        out
    }

    fn gradients(
        &self,
        settings: ArrayView2<f64>,
        wanted: &[usize],
        sensitivity: Sensitivity,
    ) -> Option<Vec<Option<Gradient>>> {
        let gradient =
            |row, work: &mut Workspace| self.gradient(settings.row(row), wanted, sensitivity, work);
        self.field.is_none().then(|| self.each(settings.nrows(), 2 * self.sites.count(), gradient))
    }

    fn condition(
        &self,
        settings: ArrayView2<f64>,
        Request { targets, part, spread }: Request,
    ) -> Vec<Option<Conditional>> {
        let kernel = &part.terms.map_or_else(|| self.kernel.clone(), |marked| self.kernel.only(marked));
        let joint = matches!(spread, Spread::Draws(..)) && self.field.is_none();
        let size = self.sites.count() + if joint { targets.count() } else { 0 };
        self.each(settings.nrows(), size, |row, work| {
            let (theta, noise) = solver::parts(settings.row(row));
            let (whitened, multiple) = self.whiten(noise);
            self.factorise(theta, &whitened, multiple, work)?;
            let draws = if let Spread::Draws(seeds, each) = spread { Some((seeds[row], each)) } else { None };
            let wanted = Wanted { kernel, theta, targets, step: part.steps.map(|steps| steps[row]), draws };
            match &whitened.design {
                Design::Sparse(design) => self.condition_field(&wanted, design, work),
                design => self.condition_points(&wanted, design, work),
            }
        })
    }

    fn inverse(&self, settings: ArrayView2<f64>) -> Option<Vec<Option<Conditional>>> {
        let inverse = |row, work: &mut Workspace| self.inverse_at(settings.row(row), work);
        self.field.is_none().then(|| self.each(settings.nrows(), 2 * self.sites.count(), inverse))
    }

    fn draw_limit(&self) -> usize {
        if self.field.is_some() { usize::MAX } else { MAX_DENSE_DRAW_POINTS }
    }
}
