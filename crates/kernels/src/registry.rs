//! Kernels by name.

use crate::{Formula, KernelType, builtin};

/// The kernels that a config can name.
#[derive(Clone, Debug)]
pub struct Registry(Vec<KernelType>);

impl Registry {
    /// The kernels of this crate.
    pub fn builtin() -> Self {
        Self(Vec::new())
            .with::<builtin::Matern12>()
            .with::<builtin::Matern32>()
            .with::<builtin::Matern52>()
            .with::<builtin::SquaredExponential>()
            .with::<builtin::Matern>()
            .with::<builtin::RationalQuadratic>()
            .with::<builtin::Spherical>()
            .with::<builtin::Periodic>()
            .with::<builtin::Oscillator>()
            .with::<builtin::Cosine>()
            .with::<builtin::Brownian>()
            .with::<builtin::Spline>()
    }

    /// Adds a kernel, in place of any with the same name.
    #[must_use]
    pub fn with<F: Formula>(mut self) -> Self {
        self.0.retain(|kind| kind.name != F::NAME);
        self.0.push(KernelType::of::<F>());
        self
    }

    /// The kernel with this name.
    pub fn get(&self, name: &str) -> Option<KernelType> {
        self.0.iter().find(|kind| kind.name == name).copied()
    }

    /// Every kernel, in the order of registration.
    pub fn all(&self) -> &[KernelType] {
        &self.0
    }
}
