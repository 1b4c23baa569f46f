//! How a posterior is computed. Nothing here changes the model.

use std::sync::Arc;

use gp_posterior::{Cheapest, SolverFactory};
use grid_inference::Integrator;
use linalg_core::Backend;

use crate::model::Axis;
use crate::{Error, Result};

/// The most neighbours of the Vecchia solver. Its work for each row grows as their cube.
pub const MAX_NEIGHBOURS: usize = 1000;
/// From hardly more than the first step of each method to weeks of work.
const BUDGETS: std::ops::RangeInclusive<f64> = 1e-3..=1e6;

/// How the hyperparameters are integrated over.
#[derive(Clone)]
pub enum Method {
    /// An integrator, which sees only their posterior density.
    Integrator(Arc<dyn Integrator>),
    /// Every setting of a grid, with an axis for each free hyperparameter by name.
    Grid(Vec<(String, Axis)>),
    /// Metric Gaussian variational inference, for a large field.
    Mgvi,
}

impl Default for Method {
    fn default() -> Self {
        Self::Integrator(Arc::new(samplers::Auto))
    }
}

impl Method {
    /// Its name in results.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Integrator(integrator) => integrator.name(),
            Self::Grid(_) => "grid",
            Self::Mgvi => "mgvi",
        }
    }

    /// Whether the choice is left to the engine.
    pub(crate) fn is_automatic(&self) -> bool {
        matches!(self, Self::Integrator(integrator) if integrator.is_automatic())
    }

    pub(crate) fn grid(&self) -> Option<&[(String, Axis)]> {
        if let Self::Grid(axes) = self { Some(axes) } else { None }
    }
}

/// What computes the likelihood at given hyperparameters.
#[derive(Clone)]
pub enum SolverChoice {
    /// The cheapest of these for each kernel, or Vecchia's approximation where they are all too slow.
    Auto(Arc<Cheapest>),
    /// This one.
    Stated(Arc<dyn SolverFactory>),
    /// Vecchia's approximation, for any kernel in several inputs.
    Vecchia,
}

impl Default for SolverChoice {
    fn default() -> Self {
        Self::among(gp_posterior::builtin_solvers())
    }
}

impl SolverChoice {
    /// The automatic choice among these solvers.
    pub fn among(solvers: Vec<Arc<dyn SolverFactory>>) -> Self {
        Self::Auto(Arc::new(Cheapest(solvers)))
    }

    /// Its name in a config.
    pub fn name(&self) -> &'static str {
        self.exact().map_or("vecchia", |solver| solver.name())
    }

    /// One line for `gpsmooth list`.
    pub fn about(&self) -> &'static str {
        self.exact()
            .map_or("nearest neighbours, for many rows in two or more inputs", |solver| solver.about())
    }

    /// The solver that needs no approximation, if one is allowed.
    pub(crate) fn exact(&self) -> Result<&dyn SolverFactory> {
        match self {
            Self::Auto(cheapest) => Ok(&**cheapest),
            Self::Stated(solver) => Ok(&**solver),
            Self::Vecchia => Err(Error::at(
                "inference.solver",
                "the vecchia solver cannot serve this model: it takes two or more inputs, and no `[field]`",
            )),
        }
    }
}

/// The choices of a computation.
#[derive(Clone)]
pub struct Inference {
    /// How the hyperparameters are integrated over.
    pub method: Method,
    /// What computes each likelihood.
    pub solver: SolverChoice,
    /// The Vecchia solver's neighbours, if it is not to choose them.
    pub neighbours: Option<usize>,
    /// The dense factorisations.
    pub backend: &'static dyn Backend,
    /// Whether to find the joint maximum of the function and the hyperparameters too.
    pub joint_map: bool,
    /// The seed of every random number.
    pub seed: u64,
    /// The multiple of the usual budget of work.
    pub budget: f64,
}

impl Default for Inference {
    fn default() -> Self {
        Self {
            method: Method::default(),
            solver: SolverChoice::default(),
            neighbours: None,
            backend: linalg_core::backends()[0],
            joint_map: false,
            seed: 0,
            budget: 1.0,
        }
    }
}

impl Inference {
    /// Checks what can be checked without the data.
    pub fn check(&self, model: &crate::Model) -> Result<()> {
        if !BUDGETS.contains(&self.budget) {
            let problem = format!("expected a multiple from 0.001 to 1000000, found {}", self.budget);
            return Err(Error::at("inference.budget", problem));
        }
        if self.neighbours.is_some_and(|count| !(1..=MAX_NEIGHBOURS).contains(&count)) {
            return Err(Error::at("inference.neighbours", format!("there may be 1 to {MAX_NEIGHBOURS}")));
        }
        if self.neighbours.is_some() && matches!(self.solver, SolverChoice::Stated(_)) {
            return Err(Error::at("inference.neighbours", "only the vecchia solver has neighbours"));
        }
        for (name, axis) in self.method.grid().into_iter().flatten() {
            axis.check(&format!("inference.grid.{name}"))?;
        }
        match model.likelihood.free_spread().filter(|_| self.joint_map) {
            Some(key) => Err(Error::at(
                "inference.joint_map",
                format!(
                    "it needs a fixed `likelihood.{key}`, since the joint density has no maximum otherwise"
                ),
            )),
            None => Ok(()),
        }
    }
}
