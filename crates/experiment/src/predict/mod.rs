//! The function at new points, averaged over the hyperparameters.

mod curve;
mod draws;
pub(crate) mod functionals;
mod relevance;
pub(crate) mod residuals;
mod stored;
pub(crate) mod targets;

use std::sync::Arc;

pub use curve::Curve;
use gp_posterior::Process;
use grid_inference::Posterior;
use kernels::Points;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
pub use stored::Stored;

use crate::fit::{Member, Place};
use crate::model::Candidate;
use crate::{Config, Data, Error, Fit, Result, model};

/// Draws take their hyperparameters from about this many equally likely settings.
const POOL: f64 = 400.0;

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
    pub process: Arc<Process>,
    pub settings: Array2<f64>,
    /// Each setting's share of the whole posterior.
    pub weights: Vec<f64>,
    pool: Array2<f64>,
}

impl Member {
    /// Settings with their shares of the whole posterior. Less `care` keeps fewer.
    pub(crate) fn thinned(&self, care: f64) -> Thinned {
        let nowhere = Array2::zeros((0, self.model.coordinates.axes.len()));
        let (nodes, samples) =
            self.posterior.as_ref().map_or((&nowhere, &nowhere), |p| (&p.nodes.points, &p.samples.points));
        // With so many rows, predictions are close to linear in the hyperparameters, and few settings give their mixture.
        let share =
            if self.model.process.plan().is_some() { self.probability.min(0.04) } else { self.probability };
        let kept = self.posterior.as_ref().map_or(Vec::new(), |posterior| posterior.thin(share, care));
        Thinned {
            candidate: self.model.coordinates.candidate.clone(),
            process: self.model.process.clone(),
            settings: self.settings(nodes, kept.iter().map(|(row, _)| *row)),
            weights: kept.iter().map(|(_, weight)| weight * self.probability).collect(),
            pool: self.settings(
                samples,
                self.posterior.iter().flat_map(|posterior| resample(posterior, POOL * self.probability)),
            ),
        }
    }
}

/// About `count` of the samples, evenly through their weights.
fn resample(posterior: &Posterior, count: f64) -> impl Iterator<Item = usize> {
    let mut due = 0.5;
    posterior.samples.weights.iter().enumerate().flat_map(move |(row, weight)| {
        due += weight * count;
        let copies = due as usize;
        due -= copies as f64;
        std::iter::repeat_n(row, copies)
    })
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

    fn locate(&self, points: ArrayView2<f64>) -> Result<Points> {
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
        let located = self.data.locate(points);
        model::check_inside_field(&self.config, &self.data, &located, "the points to predict at")?;
        Ok(located)
    }

    /// The parts that have weight.
    pub(crate) fn active(&self) -> impl Iterator<Item = &Thinned> {
        self.parts.iter().filter(|part| !part.weights.is_empty())
    }
}
