//! The probability of the data, and its gradient.

use ndarray::{Array2, ArrayView1, ArrayView2, aview1, s};

use super::Process;
use crate::answers::Evaluation;
use crate::failure::Failure;
use crate::schedule::group_by;
use crate::solver::{Batch, Gradient};

/// A misfit is never negative, so one below this is rounding that has overwhelmed the factorisation.
const LEAST_MISFIT: f64 = -1e-3;

impl Process {
    /// Integrates the mean out of a setting's forms.
    fn evaluation(&self, forms: &mut [f64], setting: ArrayView1<f64>) -> Result<Evaluation, Failure> {
        self.integrate_mean(forms, setting);
        let misfit = forms[forms.len() - 1];
        let log_likelihood = -0.5 * (misfit + forms[0] + self.frame.log_constant);
        if log_likelihood.is_finite() && misfit > LEAST_MISFIT {
            Ok(Evaluation { log_likelihood, misfit })
        } else if misfit == f64::INFINITY {
            Err(Failure::Overflow)
        } else {
            Err(Failure::LostPrecision)
        }
    }

    /// The likelihood at each setting.
    pub fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Result<Evaluation, Failure>> {
        self.in_batches(settings, |batch, members| {
            let mut all = self.solver.evaluate(batch);
            all.iter_mut()
                .enumerate()
                .map(|(k, forms)| self.evaluation(forms?, settings.row(members.row(k))))
                .collect()
        })
    }

    /// For each setting: the log likelihood, then its derivative by the log of each entry. The kernel's entries that
    /// are not `wanted` get zero, as do the likelihood's. A setting that fails gets minus infinity throughout.
    ///
    /// `None` with a mean function, a warp or departures, and from a solver for which central differences in one batch
    /// are as cheap.
    pub fn gradients(&self, settings: ArrayView2<f64>, wanted: &[usize]) -> Option<Array2<f64>> {
        let model = self.model();
        if model.mean_function.is_some() || model.kernel.is_warped() || !model.departures.is_empty() {
            return None;
        }
        let layout = &model.layout;
        let wanted = layout.within_kernel(wanted);
        let sensitivity = |forms: &[f64]| self.frame.mean.sensitivity(forms.to_vec());
        let gradients =
            self.as_batch(settings, &self.data, |batch| self.solver.gradients(batch, &wanted, &sensitivity))?;
        let mut rows = Array2::from_elem((settings.nrows(), 1 + settings.ncols()), f64::NEG_INFINITY);
        for ((mut row, gradient), setting) in rows.rows_mut().into_iter().zip(gradients).zip(settings.rows())
        {
            let Ok(Gradient { mut forms, by_kernel, by_noise }) = gradient else { continue };
            let Ok(evaluation) = self.evaluation(&mut forms, setting) else { continue };
            row[0] = evaluation.log_likelihood;
            let mut slopes = row.slice_mut(s![1..]);
            slopes.fill(0.0);
            slopes.slice_mut(s![layout.kernel.clone()]).assign(&aview1(&by_kernel));
            layout.noise.clone().zip(by_noise).for_each(|(column, slope)| slopes[column] = slope);
        }
        Some(rows)
    }

    /// −½ ln|2πN| for the noise covariance N at each setting. Less half the misfit, it is the fit term.
    pub fn log_perfect_fits(&self, settings: ArrayView2<f64>) -> Vec<f64> {
        let fits = |batch: Batch| {
            let key = |setting: usize| {
                let split = self.data.split(batch.extras(setting));
                (split.shape.key(), split.multiple.to_bits())
            };
            let groups = group_by(batch.count(), key);
            let distinct: Vec<&[f64]> = groups.iter().map(|(_, rows)| batch.extras(rows[0])).collect();
            let mut fits = vec![0.0; batch.count()];
            for ((_, rows), determinant) in groups.iter().zip(self.data.log_noise_determinants(&distinct)) {
                rows.iter().for_each(|&row| fits[row] = -0.5 * (determinant + self.frame.log_constant));
            }
            fits
        };
        self.as_batch(settings, &self.data, fits)
    }
}
