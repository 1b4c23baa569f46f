//! Why no solver could be built.

use crate::limits::MAX_DENSE_ROWS;

/// Why no solver could be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SolverError {
    /// The chosen solver cannot serve this model.
    #[error("the {solver} solver cannot serve this model: {reason}")]
    Unsuited {
        /// Its name.
        solver: &'static str,
        /// What is in the way.
        reason: String,
    },
    /// A dense matrix would not fit in memory.
    #[error(
        "{rows} rows are too many for the dense solver, which takes at most {MAX_DENSE_ROWS}: \
         each matrix would need {:.0} GB of memory{why_dense}", (*.rows as f64).powi(2) * 8e-9
    )]
    TooLarge {
        /// The number of observations.
        rows: usize,
        /// Why no faster solver applies, if one was sought.
        why_dense: String,
    },
    /// The model's parts do not agree with each other, or with the data.
    #[error("the model is malformed: {0}")]
    Malformed(String),
}
