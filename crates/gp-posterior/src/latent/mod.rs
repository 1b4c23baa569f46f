//! A process behind a likelihood that is not Gaussian.
//!
//! At each setting the observations are replaced by Gaussian sites, so every solver serves and keeps its cost.

mod predict;
mod sites;
mod standardized;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use likelihoods::{Observed, Scatter};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, aview1, s};
use rayon::prelude::*;
use sites::Approximation;
pub use sites::{Cavities, Sites};
pub use standardized::{Joint, MAX_JOINT_ROWS, Standardized};

use crate::{Dataset, Likelihood, Model, Plan, Process};

/// A function that was drawn at the data is taken to be known within this share of the data's spread.
const JITTER: f64 = 1e-4;

/// A [`Model`] with its observations.
///
/// A setting ends with the likelihood's hyperparameters. It may be followed by the function at each row of the data,
/// and predictions are then given those values.
pub struct LatentProcess {
    model: Model,
    dataset: Arc<Dataset>,
    observed: Arc<Observed>,
    plan: Option<Arc<Plan>>,
    /// The length of a setting.
    width: usize,
    /// The sites at one setting, from which those at others start.
    anchor: Sites,
    /// The Gaussian model with those sites, and what the real log likelihood and misfit have over its own.
    anchored: Option<(Arc<Process>, [f64; 2])>,
    is_frozen: bool,
    mismatch: f64,
    /// The sweeps of expectation propagation that have not been counted yet.
    sweeps: AtomicUsize,
}

impl LatentProcess {
    /// Finds the sites at a setting, starting from `sites` if given. `None` if the solver fails there.
    ///
    /// `like` supplies the points, the units and the plan.
    pub fn new(
        model: &Model,
        like: &Process,
        observed: Arc<Observed>,
        setting: &[f64],
        sites: Option<Sites>,
    ) -> Option<Self> {
        let mut latent = Self::restore(
            model,
            like,
            observed,
            setting.len(),
            Sites { mean: Vec::new(), variance: Vec::new() },
        );
        let found = latent.propagate(setting, sites.or_else(|| latent.newton(setting))?)?;
        let offsets = latent.offsets(setting, &found);
        (latent.anchored, latent.anchor, latent.mismatch) =
            (Some((Arc::new(found.process), offsets)), found.sites, found.mismatch);
        Some(latent)
    }

    /// One that only predicts, from the [`LatentProcess::anchor`] of another.
    pub fn restore(
        model: &Model,
        like: &Process,
        observed: Arc<Observed>,
        width: usize,
        anchor: Sites,
    ) -> Self {
        let (model, dataset, plan) = (model.clone(), like.dataset().clone(), like.plan().cloned());
        let mut latent = Self {
            model,
            dataset,
            observed,
            plan,
            width,
            anchor,
            anchored: None,
            is_frozen: false,
            mismatch: 0.0,
            sweeps: AtomicUsize::new(0),
        };
        if !latent.anchor.mean.is_empty() {
            latent.anchored =
                latent.gaussian(&latent.anchor).map(|process| (Arc::new(process), [f64::NAN; 2]));
        }
        latent
    }

    /// Keeps the anchor's sites at every setting, which makes it as quick as a Gaussian model.
    ///
    /// The error is of second order in the change of setting, so it vanishes where the posterior is narrow.
    pub fn freeze(&mut self, is_frozen: bool) {
        self.is_frozen = is_frozen;
    }

    /// Whether it is frozen.
    pub fn is_frozen(&self) -> bool {
        self.is_frozen
    }

    /// The sites that others start from.
    pub fn anchor(&self) -> &Sites {
        &self.anchor
    }

    /// The Gaussian model with those sites.
    pub fn anchored(&self) -> &Arc<Process> {
        &self.anchored.as_ref().expect("the solver took the same points before").0
    }

    /// How far the anchor is from settled: a bound on the function's next move, in squared standard deviations.
    pub fn mismatch(&self) -> f64 {
        self.mismatch
    }

    /// Roughly the nanoseconds that one likelihood takes.
    pub fn cost(&self) -> f64 {
        let gaussian = self.anchored().cost();
        if self.is_frozen {
            gaussian
        } else {
            self.usual_sweeps() * (4.0 * gaussian + 200.0 * self.dataset.count() as f64)
        }
    }

