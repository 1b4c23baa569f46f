//! A batch's forms, through a shared reduction where enough settings differ only in amplitude and noise.

use std::sync::Arc;

use super::call::{Call, ReductionKey};
use super::reduction::Reduction;
use super::workspace::{Workspace, lock};
use crate::schedule::group_by;
use crate::solver::QuadraticForms;

/// A reduction costs about as much as this many Cholesky factorisations.
const REDUCTION_COST: usize = 7;
/// The cache of reductions starts afresh beyond this many, to bound its memory.
const MOST_REDUCTIONS: usize = 4096;

impl Call<'_> {
    pub fn evaluate(&self) -> QuadraticForms {
        let batch = self.batch;
        let amplitudes = self.kernel.amplitudes();
        let reductions = if let [amplitude] = amplitudes[..] {
            self.reductions(amplitude)
        } else {
            vec![None; batch.count()]
        };
        let mut out = QuadraticForms::zeros(batch);
        let mut forms = vec![0.0; self.data.forms_length()];
        let mut solved = Vec::new();
        let mut direct = Vec::new();
        for (row, reduction) in reductions.iter().enumerate() {
            let variance = batch.theta(row)[amplitudes[0]].powi(2);
            let multiple = self.data.split(batch.extras(row)).multiple;
            match reduction {
                Some(reduction) if reduction.is_accurate(variance, multiple) => {
                    reduction.evaluate(variance, multiple, &mut solved, &mut forms);
                    self.whiten(row).0.complete(multiple, &mut forms);
                    out.set(batch, row, Ok(&forms));
                }
                _ => direct.push(row),
            }
        }
        let results = self.solver.each(direct.len(), self.sites.count(), |k, work| {
            let (whitened, multiple) = self.whiten(direct[k]);
            self.forms(direct[k], &whitened, multiple, work)
        });
        for (&row, result) in direct.iter().zip(results) {
            out.set(batch, row, result.as_deref().map_err(|&failure| failure));
        }
        out
    }

    fn reduce(&self, row: usize, amplitude: usize, work: &mut Workspace) -> Option<Arc<Reduction>> {
        let mut theta = self.batch.theta(row).to_vec();
        theta[amplitude] = 1.0;
        self.assemble(&theta, &self.whiten(row).0, work);
        let form = self.backend.tridiagonalize(&mut work.system, &mut work.solved)?;
        Some(Arc::new(Reduction::new(form, work.solved.clone())))
    }

    fn key(&self, row: usize, amplitude: usize) -> ReductionKey {
        let mut bits: Vec<u64> = self.batch.theta(row).iter().map(|value| value.to_bits()).collect();
        bits[amplitude] = 0;
        (bits, self.data.split(self.batch.extras(row)).shape.key())
    }

    /// The reduction for each setting, where one is known or enough settings share it to repay the work.
    fn reductions(&self, amplitude: usize) -> Vec<Option<Arc<Reduction>>> {
        let groups = group_by(self.batch.count(), |row| self.key(row, amplitude));
        let known: Vec<Option<Arc<Reduction>>> = {
            let cache = lock(&self.memo.reductions);
            groups.iter().map(|(key, _)| cache.get(key).cloned()).collect()
        };
        let is_wanted = |&k: &usize| known[k].is_none() && groups[k].1.len() >= REDUCTION_COST;
        let wanted: Vec<usize> = (0..groups.len()).filter(is_wanted).collect();
        let made = self.solver.each(wanted.len(), self.sites.count(), |k, work| {
            self.reduce(groups[wanted[k]].1[0], amplitude, work)
        });
        let mut reductions = vec![None; self.batch.count()];
        for (k, reduction) in known.iter().enumerate().chain(wanted.iter().copied().zip(&made)) {
            groups[k].1.iter().for_each(|&row| reductions[row].clone_from(reduction));
        }
        let mut cache = lock(&self.memo.reductions);
        if cache.len() > MOST_REDUCTIONS {
            cache.clear();
        }
        cache.extend(
            wanted.iter().zip(made).filter_map(|(&k, reduction)| Some((groups[k].0.clone(), reduction?))),
        );
        reductions
    }
}
