//! A model's posterior over its hyperparameters, as integrators see it, and where to look in it.

mod budget;
mod coordinates;
mod density;
mod guides;
mod periodogram;
mod pilots;

pub(crate) use coordinates::{Coordinates, Map, check_grid};
pub(crate) use density::{Objective, Prepared};
pub(crate) use periodogram::shortest_scanned;
pub(crate) use periodogram::spikes;
pub(crate) use pilots::pilot_data;
