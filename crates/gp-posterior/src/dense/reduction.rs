//! One reduction of a correlation matrix, which then serves every amplitude and noise level in linear time.

use linalg_core::{LogProduct, Matrix, Tridiagonal};

use crate::packed;

/// The least noise, as a share of the matrix's trace, that stands well clear of the reduction's rounding.
const LEAST_NOISE: f64 = 1e-11;

pub(super) struct Reduction {
    form: Tridiagonal,
    /// The observations' columns, rotated with the matrix.
    columns: Matrix,
    trace: f64,
}

impl Reduction {
    pub fn new(form: Tridiagonal, columns: Matrix) -> Self {
        Self { trace: form.diagonal.iter().sum(), form, columns }
    }

    /// The reduction's rounding is relative to the whole matrix, so it needs more noise than Cholesky does.
    pub fn is_accurate(&self, variance: f64, noise: f64) -> bool {
        noise > LEAST_NOISE * variance * self.trace
    }

    /// Writes the forms of `variance` times the matrix plus `noise` times the identity.
    pub fn evaluate(&self, variance: f64, noise: f64, solved: &mut Vec<f64>, forms: &mut [f64]) {
        let width = self.columns.columns();
        solved.clear();
        solved.resize(width, 0.0);
        forms.fill(0.0);
        let mut determinant = LogProduct::new(0.0);
        let mut inverse_pivot = 0.0;
        for (i, (diagonal, coupling)) in self.form.diagonal.iter().zip(&self.form.coupling).enumerate() {
            let coupling = variance * coupling;
            let multiplier = coupling * inverse_pivot;
            let pivot = variance * diagonal + noise - multiplier * coupling;
            determinant.include(pivot);
            inverse_pivot = pivot.recip();
            for a in 0..width {
                solved[a] = self.columns[(i, a)] - multiplier * solved[a];
                (0..=a).for_each(|b| forms[1 + packed::at(a, b)] += solved[a] * solved[b] * inverse_pivot);
            }
        }
        forms[0] = determinant.ln();
    }
}
