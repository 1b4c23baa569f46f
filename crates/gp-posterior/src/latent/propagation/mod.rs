//! Expectation propagation: one solver, whose values and variances are the sites.

mod newton;
mod predict;
mod sites;
mod sweeps;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use likelihoods::Observed;
use ndarray::{ArrayView1, ArrayView2};
use sites::gaussian;
pub use sites::{Cavities, Sites};
use sweeps::Approximation;

use super::distributions::Rows;
use super::each::{alone, each};
use crate::answers::Evaluation;
use crate::failure::{Failure, only};
use crate::process::Process;

/// A sweep's residuals cost about as much as this many Gaussian likelihoods.
const SOLVES_PER_SWEEP: f64 = 4.0;
/// The measured nanoseconds of a row's quadrature in a sweep.
const QUADRATURE_COST: f64 = 200.0;
/// What that gains where the cavity is wide, and needs more nodes.
const WIDE_QUADRATURE_COST: f64 = 400.0;
/// The nanoseconds of a sweep before any row, which count where the rows are few.
const SWEEP_COST: f64 = 15_000.0;
/// The usual sweeps from the anchor's sites: one to move and one to confirm.
const USUAL_SWEEPS: f64 = 2.0;
/// What the noise and each parameter of the likelihood add to those, since they change every site.
const SWEEPS_PER_PARAMETER: f64 = 2.0;

/// A process with observations that are not Gaussian.
///
/// The sites at one setting, the *anchor*, are kept, and those at any other start from them.
pub struct ExpectationPropagation {
    pub(super) rows: Rows,
    anchor: Sites,
    anchored: Arc<Process>,
    /// What the real log likelihood and misfit have over the anchored ones. A restored one lacks it.
    offset: Option<Evaluation>,
    is_frozen: bool,
    mismatch: f64,
    /// The sweeps that have not been counted yet.
    sweeps: AtomicUsize,
}

/// What the real log likelihood and misfit have over those of their approximation.
fn offset(rows: &Rows, setting: &[f64], found: &Approximation) -> Evaluation {
    let distributions = rows.at(setting);
    let sites = &found.sites;
    let misfit = |(row, &f): (usize, &f64)| {
        -2.0 * distributions.log_density(row, f) - (sites.mean[row] - f).powi(2) / sites.variance[row]
    };
    let misfit = found.cavities.fitted.iter().enumerate().map(misfit).sum();
    Evaluation { log_likelihood: found.correction, misfit }
}

fn sum(a: Evaluation, b: Evaluation) -> Evaluation {
    Evaluation { log_likelihood: a.log_likelihood + b.log_likelihood, misfit: a.misfit + b.misfit }
}

impl ExpectationPropagation {
    /// Finds the sites at a setting, starting from `sites` if given.
    ///
    /// `like` supplies the model, the points, the units and the solver, but not its values. The model's likelihood
    /// block must hold the family's parameters.
    pub fn new(
        like: &Process,
        observed: Arc<Observed>,
        setting: &[f64],
        sites: Option<Sites>,
    ) -> Result<Self, Failure> {
        let rows = Rows::new(like, observed);
        let start = sites.map_or_else(|| newton::sites(like, &rows, setting), Ok)?;
        let sweeps = AtomicUsize::new(0);
        let found = sweeps::propagate(like, &rows, setting, start, &sweeps)?;
        Ok(Self {
            offset: Some(offset(&rows, setting, &found)),
            rows,
            anchor: found.sites,
            anchored: Arc::new(found.process),
            is_frozen: false,
            mismatch: found.mismatch,
            sweeps,
        })
    }

    /// From the [`Self::anchor`] of another. If frozen, it predicts but gives no likelihoods.
    pub fn restore(like: &Process, observed: Arc<Observed>, anchor: Sites, is_frozen: bool) -> Self {
        Self {
            rows: Rows::new(like, observed),
            anchored: Arc::new(gaussian(like, &anchor)),
            anchor,
            offset: None,
            is_frozen,
            mismatch: 0.0,
            sweeps: AtomicUsize::new(0),
        }
    }

    /// Whether to keep the anchor's sites at every setting, which makes it as quick as a Gaussian model.
    ///
    /// The error is of second order in the change of setting, so it vanishes where the posterior is narrow.
    #[must_use]
    pub fn with_frozen_sites(self, is_frozen: bool) -> Self {
        Self { is_frozen, ..self }
    }

    /// Whether its sites are frozen.
    pub fn is_frozen(&self) -> bool {
        self.is_frozen
    }

    /// The sites that others start from.
    pub fn anchor(&self) -> &Sites {
        &self.anchor
    }

    /// The Gaussian process on those sites. They hold all the noise, so it ignores a setting's noise block.
    pub fn anchored(&self) -> &Arc<Process> {
        &self.anchored
    }

    /// How far the anchor is from settled: a bound on the function's next move, in squared standard deviations.
    pub fn mismatch(&self) -> f64 {
        self.mismatch
    }

    fn count(&self) -> usize {
        self.anchor.mean.len()
    }

    /// Roughly the nanoseconds that one likelihood takes.
    pub fn cost(&self) -> f64 {
        let gaussian = self.anchored.cost();
        if self.is_frozen {
            gaussian
        } else {
            self.usual_sweeps() * (SOLVES_PER_SWEEP * gaussian + QUADRATURE_COST * self.count() as f64)
        }
    }

    /// The same where the function is far from settled, as it is in a search that goes badly.
    pub fn worst_cost(&self) -> f64 {
        let sweeps = if self.is_frozen { 0.0 } else { self.usual_sweeps() };
        self.cost() + sweeps * (SWEEP_COST + WIDE_QUADRATURE_COST * self.count() as f64)
    }

    fn usual_sweeps(&self) -> f64 {
        let layout = &self.anchored.model().layout;
        let parameters = layout.likelihood.len() + usize::from(!layout.noise.is_empty());
        USUAL_SWEEPS + SWEEPS_PER_PARAMETER * parameters as f64
    }

    /// The work since this was last asked, in likelihoods of the usual cost. Sites that will not settle take far more.
    pub fn take_effort(&self) -> f64 {
        self.sweeps.swap(0, Ordering::Relaxed) as f64 / self.usual_sweeps()
    }

    fn propagate(&self, setting: &[f64]) -> Result<Approximation, Failure> {
        sweeps::propagate(&self.anchored, &self.rows, setting, self.anchor.clone(), &self.sweeps)
    }

    /// The likelihood at each setting. Its misfit is minus twice the fit term.
    pub fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Result<Evaluation, Failure>> {
        if self.is_frozen {
            let Some(offset) = self.offset else { return vec![Err(Failure::Unsupported); settings.nrows()] };
            return self
                .anchored
                .likelihoods(settings)
                .into_iter()
                .map(|own| Ok(sum(own?, offset)))
                .collect();
        }
        each(&self.anchored, settings, |_, setting| {
            let found = self.propagate(setting)?;
            Ok(sum(only(found.process.likelihoods(alone(setting)))?, offset(&self.rows, setting, &found)))
        })
    }

    /// The function at each row, with and without that row.
    pub fn cavities(&self, setting: ArrayView1<f64>) -> Result<Cavities, Failure> {
        let setting = setting.to_vec();
        if self.is_frozen {
            Cavities::new(&self.anchored, &self.anchor, &setting)
        } else {
            Ok(self.propagate(&setting)?.cavities)
        }
    }
}
