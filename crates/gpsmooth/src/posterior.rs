//! A posterior, whether it was just fitted or was opened from a run's folder.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use experiment::{Fit, Restored, Run, SUMMARY, Smoothing, Stored, Summary};
use indexmap::IndexMap;
use ndarray::{Axis, aview1};
use report::{Destination, Draft, Files};
use serde::Deserialize;

use crate::{Band, Curve, Ensemble, Error, Registry, Result, Statistics};

/// What a fit found.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Findings {
    /// The log probability of the data. `None` for a constant y, and for one kernel under MGVI.
    pub log_evidence: Option<f64>,
    /// Each kernel's probability.
    pub kernels: IndexMap<String, f64>,
    /// Each free hyperparameter's posterior, by its dotted name.
    pub hyperparameters: IndexMap<String, Statistics>,
    /// The same in a sentence or two.
    pub finding: String,
    /// What to beware of, in plain words.
    pub warnings: Vec<String>,
}

enum Content {
    Fitted(Arc<Fit>),
    Opened(Box<Restored>, Files),
}

/// The posterior of a function. It has every method of [`Ensemble`]: predictions in any number of inputs, draws,
/// derivatives, integrals, maxima, coefficients and residuals.
pub struct Posterior(Content);

impl From<Fit> for Posterior {
    fn from(fit: Fit) -> Self {
        Self(Content::Fitted(Arc::new(fit)))
    }
}

impl Deref for Posterior {
    type Target = Ensemble;

    fn deref(&self) -> &Ensemble {
        match &self.0 {
            Content::Fitted(fit) => fit.ensemble(),
            Content::Opened(restored, _) => restored.predictor().ensemble,
        }
    }
}

impl Posterior {
    /// The function at one place along the only input. It is the log of a rate for counts, and log odds for yes or no.
    pub fn at(&self, x: f64) -> Result<Band> {
        Ok(self.along(&[x])?.function[0])
    }

    /// The function, a new observation and any rate or probability, at these places along the only input.
    pub fn along(&self, x: &[f64]) -> Result<Curve> {
        Ok(self.predict(aview1(x).insert_axis(Axis(1)))?)
    }

    /// The kernels and hyperparameters, with any warnings. The first call checks the residuals.
    pub fn findings(&self) -> Result<Findings> {
        match &self.0 {
            Content::Fitted(fit) => {
                let Summary { log_evidence, kernels, hyperparameters, finding, .. } = fit.summary();
                Ok(Findings { log_evidence, kernels, hyperparameters, finding, warnings: fit.warnings(&())? })
            }
            Content::Opened(_, files) => {
                serde_json::from_slice(files.0.get(SUMMARY).map_or(&[], Vec::as_slice))
                    .map_err(|error| Error::Input(format!("the saved {SUMMARY} is damaged: {error}")))
            }
        }
    }

    /// Writes a run's folder, with its report, as the command does.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        let destination = Destination::new(folder.as_ref(), &[])?;
        match &self.0 {
            Content::Fitted(fit) => {
                let run = Run::of(Smoothing::of(fit.clone(), &())?);
                Draft::new(&destination).save(&run, "fit").map(drop)
            }
            Content::Opened(_, files) => files.save(&destination),
        }
    }

    /// Opens a run's folder, whichever interface wrote it.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, &Registry::builtin())
    }

    /// The same for a model with parts of your own, which the registry must have.
    pub fn open_with(folder: impl AsRef<Path>, registry: &Registry) -> Result<Self> {
        let restored = Stored::read(folder.as_ref())?.restore(registry)?;
        Ok(Self(Content::Opened(Box::new(restored), Files::read(folder.as_ref())?)))
    }
}
