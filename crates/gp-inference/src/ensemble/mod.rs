//! The function at new points, averaged over the kernels and their hyperparameters.

mod covariates;
mod curve;
mod decomposition;
mod departures;
mod derivative;
mod draws;
mod functionals;
mod horizon;
mod jumps;
mod mixture;
mod observation;
mod relevance;
mod saved;
mod targets;

pub use curve::Curve;
pub use decomposition::Decomposition;
pub use departures::{Found, FoundJump, FoundPeak, FoundSeason, Lopsided, Magnified, NoiseChange};
pub use derivative::Differentiability;
pub use functionals::{Interval, Maximum};
pub(crate) use mixture::Meter;
pub use saved::Saved;
pub use targets::{Layout, Targets};

use crate::candidates::check_inside_field;
use crate::conditioned::{Place, Thinned};
use crate::data::{LARGEST, Matched};
use crate::problem::Problem;
use crate::{Data, Error, NewPoints, Result};

/// A posterior cut down to what questions about the function need: for each kernel, a few settings that give the same
/// mixture as all. It answers the same ones after it has been saved and restored.
pub struct Ensemble {
    pub(crate) problem: Problem,
    /// Empty if y is constant.
    pub(crate) parts: Vec<Thinned>,
    /// Fewer settings, which are enough for smooth averages. Each part has weight.
    pub(crate) rough: Vec<Thinned>,
    /// The modes with their probabilities, most probable first.
    pub(crate) modes: Vec<(Place, f64)>,
    pub(crate) joint_map: Option<Place>,
    /// What a fit without one row is compared with. A restored posterior lacks it.
    pub(crate) whole_fit: Option<WholeFit>,
}

#[derive(Clone, Copy)]
pub(crate) struct WholeFit {
    pub log_evidence: f64,
    /// Roughly the nanoseconds that its likelihoods took.
    pub work: f64,
}

impl Ensemble {
    /// The data that were fitted.
    pub fn data(&self) -> &Data {
        &self.problem.data
    }

    /// Checks that points can be predicted at, which needs no fit.
    pub fn check_points(model: &crate::Model, data: &Data, new: &NewPoints) -> Result<()> {
        let points = new.x.view();
        let inputs = data.inputs.len();
        if points.ncols() != inputs {
            let given = points.ncols();
            return Err(Error::Input(format!(
                "each point has {given} coordinates, and the fit has {inputs} inputs"
            )));
        }
        if let Some(bad) = points.iter().find(|x| !(-LARGEST..=LARGEST).contains(&data.working(**x))) {
            let why = if data.log_x { ", which has no log" } else { "" };
            return Err(Error::Input(format!("cannot predict at {bad}{why}")));
        }
        if model.field.as_ref().is_some_and(|field| field.axes.len() == inputs) {
            check_inside_field(model, data, &data.locate(points), "the points to predict at")?;
        }
        Ok(())
    }

    fn checked<'a>(&'a self, new: &'a NewPoints) -> Result<Matched<'a>> {
        Self::check_points(&self.problem.model, self.data(), new)?;
        Matched::new(new, self.data())
    }

    /// The parts that have weight.
    pub(crate) fn active(&self) -> impl Iterator<Item = &Thinned> {
        self.parts.iter().filter(|part| !part.weights.is_empty())
    }
}
