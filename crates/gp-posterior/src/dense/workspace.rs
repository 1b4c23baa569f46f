//! Matrices that keep their memory from one setting to the next.

use std::sync::{Mutex, MutexGuard, PoisonError};

use linalg_core::Matrix;
use rayon::prelude::*;

#[derive(Default)]
pub(super) struct Workspace {
    /// The whitened covariance, and then its factor.
    pub system: Matrix,
    /// The observations' columns, solved with the factor.
    pub solved: Matrix,
    /// A field's covariance among its nodes. Other models use it as scratch.
    pub nodes: Matrix,
    pub scratch: Matrix,
}

/// A panic elsewhere cannot leave a pool or a cache half-written.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The workspaces that are idle.
#[derive(Default)]
pub(super) struct Pool(Mutex<Vec<Workspace>>);

impl Pool {
    /// Runs `job` for each index, in parallel tasks of at least `per_task`.
    pub fn each<T: Send>(
        &self,
        count: usize,
        per_task: usize,
        job: impl Fn(usize, &mut Workspace) -> T + Sync,
    ) -> Vec<T> {
        let run = |index| {
            let mut workspace = lock(&self.0).pop().unwrap_or_default();
            let result = job(index, &mut workspace);
            lock(&self.0).push(workspace);
            result
        };
        (0..count).into_par_iter().with_min_len(per_task).map(run).collect()
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}
