//! Signs that a fit cannot be trusted, or that another model would suit the data better.

mod caution;
mod inference;
mod likelihood;
mod misfit;
mod outliers;
mod scales;

pub use caution::Caution;

use crate::{Data, Residuals};

impl Residuals {
    /// What they show of the model's faults.
    pub fn cautions(&self, data: &Data) -> Vec<Caution> {
        misfit::of_residuals(data, self).into_iter().chain(likelihood::better(data, self)).collect()
    }

    /// Whether a log of x or y would suit the data clearly better. It takes a few quick fits.
    pub fn better_scale(&self, data: &Data) -> Option<Caution> {
        // A log tames a spike too, which is no reason to take it.
        (!outliers::has_lone_outliers(data, self)).then(|| scales::better(data))?
    }
}
