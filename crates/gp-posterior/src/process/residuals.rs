//! What a process says of each observation, with and without it.

use ndarray::ArrayView2;

use super::Process;
use crate::answers::{Prediction, Residuals};
use crate::failure::{Failure, check_finite};
use crate::mean::coefficient_variance;
use crate::part::Part;
use crate::solver::{Batch, Conditional, Request, Spread};

/// Where the other rows lower a row's variance by less than this share, rounding hides what they say.
const LEAST_SHARE: f64 = 1e-8;

impl Process {
    /// Each row's residuals, for each setting.
    pub fn residuals(&self, settings: ArrayView2<f64>) -> Vec<Result<Residuals, Failure>> {
        self.in_batches(settings, |batch, members| {
            let mut inverses =
                self.solver.inverse(batch).unwrap_or_else(|| self.inverse_by_conditioning(batch));
            self.add_linear_mean(settings, batch, members, &mut inverses, |_, _, _| 0.0);
            let inverses = inverses.into_iter().enumerate();
            inverses.map(|(setting, inverse)| self.residuals_from(inverse?, batch.extras(setting))).collect()
        })
    }

    fn residuals_from(&self, inverse: Conditional, extras: &[f64]) -> Result<Residuals, Failure> {
        let Conditional { means, spread: mut diagonal } = inverse;
        let unit = self.frame.unit;
        diagonal.iter_mut().enumerate().for_each(|(row, entry)| *entry -= coefficient_variance(&means, row));
        diagonal.iter_mut().filter(|entry| **entry <= 0.0).for_each(|entry| *entry = f64::NAN);
        let solved = means.row(self.frame.mean.count());
        let fitted: Vec<f64> =
            solved.iter().enumerate().map(|(row, a)| unit * a * self.data.variance(row, extras)).collect();
        check_finite(&fitted)?;
        let mean = solved.iter().zip(&diagonal).map(|(a, d)| unit * a / d).collect();
        diagonal.iter_mut().for_each(|entry| *entry = unit * unit / *entry);
        Ok(Residuals { fitted, left_out: Prediction { mean, variance: diagonal } })
    }

    /// S⁻¹ = N⁻¹ − N⁻¹·(posterior covariance)·N⁻¹, which cancels where a row alone fixes the function.
    fn inverse_by_conditioning(&self, batch: Batch) -> Vec<Result<Conditional, Failure>> {
        let data = batch.data;
        let request = Request { targets: data.x(), part: Part::WHOLE, spread: Spread::Variances };
        let mut conditionals = self.solver.condition(batch, request);
        for (setting, conditional) in conditionals.iter_mut().enumerate() {
            let Ok(Conditional { means, spread }) = conditional else { continue };
            let extras = batch.extras(setting);
            for (row, entry) in spread.iter_mut().enumerate() {
                let noise = data.variance(row, extras);
                for (c, column) in data.columns.iter().enumerate() {
                    means[(c, row)] = (column[row] - means[(c, row)]) / noise;
                }
                let is_resolved = *entry < (1.0 - LEAST_SHARE) * noise;
                *entry = if is_resolved { (noise - *entry) / (noise * noise) } else { f64::NAN };
            }
        }
        conditionals
    }
}
