//! A solver in the user's units, with the mean integrated out.

mod batches;
mod left_out;
mod likelihood;
mod predict;
mod residuals;

use std::f64::consts::TAU;
use std::sync::Arc;

use ndarray::{ArrayView1, s};

use crate::dataset::Dataset;
use crate::mean::Mean;
use crate::model::Model;
use crate::noise::Noise;
use crate::observations::Observations;
use crate::part::Part;
use crate::solver::{self, Design, Solver, SolverError, SolverFactory};

/// The bytes that a prediction may take: few enough to stay small beside the data.
const PREDICTION_MEMORY: usize = 80 << 20;
/// Each call to predict passes over all the data, which fewer targets would not repay.
const FEWEST_TARGETS: usize = 256;
/// More targets in one call would save nothing.
const MOST_TARGETS: usize = 1 << 16;

/// A [`Model`] prepared for a [`Dataset`].
///
/// Each row of `settings` follows the model's [`crate::Layout`], in the data's units. The likelihood's block is
/// ignored. Targets are measured from the dataset's origin. Under a skew, the function and the residuals are those of
/// the normal values, which [`Process::log_scales`] lead back from. A clone shares all its work.
#[derive(Clone)]
pub struct Process {
    frame: Arc<Frame>,
    solver: Arc<dyn Solver>,
    data: Arc<Observations>,
    /// The model's own, but pseudo-observations have none.
    noise: Noise,
}

/// The model, and the units in which its solver works.
struct Frame {
    model: Model,
    mean: Mean,
    /// The kernel's hyperparameters that have y's units.
    amplitudes: Vec<usize>,
    centre: f64,
    unit: f64,
    /// n·ln(2π), and the change to the user's units.
    log_constant: f64,
}

impl Frame {
    fn new(model: &Model, dataset: &Dataset) -> Self {
        let unit = dataset.spread;
        // Centring on the data keeps their digits when a vague prior is centred far from them.
        let centre = if model.level.sigma > 0.0 { dataset.mean } else { model.level.mu };
        Self {
            model: model.clone(),
            mean: Mean::new(model.level, &model.departures, &model.slopes, dataset.spans[0], centre, unit),
            amplitudes: model.kernel.amplitudes(),
            centre,
            unit,
            log_constant: dataset.count() as f64 * (TAU.ln() + 2.0 * unit.ln()),
        }
    }

    fn standardised(&self, y: &[f64]) -> Vec<f64> {
        y.iter().map(|y| (y - self.centre) / self.unit).collect()
    }
}

impl Process {
    /// Prepares a solver of this kind. The dataset's spread must be above zero.
    pub fn new(
        model: &Model,
        dataset: &Arc<Dataset>,
        solver: &dyn SolverFactory,
    ) -> Result<Self, SolverError> {
        model.check_layout().map_err(SolverError::Malformed)?;
        let classes = model.classes(dataset).map_err(SolverError::Malformed)?;
        let solver = solver::prepare(solver, Design::new(model, &dataset.x))?.into();
        let frame = Arc::new(Frame::new(model, dataset));
        let mut columns = frame.mean.columns(Part::WHOLE, &dataset.x);
        columns.push(frame.standardised(&dataset.y));
        let data = Arc::new(Observations::new(dataset.clone(), columns, classes));
        Ok(Self { frame, solver, data, noise: model.noise })
    }

    /// The same model, values and variances on another solver.
    pub fn with_solver(&self, solver: &dyn SolverFactory) -> Result<Self, SolverError> {
        let solver = solver::prepare(solver, self.design())?.into();
        // A copy leaves this solver's memo behind.
        let data = Arc::new(self.data.with_columns(self.data.columns.clone()));
        Ok(Self { solver, data, ..self.clone() })
    }

    /// The same solver on pseudo-observations, whose variances hold all the noise.
    pub(crate) fn with_pseudo_observations(&self, values: &[f64], variances: &[f64]) -> Self {
        let count = self.data.count();
        assert!(values.len() == count && variances.len() == count, "a pseudo-observation for each row");
        let data = Arc::new(self.data.with_y(self.frame.standardised(values)).with_variances(variances));
        Self { frame: self.frame.clone(), solver: self.solver.clone(), data, noise: Noise::None }
    }

    /// Integrates the linear mean out of a setting's forms.
    fn integrate_mean(&self, forms: &mut [f64], setting: ArrayView1<f64>) {
        self.frame.mean.integrate(forms, &setting.slice(s![self.model().slots().seasons]).to_vec());
    }

    fn design(&self) -> Design<'_> {
        Design::new(self.model(), self.data.x())
    }

    /// The model that it was prepared for.
    pub fn model(&self) -> &Model {
        &self.frame.model
    }

    /// The name of the solver in use.
    pub fn solver(&self) -> &'static str {
        self.solver.name()
    }

    /// The data that it was prepared for, even if pseudo-observations have since taken their place.
    pub fn dataset(&self) -> &Arc<Dataset> {
        self.data.dataset()
    }

    /// Roughly the nanoseconds that one likelihood takes.
    pub fn cost(&self) -> f64 {
        /// What each pair of a season's columns adds for each row.
        const PAIR_COST: f64 = 0.05;
        let waves: usize = self.model().departures.seasons.iter().map(|season| 2 * season.harmonics).sum();
        self.solver.cost() + PAIR_COST * (waves * waves * self.data.count()) as f64
    }

    /// Whether a single setting keeps every thread busy.
    pub fn fills_threads(&self) -> bool {
        self.solver.fills_threads()
    }

    /// The most targets that [`Process::draw`] takes.
    pub fn draw_limit(&self) -> usize {
        self.solver.draw_limit()
    }

    /// How many targets to pass to [`Process::predict`] at a time, to keep its memory small.
    pub fn targets_at_once(&self) -> usize {
        (PREDICTION_MEMORY / self.solver.bytes_per_target().max(1)).clamp(FEWEST_TARGETS, MOST_TARGETS)
    }
}
