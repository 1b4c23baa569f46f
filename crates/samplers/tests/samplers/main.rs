//! The samplers, through the `Integrator` trait.

mod closed_forms;
mod common;
mod surrogate;
