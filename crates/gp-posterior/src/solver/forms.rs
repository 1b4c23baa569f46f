//! What a solver gives for the likelihood and its gradient.

use ndarray::Array2;
use rayon::prelude::*;

use super::batch::Batch;
use crate::failure::{Failure, check_finite};
use crate::packed;
use crate::products::dot;

/// For each setting of a batch, a failure or its *forms*: ln|S|, then the lower triangle of CᵀS⁻¹C, row by row.
pub struct QuadraticForms {
    values: Vec<f64>,
    length: usize,
    outcomes: Vec<Result<(), Failure>>,
}

impl QuadraticForms {
    /// From a function that whitens the columns, and is called for each setting in parallel.
    ///
    /// It takes the kernel's hyperparameters, each row's noise variance, and a copy of the columns. It replaces each
    /// column c by L⁻¹c, for any L with LLᵀ = S, and returns ln|S|.
    pub fn by_whitening(
        batch: Batch,
        whiten: impl Fn(&[f64], &[f64], &mut [Vec<f64>]) -> Result<f64, Failure> + Sync,
    ) -> Self {
        let forms = |setting: usize| {
            let mut columns = batch.data.columns().to_vec();
            let log_determinant = whiten(batch.theta(setting), &batch.variances(setting), &mut columns)?;
            let gram = packed::entries(columns.len()).map(|(a, b)| dot(&columns[a], &columns[b]));
            Ok([log_determinant].into_iter().chain(gram).collect())
        };
        Self::from_results(batch, (0..batch.count()).into_par_iter().map(forms).collect())
    }

    /// From each setting's forms or failure.
    pub fn from_results(batch: Batch, results: Vec<Result<Vec<f64>, Failure>>) -> Self {
        assert_eq!(results.len(), batch.count(), "a result for each setting");
        let mut forms = Self::zeros(batch);
        for (setting, result) in results.iter().enumerate() {
            forms.set(batch, setting, result.as_deref().map_err(|&failure| failure));
        }
        forms
    }

    /// From all settings' forms in turn, for a solver in lanes, which cannot stop for one of them.
    ///
    /// A pivot that is not above zero must leave the log determinant at NaN or minus infinity.
    pub fn from_lanes(batch: Batch, values: Vec<f64>) -> Self {
        let length = batch.data.forms_length();
        assert_eq!(values.len(), batch.count() * length, "forms for each setting");
        let outcomes = values.chunks(length).enumerate().map(|(k, forms)| check(batch, k, forms)).collect();
        Self { values, length, outcomes }
    }

    pub(crate) fn zeros(batch: Batch) -> Self {
        let length = batch.data.forms_length();
        Self { values: vec![0.0; batch.count() * length], length, outcomes: vec![Ok(()); batch.count()] }
    }

    pub(crate) fn set(&mut self, batch: Batch, setting: usize, forms: Result<&[f64], Failure>) {
        self.outcomes[setting] = forms.and_then(|forms| {
            self.values[setting * self.length..][..self.length].copy_from_slice(forms);
            check(batch, setting, forms)
        });
    }

    /// Each setting's forms, or why it has none.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = Result<&mut [f64], Failure>> {
        self.values
            .chunks_mut(self.length)
            .zip(&self.outcomes)
            .map(|(forms, outcome)| outcome.map(|()| forms))
    }

    /// CᵀS⁻¹C at a setting, for this many columns.
    pub(crate) fn gram(&self, setting: usize, columns: usize) -> Result<Array2<f64>, Failure> {
        self.outcomes[setting]?;
        let gram = &self.values[setting * self.length + 1..];
        Ok(Array2::from_shape_fn((columns, columns), |(a, b)| gram[packed::at(a.max(b), a.min(b))]))
    }
}

fn check(batch: Batch, setting: usize, forms: &[f64]) -> Result<(), Failure> {
    if forms[0].is_nan() || forms[0] == f64::NEG_INFINITY {
        return Err(batch.bad_pivot(setting));
    }
    check_finite(forms)
}

/// Takes a setting's forms, and gives the lower triangle of the derivative of g by CᵀS⁻¹C.
pub type Sensitivity<'a> = &'a (dyn Fn(&[f64]) -> Vec<f64> + Sync);

/// What [`super::Solver::gradients`] gives at one setting.
pub struct Gradient {
    /// As in [`QuadraticForms`].
    pub forms: Vec<f64>,
    /// The derivative by the log of each of the kernel's hyperparameters, or zero if it was not wanted.
    pub by_kernel: Vec<f64>,
    /// The derivative by the log of each class's extra standard deviation.
    pub by_noise: Vec<f64>,
}
