//! Why a computation fails at one setting.

/// Why there is no result at a setting. The others of its batch are not affected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Failure {
    /// A factorisation met a pivot that was not above zero.
    #[error("the covariance is not positive definite to working precision")]
    NotPositiveDefinite,
    /// A number left the range of floats.
    #[error("a number overflowed")]
    Overflow,
    /// The factorisation went through, but rounding overwhelmed its result.
    #[error("rounding overwhelmed the result")]
    LostPrecision,
    /// An iteration diverged.
    #[error("the approximation did not converge")]
    NotConverged,
    /// The solver cannot answer this kind of question.
    #[error("the solver cannot compute this")]
    Unsupported,
}

/// `Ok` if every value is finite.
pub(crate) fn check_finite<'a>(values: impl IntoIterator<Item = &'a f64>) -> Result<(), Failure> {
    if values.into_iter().all(|value| value.is_finite()) { Ok(()) } else { Err(Failure::Overflow) }
}

/// The result of a batch of one setting.
pub(crate) fn only<T>(mut results: Vec<T>) -> T {
    results.pop().expect("a result for each setting")
}