    /// The same where the function is far from settled, as it is in a search that goes badly.
    pub fn worst_cost(&self) -> f64 {
        /// Setting up a solver for each sweep, and each row's wider quadrature.
        const EXTRA: (f64, f64) = (15_000.0, 400.0);
        let sweeps = if self.is_frozen { 0.0 } else { self.usual_sweeps() };
        self.cost() + sweeps * (EXTRA.0 + EXTRA.1 * self.dataset.count() as f64)
    }

    fn usual_sweeps(&self) -> f64 {
        2.0 + 2.0 * self.observed.family.keys().len() as f64
    }

    /// The work since this was last asked, in likelihoods of the usual cost. Sites that will not settle take far more.
    pub fn take_effort(&self) -> f64 {
        self.sweeps.swap(0, Ordering::Relaxed) as f64 / self.usual_sweeps()
    }

    fn scatter(&self, setting: &[f64]) -> Scatter {
        Scatter::of(self.observed.family, &setting[..self.width], self.dataset.noise_floor())
    }

    /// A setting for the Gaussian model, whose sites hold all the noise.
    fn quiet(&self, setting: &[f64]) -> Array2<f64> {
        self.all_quiet(aview1(setting).insert_axis(Axis(0)))
    }

    fn all_quiet(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let mut settings = settings.slice(s![.., ..self.width]).to_owned();
        settings.column_mut(self.width - 1).fill(0.0);
        settings
    }

    fn frozen(&self, settings: ArrayView2<f64>) -> Option<(&Process, Array2<f64>)> {
        (self.is_frozen && settings.ncols() == self.width)
            .then(|| (&**self.anchored(), self.all_quiet(settings)))
    }

    fn offsets(&self, setting: &[f64], found: &Approximation) -> [f64; 2] {
        let (scatter, observed, sites) = (self.scatter(setting), &self.observed, &found.sites);
        let misfit = |(row, &f): (usize, &f64)| {
            -2.0 * scatter.log_density(observed.y[row], observed.sizes[row], f)
                - (sites.mean[row] - f).powi(2) / sites.variance[row]
        };
        [found.correction, found.cavities.fitted.iter().enumerate().map(misfit).sum()]
    }

    fn each<T: Send>(
        &self,
        settings: ArrayView2<f64>,
        job: impl Fn(usize, &[f64]) -> Option<T> + Sync,
    ) -> Vec<Option<T>> {
        let run = |row: usize| job(row, &settings.row(row).to_vec());
        // A large solver fills the threads by itself, and each that waited would hold its memory.
        let per_task = if self.plan.is_some() { usize::MAX } else { 1 };
        (0..settings.nrows()).into_par_iter().with_min_len(per_task).map(run).collect()
    }

    /// The likelihood at each setting. Its misfit is minus twice the fit term.
    pub fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Likelihood> {
        let offset = |own: Likelihood, [gain, misfit]: [f64; 2]| Likelihood {
            log_likelihood: own.log_likelihood + gain,
            misfit: own.misfit + misfit,
        };
        if let (Some((process, quiet)), Some((_, offsets))) = (self.frozen(settings), &self.anchored) {
            return process.likelihoods(quiet.view()).into_iter().map(|own| offset(own, *offsets)).collect();
        }
        let found = self.each(settings, |_, setting| {
            let found = self.propagate(setting, self.anchor.clone())?;
            Some(offset(
                found.process.likelihoods(self.quiet(setting).view()).pop()?,
                self.offsets(setting, &found),
            ))
        });
        found
            .into_iter()
            .map(|own| own.unwrap_or(Likelihood { log_likelihood: f64::NEG_INFINITY, misfit: f64::NAN }))
            .collect()
    }

    /// The function at each row, with and without that row.
    pub fn cavities(&self, setting: ArrayView1<f64>) -> Option<Cavities> {
        match self.is_frozen {
            true => self.cavities_of(self.anchored(), &self.anchor, &self.quiet(&setting.to_vec())),
            false => Some(self.propagate(&setting.to_vec(), self.anchor.clone())?.cavities),
        }
    }
}
