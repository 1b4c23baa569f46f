//! Picks and builds the solver for a kernel.

use std::sync::Arc;

use crate::Model;
use crate::basis::Basis;
use crate::dense::{Dense, MAX_DENSE_ROWS, dense_cost};
use crate::observations::Observations;
use crate::solver::Solver;
use crate::state_space::{Kalman, MAX_STATES};

/// The `solver` of a config.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SolverChoice {
    /// The cheapest that serves the kernel.
    Auto,
    /// Any kernel, in cubic time.
    Dense,
    /// Kernels with a state-space form in one input, in linear time.
    StateSpace,
    /// The squared exponential in one input, or a field, in linear time.
    Basis,
    /// Any kernel in several inputs, approximately, in near-linear time. It needs a [`crate::Plan`].
    Vecchia,
}

impl SolverChoice {
    /// Each choice with its name.
    pub const ALL: [(&str, Self); 5] = [
        ("auto", Self::Auto),
        ("dense", Self::Dense),
        ("state-space", Self::StateSpace),
        ("basis", Self::Basis),
        ("vecchia", Self::Vecchia),
    ];

    /// One line for `gpsmooth list`.
    pub fn about(self) -> &'static str {
        match self {
            Self::Auto => "the cheapest that serves each kernel",
            Self::Dense => "any kernel, in cubic time",
            Self::StateSpace => "one input, kernels with a state-space form, in linear time",
            Self::Basis => "the squared exponential in one input, or a field, in linear time",
            Self::Vecchia => "any kernel in several inputs, in near-linear time; it measures its own error",
        }
    }
}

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
}

/// With no more rows than this, a dense factorisation is cheaper than the bumps' band.
pub(crate) const FEW_ROWS: usize = 24;

pub(crate) fn build(model: &Model, data: Arc<Observations>) -> Result<Box<dyn Solver>, SolverError> {
    let (kernel, rows) = (&model.kernel, data.count());
    let unsuited = |solver| move |reason| SolverError::Unsuited { solver, reason };
    let dense = |why_dense: String| -> Result<Box<dyn Solver>, SolverError> {
        if rows > MAX_DENSE_ROWS && model.field.is_none() {
            return Err(SolverError::TooLarge { rows, why_dense });
        }
        Ok(Box::new(Dense::new(model, data.clone())))
    };
    let kalman = || {
        let form = kernels::StateSpace::of(kernel)?;
        match form.size() {
            0..=MAX_STATES => Ok(Kalman::new(form, data.clone())),
            size => Err(format!("it needs {size} states, and the limit is {MAX_STATES}")),
        }
    };
    let basis = || kernel.check_gaussian().map(|()| Basis::new(kernel.clone(), data.clone()));
    match (model.solver, &model.field) {
        (SolverChoice::StateSpace, Some(_)) => {
            Err(unsuited("state-space")("it does not take a `[field]`".into()))
        }
        (SolverChoice::Vecchia, _) => {
            Err(unsuited("vecchia")("it takes two or more inputs, and no `[field]`".into()))
        }
        (SolverChoice::Dense, _) | (_, Some(_)) => dense(String::new()),
        (SolverChoice::StateSpace, None) => Ok(Box::new(kalman().map_err(unsuited("state-space"))?)),
        (SolverChoice::Basis, None) => Ok(Box::new(basis().map_err(unsuited("basis"))?)),
        (SolverChoice::Auto, None) => match (kalman(), basis()) {
            (Ok(kalman), _) if kalman.cost() < dense_cost(rows) => Ok(Box::new(kalman)),
            (_, Ok(basis)) if rows > FEW_ROWS => Ok(Box::new(basis)),
            (Err(reason), _) => dense(format!(". The state-space solver does not apply, since {reason}")),
            _ => dense(String::new()),
        },
    }
}
