//! Products of vectors and matrices that several solvers take.

use linalg_core::{Block, Matrix, Vector};
use ndarray::{Array2, ArrayView2, aview1, s};

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    aview1(a).dot(&aview1(b))
}

/// The sum of the first `count` products, in each lane.
#[inline(always)]
pub(crate) fn dot_lanes<V: Vector>(zero: V, count: usize, a: &[Block], b: &[Block]) -> V {
    let a = &a[..count];
    let b = &b[..count];
    let mut sum = zero.load(&a[0]) * zero.load(&b[0]);
    for k in 1..count {
        sum = zero.load(&a[k]).mul_add(zero.load(&b[k]), sum);
    }
    sum
}

/// (A·B)ᵀ for a symmetric A that is stored as its lower triangle.
pub(crate) fn symmetric_product(a: &Matrix, b: ArrayView2<f64>) -> Array2<f64> {
    let mut product = Array2::zeros((b.ncols(), b.nrows()));
    for (mut out, b) in product.rows_mut().into_iter().zip(b.columns()) {
        let b = b.to_vec();
        for j in 0..b.len() {
            let column = a.column(j);
            out[j] += dot(&column[j..], &b[j..]);
            out.slice_mut(s![j + 1..]).scaled_add(b[j], &aview1(&column[j + 1..]));
        }
    }
    product
}
