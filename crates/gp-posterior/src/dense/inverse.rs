//! What the inverse of the covariance gives: the likelihood's gradient, and each row's prediction from the others.

use super::call::Call;
use super::whitened::Response;
use super::workspace::Workspace;
use crate::failure::{Failure, check_finite};
use crate::packed;
use crate::products::symmetric_product;
use crate::solver::{Conditional, Gradient, Sensitivity};

impl Call<'_> {
    pub fn inverse(&self, setting: usize, work: &mut Workspace) -> Result<Conditional, Failure> {
        let (whitened, multiple) = self.whiten(setting);
        self.factorise(setting, &whitened, multiple, work)?;
        self.backend.invert(&work.system, &mut work.nodes).ok_or(Failure::NotPositiveDefinite)?;
        let scale =
            |row: usize| if let Response::Scaled(scales) = &whitened.response { scales[row] } else { 1.0 };
        let mut means = symmetric_product(&work.nodes, whitened.columns.to_array().view());
        means.indexed_iter_mut().for_each(|((_, row), entry)| *entry *= scale(row));
        Ok(Conditional {
            means,
            spread: (0..work.nodes.rows()).map(|row| work.nodes[(row, row)] * scale(row).powi(2)).collect(),
        })
    }

    /// For a function f(ln|S|, G) = −½(ln|S| + g(G)) of the forms, df = ½·tr(W dS) with W = U g′ Uᵀ − S⁻¹.
    /// Here U = S⁻¹C.
    pub fn gradient(
        &self,
        setting: usize,
        wanted: &[usize],
        sensitivity: Sensitivity,
        work: &mut Workspace,
    ) -> Result<Gradient, Failure> {
        let extras = self.batch.extras(setting);
        let (whitened, multiple) = self.whiten(setting);
        let forms = self.forms(setting, &whitened, multiple, work)?;
        check_finite(&forms)?;
        let slopes = sensitivity(&forms);
        let Workspace { system, nodes: weights, scratch, .. } = work;
        self.backend.invert(system, weights).ok_or(Failure::NotPositiveDefinite)?;
        let count = weights.rows();
        let columns = whitened.columns.to_array();
        let solved = symmetric_product(weights, columns.view());
        let slopes = ndarray::Array2::from_shape_fn((columns.ncols(), columns.ncols()), |(a, b)| {
            slopes[packed::at(a.max(b), a.min(b))]
        });
        let weighted = slopes.dot(&solved);
        let mut by_noise = vec![0.0; extras.len()];
        for j in 0..count {
            let column = &mut weights.column_mut(j)[j..];
            column.iter_mut().for_each(|entry| *entry = -*entry);
            for (solved, weighted) in solved.rows().into_iter().zip(weighted.column(j)) {
                column
                    .iter_mut()
                    .zip(&solved.to_slice().expect("products are stored by rows")[j..])
                    .for_each(|(entry, solved)| *entry += solved * weighted);
            }
            if let Response::Scaled(scales) = &whitened.response {
                column.iter_mut().zip(&scales[j..]).for_each(|(entry, scale)| *entry *= scale * scales[j]);
            }
            if !self.data.is_floored(j, extras) {
                let class = self.data.class(j);
                by_noise[class] += column[0] * extras[class];
            }
            // The lower triangle stands for both, which cancels the ½ everywhere but on the diagonal.
            column[0] *= 0.5;
        }
        let by_kernel =
            self.kernel.weighted_slopes(self.batch.theta(setting), wanted, self.sites, weights, scratch);
        Ok(Gradient { forms, by_kernel, by_noise })
    }
}
