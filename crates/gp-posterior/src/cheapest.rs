//! Picks the solver for a model.

use std::sync::Arc;

use crate::basis::Basis;
use crate::dense::Dense;
use crate::solver::{self, Design, Solver, SolverError, SolverFactory};
use crate::state_space::StateSpace;

/// The solvers that need nothing but a model and its points: dense, state-space and basis.
pub fn builtin_solvers() -> Vec<Arc<dyn SolverFactory>> {
    vec![Arc::new(Dense), Arc::new(StateSpace), Arc::new(Basis)]
}

/// Of these solvers, the one of least [`Solver::cost`] that serves the model. The earlier wins a tie.
#[derive(Clone)]
pub struct Cheapest(pub Vec<Arc<dyn SolverFactory>>);

impl Default for Cheapest {
    /// Chooses among the [`builtin_solvers`].
    fn default() -> Self {
        Self(builtin_solvers())
    }
}

impl Cheapest {
    /// One error from those of all the solvers.
    fn explain(&self, errors: &[SolverError]) -> SolverError {
        let too_large = errors.iter().find_map(|error| match error {
            SolverError::TooLarge { rows, .. } => Some(*rows),
            _ => None,
        });
        let Some(rows) = too_large else {
            let reasons: Vec<String> = errors.iter().map(SolverError::to_string).collect();
            let reason =
                if errors.is_empty() { "it has none to choose from".into() } else { reasons.join("; ") };
            return self.unsuited(&reason);
        };
        // Of the fast solvers this serves the most kernels, so its reason is the likeliest to be mended.
        let why_dense = errors.iter().find_map(|error| match error {
            SolverError::Unsuited { solver, reason } if *solver == StateSpace.name() => {
                Some(format!(". The {solver} solver does not apply, since {reason}"))
            }
            _ => None,
        });
        SolverError::TooLarge { rows, why_dense: why_dense.unwrap_or_default() }
    }
}

impl SolverFactory for Cheapest {
    fn name(&self) -> &'static str {
        "auto"
    }

    fn about(&self) -> &'static str {
        "the cheapest that serves each kernel"
    }

    fn build(&self, design: Design) -> Result<Box<dyn Solver>, SolverError> {
        let mut errors = Vec::new();
        for is_last_resort in [false, true] {
            let factories = self.0.iter().filter(|factory| factory.is_last_resort(design) == is_last_resort);
            let solvers = factories
                .filter_map(|factory| solver::prepare(&**factory, design).map_err(|e| errors.push(e)).ok());
            if let Some(solver) = solvers.min_by(|a, b| a.cost().total_cmp(&b.cost())) {
                return Ok(solver);
            }
        }
        Err(self.explain(&errors))
    }

    fn takes_fields(&self) -> bool {
        true
    }
}
