//! Every part that can be asked for by name.

use std::sync::Arc;

use gp_posterior::SolverFactory;
use grid_inference::Integrator;
use kernels::Formula;
use likelihoods::{Family, Likelihood};

/// Kernels, priors, likelihoods, solvers and integrators by name. A crate from outside adds its own with one call
/// each, in place of any with the same name.
#[derive(Clone)]
pub struct Registry {
    /// The values of `kernel.type`.
    pub kernels: kernels::Registry,
    /// The values of `prior`.
    pub priors: priors::Registry,
    /// The values of `likelihood.type`.
    pub likelihoods: Vec<Family>,
    /// The values of `inference.solver`, other than `auto` and `vecchia`, which are chosen as a fit goes.
    pub solvers: Vec<Arc<dyn SolverFactory>>,
    /// The values of `inference.method`, other than `grid` and `mgvi`.
    pub integrators: Vec<Arc<dyn Integrator>>,
}

/// Keeps the place of a part that is replaced, since the first of a list is its default.
fn insert<T>(parts: &mut Vec<T>, part: T, name: impl Fn(&T) -> &'static str) {
    match parts.iter().position(|other| name(other) == name(&part)) {
        Some(place) => parts[place] = part,
        None => parts.push(part),
    }
}

impl Registry {
    /// The parts that ship with gpsmooth.
    pub fn builtin() -> Self {
        Self {
            kernels: kernels::Registry::builtin().with::<kernel_gibbs::Gibbs>(),
            priors: priors::Registry::builtin(),
            likelihoods: Family::BUILTIN.to_vec(),
            solvers: gp_posterior::builtin_solvers(),
            integrators: samplers::builtin(),
        }
    }

    /// Adds a kernel.
    #[must_use]
    pub fn with_kernel<F: Formula>(self) -> Self {
        Self { kernels: self.kernels.with::<F>(), ..self }
    }

    /// Adds a family of priors.
    #[must_use]
    pub fn with_prior(self, family: priors::Family) -> Self {
        Self { priors: self.priors.with(family), ..self }
    }

    /// Adds a likelihood.
    #[must_use]
    pub fn with_likelihood<L: Likelihood>(mut self) -> Self {
        insert(&mut self.likelihoods, Family::of::<L>(), |family| family.name());
        self
    }

    /// Adds a solver. `auto` takes it wherever it is the cheapest that serves a model.
    #[must_use]
    pub fn with_solver(mut self, solver: impl SolverFactory + 'static) -> Self {
        insert(&mut self.solvers, Arc::new(solver), |solver| solver.name());
        self
    }

    /// Adds an integrator.
    #[must_use]
    pub fn with_integrator(mut self, integrator: impl Integrator + 'static) -> Self {
        insert(&mut self.integrators, Arc::new(integrator), |integrator| integrator.name());
        self
    }
}
