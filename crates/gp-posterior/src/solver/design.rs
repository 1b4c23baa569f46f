//! What stays the same in all calls to a solver.

use kernels::{Kernel, Points};
use linalg_core::Backend;

use crate::field::Field;
use crate::model::Model;

/// What a solver is prepared for.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    /// The covariance function.
    pub kernel: &'a Kernel,
    /// The data's points, ascending in the first input. They may tie, and have inputs beyond the kernel's.
    pub points: &'a Points,
    /// The nodes that the function lives on, if it is interpolated.
    pub field: Option<&'a Field>,
    /// How many columns of values to expect: the linear terms of the mean, and y. A call may bring more.
    pub columns: usize,
    /// The dense factorisations.
    pub backend: &'static dyn Backend,
}

impl<'a> Design<'a> {
    /// That of a model at some points.
    pub fn new(model: &'a Model, points: &'a Points) -> Self {
        let columns =
            usize::from(model.level.sigma > 0.0) + model.departures.jumps.len() + model.slopes.len() + 1;
        Self { kernel: &model.kernel, points, columns, field: model.field.as_ref(), backend: model.backend }
    }
}
