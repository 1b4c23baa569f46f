//! Kernels by name.

use linalg_core::Matrix;

use crate::pairwise::{self, Job};
use crate::{Formula, MAX_PARAMETERS, MarkovForm, Parameter, builtin};

/// A [`Formula`] with its type erased. The fields repeat the formula's constants.
#[derive(Clone, Copy, Debug)]
pub struct KernelType {
    /// See [`Formula::NAME`].
    pub name: &'static str,
    /// See [`Formula::ABOUT`].
    pub about: &'static str,
    /// See [`Formula::PARAMETERS`].
    pub parameters: &'static [Parameter],
    /// See [`Formula::INPUTS`].
    pub inputs: usize,
    /// See [`Formula::AMPLITUDE_POWER`].
    pub amplitude_power: f64,
    /// See [`Formula::FREE_SLOPE`].
    pub free_slope: bool,
    /// See [`Formula::REPEATS`].
    pub repeats: bool,
    /// See [`Formula::COST`].
    pub cost: f64,
    /// See [`Formula::GAUSSIAN`].
    pub gaussian: bool,
    /// See [`Formula::markov`].
    pub markov: Option<MarkovForm>,
    pub(crate) fill: fn(&Job, &mut Matrix),
}

impl KernelType {
    /// Compiles the formula for every instruction set.
    pub fn of<F: Formula>() -> Self {
        const { assert!(F::PARAMETERS.len() <= MAX_PARAMETERS) };
        Self {
            name: F::NAME,
            about: F::ABOUT,
            parameters: F::PARAMETERS,
            inputs: F::INPUTS,
            amplitude_power: F::AMPLITUDE_POWER,
            free_slope: F::FREE_SLOPE,
            repeats: F::REPEATS,
            cost: F::COST,
            gaussian: F::GAUSSIAN,
            markov: F::markov(),
            fill: pairwise::fill::<F>,
        }
    }
}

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
