//! The dense factorisations that a backend provides.

use crate::Matrix;

/// A symmetric tridiagonal matrix.
#[derive(Clone, Debug)]
pub struct Tridiagonal {
    /// The main diagonal.
    pub diagonal: Vec<f64>,
    /// Entry i joins rows i − 1 and i. The first is zero.
    pub coupling: Vec<f64>,
}

/// Dense factorisations on one thread. Symmetric matrices are read from their lower triangle.
pub trait Backend: Send + Sync {
    /// The name that selects it in a config.
    fn name(&self) -> &'static str;

    /// Overwrites the lower triangle with L, where A = LLᵀ. `None` if A is not positive definite.
    fn cholesky(&self, a: &mut Matrix) -> Option<()>;

    /// Overwrites B with L⁻¹B.
    fn solve_lower(&self, l: &Matrix, b: &mut Matrix) -> Option<()>;

    /// Writes the lower triangle of (LLᵀ)⁻¹.
    fn invert(&self, l: &Matrix, inverse: &mut Matrix) -> Option<()>;

    /// Finds an orthogonal Q with A = QTQᵀ, overwrites B with QᵀB, and returns T. A is destroyed.
    fn tridiagonalize(&self, a: &mut Matrix, b: &mut Matrix) -> Option<Tridiagonal>;
}
