//! The function at new points, averaged over the hyperparameters.

mod covariates;
mod curve;
mod draws;
pub(crate) mod functionals;
mod left_out;
mod mixture;
mod observation;
mod refit;
mod relevance;
pub(crate) mod residuals;
mod state;
mod stored;
pub(crate) mod targets;

use std::sync::Arc;

pub use curve::Curve;
use ndarray::{Array2, Axis};
use rayon::prelude::*;
pub use stored::Stored;

use crate::data::Matched;
use crate::engine::Engine;
use crate::fit::{Member, Place};
use crate::model::Candidate;
use crate::{Config, Data, Error, Fit, NewPoints, Result, model};

/// Draws take their hyperparameters from about this many equally likely settings.
const POOL: f64 = 400.0;
/// Where the function was sampled, predictions rest on about this many of its draws, or as many as hold this many values.
const FUNCTIONS: (f64, f64) = (4000.0, 2e6);

/// A posterior cut down to what prediction needs: for each kernel, a few settings that give the same mixture as all.
pub struct Ensemble {
    pub(crate) config: Arc<Config>,
    pub(crate) data: Arc<Data>,
    /// Empty if y is constant.
    pub(crate) parts: Vec<Thinned>,
    joint_map: Option<Place>,
}

pub(crate) struct Thinned {
    pub candidate: Arc<Candidate>,
    pub engine: Engine,
    /// A row for each setting, followed by the function at the data if that was sampled.
    pub settings: Array2<f64>,
    /// Each setting's share of the whole posterior.
    pub weights: Vec<f64>,
    pool: Array2<f64>,
}

impl Thinned {
    /// The same kernel at other settings, with none to draw from.
    fn with_settings(&self, settings: Array2<f64>, weights: Vec<f64>) -> Self {
        let (candidate, engine) = (self.candidate.clone(), self.engine.clone());
        Self { candidate, engine, settings, weights, pool: Array2::default((0, 0)) }
    }
}

impl Member {
    /// Settings with their shares of the whole posterior. Less `care` keeps fewer.
    pub(crate) fn thinned(&self, care: f64) -> Thinned {
        let (candidate, engine) = (self.model.coordinates.candidate.clone(), self.model.engine.clone());
        let Some(posterior) = &self.posterior else {
            let nothing = Array2::zeros((0, candidate.parameters.len()));
            return Thinned {
                candidate,
                engine,
                settings: nothing.clone(),
                weights: Vec::new(),
                pool: nothing,
            };
        };
        let functions = self.functions.as_ref().filter(|_| care > 0.0);
        let kept = match (&engine, functions) {
            (Engine::Field(_), _) => vec![(0, 1.0)],
            (_, Some(functions)) => {
                let count = FUNCTIONS.0.min(FUNCTIONS.1 / functions.ncols() as f64);
                let rows: Vec<usize> = posterior.samples.resample(count * self.probability).collect();
                rows.iter().map(|&row| (row, (rows.len() as f64).recip())).collect()
            }
            // With so many rows, predictions are close to linear in the hyperparameters, and few settings give their mixture.
            _ if engine.plan().is_some() || !self.model.peaks.is_empty() && engine.cost() > 1e7 => {
                posterior.thin(self.probability.min(0.04), care)
            }
            _ => posterior.thin(self.probability, care),
        };
        let settings = |points: &Array2<f64>, rows: Vec<usize>| {
            let mut settings = self.settings(points, rows.iter().copied());
            functions
                .iter()
                .for_each(|functions| _ = settings.append(Axis(1), functions.select(Axis(0), &rows).view()));
            settings.as_standard_layout().into_owned()
        };
        Thinned {
            settings: settings(&posterior.nodes.points, kept.iter().map(|(row, _)| *row).collect()),
            weights: kept.iter().map(|(_, weight)| weight * self.probability).collect(),
            pool: settings(
                &posterior.samples.points,
                posterior.samples.resample(POOL * self.probability).collect(),
            ),
            candidate,
            engine,
        }
    }
}

impl Fit {
    /// What predicts and draws.
    pub fn ensemble(&self) -> &Ensemble {
        if let Some(ensemble) = self.ensemble.get() {
            return ensemble;
        }
        // Threads must not be put to work while the cell is locked, or one could come back and wait for itself.
        let parts = self.members.par_iter().map(|member| member.thinned(1.0)).collect();
        self.ensemble.get_or_init(|| Ensemble {
            config: self.config.clone(),
            data: self.data.clone(),
            parts,
            joint_map: self.joint_map.clone(),
        })
    }
}

impl Ensemble {
    /// The data that were fitted.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The config that they were fitted with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    fn checked<'a>(&'a self, new: &'a NewPoints) -> Result<Matched<'a>> {
        let points = new.x.view();
        if points.ncols() != self.data.inputs.len() {
            let (given, inputs) = (points.ncols(), self.data.inputs.len());
            return Err(Error::Input(format!(
                "each point has {given} coordinates, and the fit has {inputs} inputs"
            )));
        }
        if let Some(bad) = points.iter().find(|x| !(-1e100..=1e100).contains(&self.data.working(**x))) {
            let why = if self.data.log_x { ", which has no log" } else { "" };
            return Err(Error::Input(format!("cannot predict at {bad}{why}")));
        }
        if self.config.field.is_some() {
            model::check_inside_field(
                &self.config,
                &self.data,
                &self.data.locate(points),
                "the points to predict at",
            )?;
        }
        Matched::new(new, &self.data)
    }

    /// The parts that have weight.
    pub(crate) fn active(&self) -> impl Iterator<Item = &Thinned> {
        self.parts.iter().filter(|part| !part.weights.is_empty())
    }
}
