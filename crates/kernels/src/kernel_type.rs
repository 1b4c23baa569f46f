//! A formula compiled for use behind a function pointer.

use linalg_core::Matrix;

use crate::pairwise::{self, Job};
use crate::{Formula, MAX_PARAMETERS, MarkovForm, Parameter};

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
