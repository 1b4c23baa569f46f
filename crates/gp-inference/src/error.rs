//! Why there is no result.

use std::fmt::Display;

use gp_posterior::Failure;

/// The cause, as far as the engine knows it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The data or the points must be changed.
    #[error("{0}")]
    Input(String),
    /// A part of the model, or of how it is computed, must be changed.
    #[error("`{key}`: {problem}")]
    Model {
        /// The part's dotted name, such as `kernel.scale`.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The input was valid, and the computation failed.
    #[error("{what}: {cause}")]
    Numerical {
        /// What could not be done.
        what: String,
        /// Why not.
        cause: Failure,
    },
    /// The caller no longer wanted the result.
    #[error("the run was stopped")]
    Cancelled,
}

impl Error {
    pub(crate) fn at(key: impl Into<String>, problem: impl Display) -> Self {
        Self::Model { key: key.into(), problem: problem.to_string() }
    }

    pub(crate) fn numerical(what: impl Into<String>, cause: Failure) -> Self {
        Self::Numerical { what: what.into(), cause }
    }
}

/// A value, or why there is none.
pub type Result<T> = std::result::Result<T, Error>;
