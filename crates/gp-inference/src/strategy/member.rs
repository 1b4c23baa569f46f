//! What every strategy does, and what it returns.

use std::sync::Arc;

use gp_posterior::Failure;
use grid_inference::{Convergence, Posterior, Weighted};

use crate::candidates::Candidate;
use crate::conditioned::{Marginal, Place, Thinned};
use crate::problem::Problem;
use crate::search::Coordinates;
use crate::{Progress, Result};

/// Draws take their hyperparameters from about this many equally likely settings.
const POOL: f64 = 400.0;

/// A way from rival models to their posterior.
pub(crate) trait Strategy: Sync {
    fn infer(
        &self,
        problem: &Problem,
        candidates: Vec<Candidate>,
        progress: &dyn Progress,
    ) -> Result<Inferred>;
}

#[derive(Default)]
pub(crate) struct Inferred {
    pub members: Vec<Member>,
    /// Of the values as they were fitted, after any log.
    pub log_evidence: Option<f64>,
    /// The modes with their probabilities, most probable first.
    pub modes: Vec<(Place, f64)>,
    pub joint_map: Option<Place>,
    /// Likelihoods that were spent on kernels which failed their trial.
    pub screened: usize,
    /// Whether variants of the plain models were sought.
    pub has_searched: bool,
}

/// One of the rival models, with its share of the posterior.
pub(crate) struct Member {
    pub coordinates: Coordinates,
    pub solver: &'static str,
    pub probability: f64,
    pub evaluations: usize,
    /// Roughly the nanoseconds that those took.
    pub work: f64,
    pub estimate: std::result::Result<Box<dyn Estimate>, NoEstimate>,
}

impl Member {
    pub fn candidate(&self) -> &Arc<Candidate> {
        &self.coordinates.candidate
    }
}

/// Why a model has no posterior.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum NoEstimate {
    #[error("its priors give no probability to any setting that was tried")]
    OutsidePriors,
    #[error("{0}")]
    Numerical(Failure),
}

/// How many settings are kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// Enough for smooth averages, such as residuals.
    Rough,
    /// Enough for the tails of a band.
    Full,
}

/// How a method went.
#[derive(Clone, Copy)]
pub(crate) struct Report<'a> {
    pub method: &'static str,
    pub diagnostics: &'a [(&'static str, f64)],
    pub warnings: &'a [String],
    pub convergence: Convergence,
}

impl<'a> From<&'a Posterior> for Report<'a> {
    fn from(posterior: &'a Posterior) -> Self {
        Self {
            method: posterior.method,
            diagnostics: &posterior.diagnostics,
            warnings: &posterior.warnings,
            convergence: posterior.convergence,
        }
    }
}

/// One model's posterior, with its hyperparameters as weighted points in its coordinates.
pub(crate) trait Estimate: Send + Sync {
    fn report(&self) -> Report<'_>;

    /// Points over which averages are accurate.
    fn nodes(&self) -> &Weighted;

    /// Points that also fill the space between those, for quantiles.
    fn samples(&self) -> &Weighted;

    /// The mode that each node belongs to. It is empty where there can only be one.
    fn mode_of(&self) -> &[usize];

    /// The settings that predictions rest on. `None` for a model that was not worth keeping.
    fn thinned(&self, member: &Member, detail: Detail) -> Option<Thinned>;

    /// The density at each node and the likelihood behind it, where the function was integrated out.
    fn integral(&self) -> Option<(&Posterior, &dyn Marginal)> {
        None
    }

    /// The rows of the samples that draws are taken from.
    fn pool(&self, member: &Member) -> Vec<usize> {
        self.samples().resample(POOL * member.probability).collect()
    }
}
