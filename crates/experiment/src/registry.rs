//! Everything that a config can name.

use std::sync::Arc;

use grid_inference::Integrator;
use kernels::Formula;

/// Kernels, priors and integrators by name. A crate from outside adds its own with one call each.
#[derive(Clone)]
pub struct Registry {
    /// The values of `kernel.type`.
    pub kernels: kernels::Registry,
    /// The values of `prior`.
    pub priors: priors::Registry,
    /// The values of `inference.method`, other than `grid`, which the config itself lays out.
    pub integrators: Vec<Arc<dyn Integrator>>,
}

impl Registry {
    /// The parts that ship with gpsmooth's library crates.
    pub fn builtin() -> Self {
        Self {
            kernels: kernels::Registry::builtin(),
            priors: priors::Registry::builtin(),
            integrators: samplers::builtin(),
        }
    }

    /// Adds a kernel, in place of any with the same name.
    #[must_use]
    pub fn with_kernel<F: Formula>(self) -> Self {
        Self { kernels: self.kernels.with::<F>(), ..self }
    }

    /// Adds a family of priors, in place of any with the same name.
    #[must_use]
    pub fn with_prior(self, family: priors::Family) -> Self {
        Self { priors: self.priors.with(family), ..self }
    }

    /// Adds an integrator, in place of any with the same name.
    #[must_use]
    pub fn with_integrator(mut self, integrator: impl Integrator + 'static) -> Self {
        self.integrators.retain(|other| other.name() != integrator.name());
        self.integrators.push(Arc::new(integrator));
        self
    }
}
