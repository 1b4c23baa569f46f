//! Turns the user's settings into a solver's batches.

use std::borrow::Cow;

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::Process;
use crate::failure::{Failure, check_finite};
use crate::limits::jobs_in_turn;
use crate::model::Noise;
use crate::observations::Observations;
use crate::schedule::{group_by, jobs_per_task};
use crate::solver::Batch;

/// Which of a call's settings a batch holds.
#[derive(Clone, Copy)]
pub(super) enum Members<'a> {
    All,
    /// Those that share the mean function's parameters, with the first one's setting.
    Sharing {
        rows: &'a [usize],
        setting: &'a [f64],
    },
}

impl Members<'_> {
    /// Their entries of a list that has one for each setting of the call.
    pub fn pick<T: Copy>(self, list: &[T]) -> Cow<'_, [T]> {
        match self {
            Self::All => list.into(),
            Self::Sharing { rows, .. } => rows.iter().map(|&row| list[row]).collect(),
        }
    }
}

impl Process {
    /// Runs `job` on all the settings as one batch.
    pub(super) fn as_batch<T>(
        &self,
        settings: ArrayView2<f64>,
        data: &Observations,
        job: impl FnOnce(Batch) -> T,
    ) -> T {
        let layout = &self.model().layout;
        assert!(settings.ncols() >= layout.width(), "a setting has {} entries", layout.width());
        let hyperparameters = layout.kernel.len();
        let noises = if self.noise == Noise::None { 0..0 } else { layout.noise.clone() };
        let classes = noises.len().max(1);
        let width = hyperparameters + classes;
        let mut flat = vec![0.0; settings.nrows() * width];
        for (to, from) in flat.chunks_mut(width).zip(settings.rows()) {
            to.iter_mut().zip(layout.kernel.clone()).for_each(|(to, column)| *to = from[column]);
            self.frame.amplitudes.iter().for_each(|&amplitude| to[amplitude] /= self.frame.unit);
            for (to, column) in to[hyperparameters..].iter_mut().zip(noises.clone()) {
                *to = (from[column] / self.frame.unit).powi(2);
            }
        }
        job(Batch::new(self.design(), data, &flat, hyperparameters, classes))
    }

    /// Runs `job` on batches whose values are y less the mean function, and gives the results in the settings' order.
    pub(super) fn in_batches<T: Send>(
        &self,
        settings: ArrayView2<f64>,
        job: impl Fn(Batch, Members) -> Vec<Result<T, Failure>> + Sync,
    ) -> Vec<Result<T, Failure>> {
        let model = self.model();
        if model.mean_function.is_none() {
            return self.as_batch(settings, &self.data, |batch| job(batch, Members::All));
        }
        let key = |row| model.layout.mean.clone().map(|k| settings[(row, k)].to_bits()).collect::<Vec<u64>>();
        let groups = group_by(settings.nrows(), key);
        let run = |(_, rows): (_, Vec<usize>)| {
            let setting = settings.row(rows[0]).to_vec();
            let members = Members::Sharing { rows: &rows, setting: &setting };
            let results = match self.less_mean_function(&setting) {
                Ok(data) => {
                    self.as_batch(settings.select(Axis(0), &rows).view(), &data, |batch| job(batch, members))
                }
                Err(failure) => rows.iter().map(|_| Err(failure)).collect(),
            };
            rows.into_iter().zip(results)
        };
        let per_task = if self.fills_threads() {
            usize::MAX
        } else {
            jobs_per_task(self.cost()).max(jobs_in_turn(groups.len(), self.solver.bytes_per_setting()))
        };
        let mut results: Vec<_> = groups.into_par_iter().with_min_len(per_task).flat_map_iter(run).collect();
        results.sort_by_key(|(row, _)| *row);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn less_mean_function(&self, setting: &[f64]) -> Result<Observations, Failure> {
        let mut values = self.model().mean_values(setting, self.data.x()).expect("there is a mean function");
        values.iter_mut().zip(self.data.y()).for_each(|(value, y)| *value = y - *value / self.frame.unit);
        check_finite(&values)?;
        Ok(self.data.with_y(values))
    }
}
