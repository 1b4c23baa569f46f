//! Turns the user's settings into a solver's batches.

use std::borrow::Cow;

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::Process;
use crate::departures::LogScale;
use crate::failure::{Failure, check_finite};
use crate::limits::jobs_in_turn;
use crate::noise::Noise;
use crate::observations::Observations;
use crate::schedule::{group_by, jobs_per_task};
use crate::solver::Batch;

/// Which of a call's settings a batch holds.
#[derive(Clone, Copy)]
pub(super) enum Members<'a> {
    All,
    /// Those that share their values, with the first one's setting.
    Sharing {
        rows: &'a [usize],
        setting: &'a [f64],
    },
}

impl Members<'_> {
    /// The place in the call of one of the batch's settings.
    pub fn row(self, setting: usize) -> usize {
        if let Self::Sharing { rows, .. } = self { rows[setting] } else { setting }
    }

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
        let has_noise = self.noise != Noise::None;
        let classes = if has_noise { self.model().class_count() } else { 1 };
        let width = hyperparameters + classes;
        let mut flat = vec![0.0; settings.nrows() * width];
        let settings = settings.as_standard_layout();
        for (to, from) in flat.chunks_mut(width).zip(settings.rows()) {
            let from = from.as_slice().expect("rows are contiguous");
            let (theta, extras) = to.split_at_mut(hyperparameters);
            theta.copy_from_slice(&from[layout.kernel.clone()]);
            self.frame.amplitudes.iter().for_each(|&amplitude| theta[amplitude] /= self.frame.unit);
            if has_noise {
                self.model().class_variances(from, self.frame.unit, extras);
            }
        }
        job(Batch::new(self.design(), data, &flat, hyperparameters, classes))
    }

    /// The map from y to its normal values at each setting. There are none without a skew.
    pub fn log_scales(&self, settings: ArrayView2<f64>) -> Vec<LogScale> {
        let model = self.model();
        let Some((skew, gap)) = model.departures.skew.zip(model.slots().gap) else { return Vec::new() };
        skew.log_scales(&self.dataset().y, self.frame.centre, &settings.column(gap).to_vec())
    }

    /// Runs `job` on batches whose values are y after any skew, less the mean function. It gives the results in the
    /// settings' order.
    pub(super) fn in_batches<T: Send>(
        &self,
        settings: ArrayView2<f64>,
        job: impl Fn(Batch, Members) -> Vec<Result<T, Failure>> + Sync,
    ) -> Vec<Result<T, Failure>> {
        let model = self.model();
        let scales: Vec<LogScale> =
            self.log_scales(settings).into_iter().map(|scale| scale.standardised(self.frame.unit)).collect();
        if model.mean_function.is_none() && (scales.is_empty() || self.solver.maps_values()) {
            return self
                .as_batch(settings, &self.data, |batch| job(batch.with_log_scales(&scales), Members::All));
        }
        let of_values = || model.layout.mean.clone().chain(model.slots().gap);
        let key = |row| of_values().map(|k| settings[(row, k)].to_bits()).collect::<Vec<u64>>();
        let groups = group_by(settings.nrows(), key);
        let run = |(_, rows): (_, Vec<usize>)| {
            let setting = settings.row(rows[0]).to_vec();
            let members = Members::Sharing { rows: &rows, setting: &setting };
            let results = match self.values_at(&setting, scales.get(rows[0])) {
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

    fn values_at(&self, setting: &[f64], scale: Option<&LogScale>) -> Result<Observations, Failure> {
        let mut values: Vec<f64> =
            self.data.y().iter().map(|&y| scale.map_or(y, |scale| scale.normal(y))).collect();
        let means = self.model().mean_values(setting, self.data.x()).unwrap_or_default();
        values.iter_mut().zip(means).for_each(|(value, mean)| *value -= mean / self.frame.unit);
        check_finite(&values)?;
        Ok(self.data.with_y(values))
    }
}
