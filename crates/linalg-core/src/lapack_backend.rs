//! The backend on the system's OpenBLAS, through ndarray-linalg.

use std::sync::Once;

use ndarray::{Array2, ShapeBuilder};
use ndarray_linalg::{
    CholeskyFactorized, CholeskyInplace, Diag, EighInto, InverseCInto, SolveTriangularInplace, UPLO,
};

use crate::{Backend, Matrix, Tridiagonal};

pub(crate) struct Lapack;

#[allow(unsafe_code)]
unsafe extern "C" {
    safe fn openblas_set_num_threads(threads: std::ffi::c_int);
}

/// A copy without padding, which ndarray-linalg requires.
fn contiguous(matrix: &Matrix) -> Option<Array2<f64>> {
    // Threads go across settings. OpenBLAS's own would compete with them and change the rounding.
    static SINGLE_THREADED: Once = Once::new();
    SINGLE_THREADED.call_once(|| openblas_set_num_threads(1));
    let columns: Vec<&[f64]> = (0..matrix.columns()).map(|j| matrix.column(j)).collect();
    Array2::from_shape_vec((matrix.rows(), matrix.columns()).f(), columns.concat()).ok()
}

impl Backend for Lapack {
    fn name(&self) -> &'static str {
        "lapack"
    }

    fn cholesky(&self, a: &mut Matrix) -> Option<()> {
        a.assign(contiguous(a)?.cholesky_inplace(UPLO::Lower).ok()?.view());
        Some(())
    }

    fn solve_lower(&self, l: &Matrix, b: &mut Matrix) -> Option<()> {
        let mut solution = contiguous(b)?;
        contiguous(l)?.solve_triangular_inplace(UPLO::Lower, Diag::NonUnit, &mut solution).ok()?;
        b.assign(solution.view());
        Some(())
    }

    fn invert(&self, l: &Matrix, inverse: &mut Matrix) -> Option<()> {
        let factor = CholeskyFactorized { factor: contiguous(l)?, uplo: UPLO::Lower };
        inverse.assign(factor.invc_into().ok()?.view());
        Some(())
    }

    // ndarray-linalg does not expose the tridiagonal step, so this goes all the way to a diagonal.
    fn tridiagonalize(&self, a: &mut Matrix, b: &mut Matrix) -> Option<Tridiagonal> {
        let (values, vectors) = contiguous(a)?.eigh_into(UPLO::Lower).ok()?;
        b.assign(vectors.t().dot(&contiguous(b)?).view());
        Some(Tridiagonal { diagonal: values.to_vec(), coupling: vec![0.0; a.rows()] })
    }
}
