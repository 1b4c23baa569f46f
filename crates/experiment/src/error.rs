//! Why a run stopped.

/// A message that names the cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The data or the config must be changed.
    #[error("{0}")]
    Input(String),
    /// The input was valid, and the computation failed.
    #[error("{0}")]
    Failed(String),
}

impl From<tables::TableError> for Error {
    fn from(error: tables::TableError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<gp_inference::Error> for Error {
    fn from(error: gp_inference::Error) -> Self {
        use gp_inference::Error::{Cancelled, Input, Model, Numerical};
        match error {
            Input(_) | Model { .. } => Self::Input(error.to_string()),
            Numerical { .. } | Cancelled => Self::Failed(error.to_string()),
        }
    }
}

/// A value, or why the run stopped.
pub type Result<T> = std::result::Result<T, Error>;
