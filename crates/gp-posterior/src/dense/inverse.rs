//! What the inverse of the covariance gives: the likelihood's gradient, and each row's prediction from the others.

use ndarray::{ArrayView1, ArrayView2};

use super::whitened::Design;
use super::{Dense, Workspace};
use crate::packed;
use crate::solver::{self, Conditional, Gradient, Sensitivity};

impl Dense {
    pub(super) fn inverse_at(&self, setting: ArrayView1<f64>, work: &mut Workspace) -> Option<Conditional> {
        let (theta, noise) = solver::parts(setting);
        let (whitened, multiple) = self.whiten(noise);
        self.factorise(theta, &whitened, multiple, work)?;
        self.backend.invert(&work.system, &mut work.nodes)?;
        let scale =
            |row: usize| if let Design::Scaled(scales) = &whitened.design { scales[row] } else { 1.0 };
        let mut means = symmetric_product(&work.nodes, whitened.columns.to_array().view());
        means.indexed_iter_mut().for_each(|((_, row), entry)| *entry *= scale(row));
        Some(Conditional {
            means,
            spread: (0..work.nodes.rows()).map(|row| work.nodes[(row, row)] * scale(row).powi(2)).collect(),
        })
    }

    /// For a function f(ln|S|, G) = −½(ln|S| + g(G)) of an evaluation, df = ½·tr(W dS) with W = U g′ Uᵀ − S⁻¹.
    /// Here U = S⁻¹C.
    pub(super) fn gradient(
        &self,
        setting: ArrayView1<f64>,
        wanted: &[usize],
        sensitivity: Sensitivity,
        work: &mut Workspace,
    ) -> Option<Gradient> {
        let (theta, noise) = solver::parts(setting);
        let ((whitened, multiple), mut evaluation) =
            (self.whiten(noise), vec![0.0; self.data.evaluation_length()]);
        self.evaluate_directly(theta, &whitened, multiple, work, &mut evaluation);
        whitened.complete(multiple, &mut evaluation);
        let slopes = evaluation[0].is_finite().then(|| sensitivity(&evaluation))?;
        let Workspace { system, nodes: weights, scratch, .. } = work;
        self.backend.invert(system, weights)?;
        let (count, columns) = (weights.rows(), whitened.columns.to_array());
        let solved = symmetric_product(weights, columns.view());
        let slopes = ndarray::Array2::from_shape_fn((columns.ncols(), columns.ncols()), |(a, b)| {
            slopes[packed::at(a.max(b), a.min(b))]
        });
        let weighted = slopes.dot(&solved);
        let mut noise_slope = 0.0;
        for j in 0..count {
            let column = &mut weights.column_mut(j)[j..];
            column.iter_mut().for_each(|entry| *entry = -*entry);
            for (solved, weighted) in solved.rows().into_iter().zip(weighted.column(j)) {
                column
                    .iter_mut()
                    .zip(&solved.to_slice()?[j..])
                    .for_each(|(entry, solved)| *entry += solved * weighted);
            }
            if let Design::Scaled(scales) = &whitened.design {
                column.iter_mut().zip(&scales[j..]).for_each(|(entry, scale)| *entry *= scale * scales[j]);
            }
            if !self.data.is_floored(j, noise) {
                noise_slope += column[0] * noise * noise;
            }
            // The lower triangle stands for both, which cancels the ½ everywhere but on the diagonal.
            column[0] *= 0.5;
        }
        let mut slopes = self.kernel.weighted_slopes(theta, wanted, &self.sites, weights, scratch);
        slopes.push(noise_slope);
        Some(Gradient { evaluation, slopes })
    }
}

/// (A·B)ᵀ for a symmetric A that is stored as its lower triangle.
pub(crate) fn symmetric_product(a: &linalg_core::Matrix, b: ArrayView2<f64>) -> ndarray::Array2<f64> {
    let mut product = ndarray::Array2::zeros((b.ncols(), b.nrows()));
    for (mut out, b) in product.rows_mut().into_iter().zip(b.columns()) {
        let b = b.to_vec();
        for j in 0..b.len() {
            let column = a.column(j);
            out[j] += super::dot(&column[j..], &b[j..]);
            out.slice_mut(ndarray::s![j + 1..]).scaled_add(b[j], &ndarray::aview1(&column[j + 1..]));
        }
    }
    product
}
