//! A solver in the user's units, with the mean integrated out.

use std::f64::consts::TAU;
use std::sync::Arc;

use kernels::Kernel;
use linalg_core::Backend;
use ndarray::{Array2, ArrayView2};

use crate::mean::Mean;
use crate::observations::Observations;
use crate::solver::{Gradient, Solver};
use crate::vecchia::Vecchia;
use crate::{Dataset, Field, Level, Plan, Slope, SolverChoice, SolverError, choice};

/// Everything about a Gaussian process but its hyperparameters' values.
#[derive(Clone)]
pub struct Model {
    /// The covariance function.
    pub kernel: Kernel,
    /// The constant part of the mean.
    pub level: Level,
    /// The linear parts of the mean. They may be along inputs beyond the kernel's.
    pub slopes: Vec<Slope>,
    /// The nodes that the function lives on, if it is interpolated.
    pub field: Option<Field>,
    /// How to solve.
    pub solver: SolverChoice,
    /// The dense solver's factorisations.
    pub backend: &'static dyn Backend,
}

/// The probability of the data at one setting.
#[derive(Clone, Copy, Debug)]
pub struct Likelihood {
    /// The log likelihood with all its constants, or minus infinity if the solver failed.
    pub log_likelihood: f64,
    /// rᵀS⁻¹r, for the residual r from the prior mean and the data's covariance S.
    pub misfit: f64,
}

/// A [`Model`] prepared for a [`Dataset`].
///
/// Each row of `settings` holds the kernel's hyperparameters and then the extra noise, in the data's units.
/// Targets are measured from the dataset's origin.
pub struct Process {
    pub(crate) solver: Box<dyn Solver>,
    pub(crate) data: Arc<Observations>,
    pub(crate) mean: Mean,
    plan: Option<Arc<Plan>>,
    amplitudes: Vec<usize>,
    pub(crate) centre: f64,
    pub(crate) unit: f64,
    /// n·ln(2π), and the change to the user's units.
    log_constant: f64,
}

impl Process {
    /// Chooses and prepares the solver. The dataset's spread must be above zero.
    pub fn new(model: &Model, dataset: &Arc<Dataset>) -> Result<Self, SolverError> {
        Self::with_plan(model, dataset, None)
    }

    /// The same, but on the Vecchia solver if there is a plan, which must have been made for this dataset's points.
    pub fn with_plan(
        model: &Model,
        dataset: &Arc<Dataset>,
        plan: Option<Arc<Plan>>,
    ) -> Result<Self, SolverError> {
        let (Level { mu, sigma }, unit) = (model.level, dataset.spread);
        // Centring on the data keeps their digits when a vague prior is centred far from them.
        let centre = if sigma > 0.0 { dataset.mean } else { mu };
        let mean = Mean::new(model.level, &model.slopes, centre, unit);
        let mut columns = mean.values(&dataset.x);
        columns.push(dataset.y.iter().map(|y| (y - centre) / unit).collect());
        let data = Arc::new(Observations::new(dataset.clone(), columns));
        let solver = match &plan {
            Some(plan) => Box::new(Vecchia::new(model, data.clone(), plan.clone())),
            None => choice::build(model, data.clone())?,
        };
        let log_constant = data.count() as f64 * (TAU.ln() + 2.0 * unit.ln());
        Ok(Self {
            solver,
            plan,
            data,
            mean,
            amplitudes: model.kernel.amplitudes(),
            centre,
            unit,
            log_constant,
        })
    }

    /// The name of the solver in use.
    pub fn solver(&self) -> &'static str {
        self.solver.name()
    }

    /// The data that it was prepared for.
    pub fn dataset(&self) -> &Arc<Dataset> {
        &self.data.dataset
    }

    /// The Vecchia solver's plan, if that is in use.
    pub fn plan(&self) -> Option<&Arc<Plan>> {
        self.plan.as_ref()
    }

    /// Roughly the nanoseconds that one likelihood takes.
    pub fn cost(&self) -> f64 {
        self.solver.cost()
    }

    /// The most targets that [`Process::draw`] takes.
    pub fn draw_limit(&self) -> usize {
        self.solver.draw_limit()
    }

    /// How many targets to pass to [`Process::predict`] at a time, to keep its memory small.
    pub fn targets_at_once(&self) -> usize {
        ((80 << 20) / self.solver.bytes_per_target()).clamp(256, 1 << 16)
    }

    pub(crate) fn normalised(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let mut settings = settings.as_standard_layout().into_owned();
        for &column in self.amplitudes.iter().chain([&(settings.ncols() - 1)]) {
            settings.column_mut(column).mapv_inplace(|value| value / self.unit);
        }
        settings
    }

    /// A row for each setting, as [`Mean::integrate`] leaves it.
    pub(crate) fn factorise(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let mut evaluations = self.solver.evaluate(settings);
        evaluations
            .rows_mut()
            .into_iter()
            .filter_map(|row| row.into_slice())
            .for_each(|row| self.mean.integrate(row));
        evaluations
    }

    fn likelihood(&self, factorised: &[f64]) -> Likelihood {
        let misfit = factorised[factorised.len() - 1];
        let log_likelihood = -0.5 * (misfit + factorised[0] + self.log_constant);
        // A clearly negative misfit means that rounding has overwhelmed the factorisation.
        let sound = log_likelihood.is_finite() && misfit > -1e-3;
        Likelihood { log_likelihood: if sound { log_likelihood } else { f64::NEG_INFINITY }, misfit }
    }

    /// The likelihood at each setting.
    pub fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Likelihood> {
        let factorised = self.factorise(self.normalised(settings).view());
        factorised
            .rows()
            .into_iter()
            .filter_map(|row| row.to_slice())
            .map(|row| self.likelihood(row))
            .collect()
    }

    /// For each setting: the log likelihood, then its derivative by the log of each entry. The kernel's entries
    /// that are not `wanted` get zero.
    ///
    /// `None` from a solver that fills lanes, for which central differences in one batch are as cheap.
    pub fn gradients(&self, settings: ArrayView2<f64>, wanted: &[usize]) -> Option<Array2<f64>> {
        let sensitivity = |evaluation: &[f64]| self.mean.sensitivity(evaluation.to_vec());
        let gradients = self.solver.gradients(self.normalised(settings).view(), wanted, &sensitivity)?;
        let mut rows = Array2::from_elem((settings.nrows(), 1 + settings.ncols()), f64::NEG_INFINITY);
        for (mut row, gradient) in rows.rows_mut().into_iter().zip(gradients) {
            let Some(Gradient { mut evaluation, slopes }) = gradient else { continue };
            self.mean.integrate(&mut evaluation);
            let values = [self.likelihood(&evaluation).log_likelihood].into_iter().chain(slopes);
            row.iter_mut().zip(values).for_each(|(to, from)| *to = from);
        }
        Some(rows)
    }

    /// −½ ln|2πN| for the noise covariance N at each level of extra noise. Less half the misfit, it is the fit term.
    pub fn log_perfect_fits(&self, noises: &[f64]) -> Vec<f64> {
        let noises: Vec<f64> = noises.iter().map(|noise| noise / self.unit).collect();
        let determinants = self.data.log_noise_determinants(&noises);
        determinants.into_iter().map(|determinant| -0.5 * (determinant + self.log_constant)).collect()
    }
}
