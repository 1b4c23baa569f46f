//! A model's posterior over its hyperparameters, as integrators see it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gp_posterior::{Dataset, Process};
use grid_inference::{
    Guide, LogDensity, Peak, Score, central_differences, find_peaks, peaks_after, peaks_near,
};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::budget::Budget;
use super::coordinates::Coordinates;
use super::guides::{guides, period_cells};
use super::tilt::Deviation;
use crate::config::Method;
use crate::engine::Engine;
use crate::model::Candidate;
use crate::{Config, Data, Progress, Result};

/// Above this many nanoseconds for a likelihood, their number is what counts.
const COSTLY: f64 = 20_000.0;
/// Above this many, it is emulated: on the Vecchia solver, and under a likelihood that is not Gaussian.
const DEAR: (f64, f64) = (2e5, 2e6);
/// A pilot holds this many stretches of neighbouring rows, and this many rows spread evenly over the whole.
const PILOT: (usize, usize) = (16, 4096);
/// The length of the smallest pilot's stretches.
const STRETCH: usize = 256;
/// A larger pilot holds one in this many rows.
const THINNING: usize = 10;

/// A model that is ready to be evaluated.
pub(crate) struct Prepared {
    pub coordinates: Coordinates,
    pub engine: Engine,
    /// The same model on ever smaller parts of the data.
    pilots: Vec<Engine>,
    guides: Vec<Guide>,
    evaluations: AtomicUsize,
    pub budget: Budget,
    /// Its peaks, where setting it up has found them.
    pub peaks: Vec<Peak>,
    /// The error of its solver, if that is approximate.
    pub deviation: Option<Deviation>,
}

/// Which function of the coordinates is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Objective {
    /// The posterior density over the coordinates.
    Posterior,
    /// The posterior density over the logs of the values.
    Mode,
    /// The prior times the best fit of the field: the joint density without the volume term.
    JointMap,
}

impl Prepared {
    pub fn new(candidate: Candidate, config: &Config, data: &Data, pilots: &[Arc<Dataset>]) -> Result<Self> {
        let process = |data| {
            Process::new(&candidate.model, data)
                .map(Engine::from)
                .map_err(|error| config.source.fault("inference.solver", error))
        };
        let (process, mut pilots) =
            (process(&data.dataset)?, pilots.iter().map(process).collect::<Result<Vec<_>>>()?);
        pilots.retain(|pilot| 2.0 * pilot.cost() < process.cost());
        Ok(Self {
            pilots,
            ..Self::around(Coordinates::new(Arc::new(candidate), config)?, config, data, process)
        })
    }

    pub fn around(coordinates: Coordinates, config: &Config, data: &Data, engine: Engine) -> Self {
        Self {
            budget: Budget::new(config, coordinates.axes.len()),
            guides: guides(&coordinates, &data.dataset),
            coordinates,
            engine,
            pilots: Vec::new(),
            evaluations: AtomicUsize::new(0),
            peaks: Vec::new(),
            deviation: None,
        }
    }

    /// Undoes [`Config::for_search`]. The method gets a budget of its own.
    pub fn for_method(mut self, config: &Config, data: &Data) -> Result<Self> {
        self.budget = Budget::new(config, self.coordinates.axes.len());
        let Method::Grid(_) = config.inference.method else { return Ok(self) };
        let coordinates = Coordinates::new(self.coordinates.candidate, config)?;
        Ok(Self { guides: guides(&coordinates, &data.dataset), coordinates, peaks: Vec::new(), ..self })
    }

    pub fn search(&mut self, progress: &dyn Progress) {
        if !self.guides.is_empty() {
            self.peaks.clear();
            self.peaks = find_peaks(&self.density(Objective::Posterior, progress));
        }
    }

    /// Climbs from its peaks and from these points too.
    pub fn search_from(&mut self, points: &[Array1<f64>], progress: &dyn Progress) {
        if !points.is_empty() {
            let starts = std::mem::take(&mut self.peaks)
                .into_iter()
                .take(3)
                .map(|peak| peak.at)
                .chain(points.iter().cloned());
            self.peaks = peaks_near(
                &self.density(Objective::Posterior, progress),
                starts.collect(),
                f64::NEG_INFINITY,
            );
        }
    }

    /// Takes a similar engine in place of its own, and follows its peaks there.
    pub fn adopt(&mut self, engine: Engine, rival: f64, progress: &dyn Progress) {
        (self.engine, self.pilots) = (engine, Vec::new());
        self.climb(rival, progress);
    }

    pub fn climb(&mut self, rival: f64, progress: &dyn Progress) {
        self.peaks = peaks_after(&self.density(Objective::Posterior, progress), &self.peaks, rival);
        // Exact data push a peak to where rounding lets the covariance only just factorise, and another solver may not.
        if self.peaks.is_empty() {
            self.search(progress);
        }
    }

    /// The log density at its main peak.
    pub fn height(&self) -> f64 {
        self.peaks.first().map_or(f64::NEG_INFINITY, |peak| peak.score.log_density)
    }

    /// Its main peak, or else its first guess.
    pub fn top(&self) -> Array1<f64> {
        self.peaks.first().map_or_else(|| self.first_guess(), Peak::summit)
    }

    pub fn first_guess(&self) -> Array1<f64> {
        self.guides.iter().map(|guide| guide.start).collect()
    }

    pub fn top_setting(&self) -> Array1<f64> {
        self.coordinates.settings(self.top().insert_axis(Axis(0)).view()).remove_axis(Axis(0))
    }

    pub fn candidate(&self) -> &Candidate {
        &self.coordinates.candidate
    }

    /// The likelihoods evaluated so far.
    pub fn evaluations(&self) -> usize {
        self.evaluations.load(Ordering::Relaxed)
    }

    /// Counts likelihoods that `engine` has evaluated.
    pub fn count(&self, evaluations: usize, engine: &Engine, progress: &dyn Progress) {
        self.evaluations.fetch_add(evaluations, Ordering::Relaxed);
        progress
            .evaluated(evaluations, self.budget.spend(engine.take_effort(evaluations), engine.worst_cost()));
    }

    /// How many more likelihoods `engine` may evaluate.
    pub fn budget_left(&self, engine: &Engine, progress: &dyn Progress) -> usize {
        if progress.is_cancelled() { 0 } else { self.budget.left(engine.worst_cost()) }
    }

    /// Its posterior under another engine.
    pub fn density_of<'a>(&'a self, engine: &'a Engine, progress: &'a dyn Progress) -> Density<'a> {
        Density { model: self, engine, objective: Objective::Posterior, progress, pilot: None }
    }

    pub fn density<'a>(&'a self, objective: Objective, progress: &'a dyn Progress) -> Density<'a> {
        let density = |engine, pilot| Density { model: self, engine, objective, progress, pilot };
        density(
            &self.engine,
            self.pilots.iter().rfold(None, |smaller, pilot| Some(Box::new(density(pilot, smaller)))),
        )
    }
}

/// Ever smaller parts of a large data set, which keep both its closest and its farthest pairs.
pub(super) fn pilot_data(data: &Dataset) -> Vec<Arc<Dataset>> {
    let ((stretches, spread), count) = (PILOT, data.count());
    let pilot = |length: usize| {
        let starts = (0..stretches).map(|k| (count - length) * k / (stretches - 1));
        let evenly = (0..spread).map(|k| count * k / spread);
        let mut rows: Vec<usize> = starts.flat_map(|start| start..start + length).chain(evenly).collect();
        rows.sort_unstable();
        rows.dedup();
        Arc::new(data.subset(&rows))
    };
    let larger = Some(count / (THINNING * stretches)).filter(|&length| length > 4 * STRETCH);
    let smallest = Some(STRETCH).filter(|length| count > 2 * (stretches * length + spread));
    larger.into_iter().chain(smallest).map(pilot).collect()
}

pub(crate) struct Density<'a> {
    model: &'a Prepared,
    engine: &'a Engine,
    objective: Objective,
    progress: &'a dyn Progress,
    pilot: Option<Box<Self>>,
}

impl LogDensity for Density<'_> {
    fn guides(&self) -> &[Guide] {
        &self.model.guides
    }

    /// Each score's note is the misfit.
    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        let coordinates = &self.model.coordinates;
        let mut settings = coordinates.settings(points);
        let prior = |(point, setting)| {
            let at = coordinates.prior(point, setting);
            Score::from(
                at.log_prior + if self.objective == Objective::Posterior { at.log_stretch } else { 0.0 },
            )
        };
        let mut scores: Vec<Score> = points.rows().into_iter().zip(settings.rows()).map(prior).collect();
        let possible: Vec<usize> = (0..scores.len()).filter(|&k| scores[k].log_density.is_finite()).collect();
        if possible.len() < scores.len() {
            settings = settings.select(Axis(0), &possible);
        }
        let perfect_fit = (self.objective == Objective::JointMap && !possible.is_empty())
            .then(|| self.engine.log_perfect_fits(&[settings[(0, settings.ncols() - 1)]])[0]);
        let at_once = self.engine.settings_at_once();
        for (rows, settings) in possible.chunks(at_once).zip(settings.axis_chunks_iter(Axis(0), at_once)) {
            if self.progress.is_cancelled() {
                return vec![f64::NEG_INFINITY.into(); scores.len()];
            }
            for (&k, likelihood) in rows.iter().zip(self.engine.likelihoods(settings)) {
                let term = match perfect_fit {
                    Some(perfect) if likelihood.log_likelihood.is_finite() => {
                        perfect - 0.5 * likelihood.misfit
                    }
                    _ => likelihood.log_likelihood,
                };
                scores[k] = Score { note: likelihood.misfit, ..Score::from(scores[k].log_density + term) };
            }
            self.model.count(rows.len(), self.engine, self.progress);
        }
        scores
    }

    fn gradients(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let coordinates = &self.model.coordinates;
        let (settings, axes) = (coordinates.settings(points), &coordinates.axes);
        let wanted: Vec<usize> =
            axes.iter().map(|axis| axis.parameter).filter(|k| k + 1 < settings.ncols()).collect();
        let analytic = match self.engine {
            Engine::Gaussian(process)
                if self.objective == Objective::Posterior && !self.progress.is_cancelled() =>
            {
                process.gradients(settings.view(), &wanted)
            }
            _ => None,
        };
        let Some(likelihoods) = analytic else { return central_differences(self, points) };
        self.model.count(points.nrows(), self.engine, self.progress);
        let mut rows = Array2::zeros((points.nrows(), 1 + axes.len()));
        for ((mut row, point), likelihood) in
            rows.rows_mut().into_iter().zip(points.rows()).zip(likelihoods.rows())
        {
            row.assign(&coordinates.with_prior(point, likelihood[0], likelihood.slice(ndarray::s![1..])));
        }
        rows
    }

    fn budget(&self) -> usize {
        self.model.budget_left(self.engine, self.progress)
    }

    fn cells(&self, most: usize) -> Option<Vec<f64>> {
        period_cells(&self.model.coordinates, self.model.guides.first()?, most)
    }

    fn pilot(&self) -> Option<&dyn LogDensity> {
        Some(self.pilot.as_deref()?)
    }

    fn peaks(&self) -> Option<&[Peak]> {
        Some(&self.model.peaks[..])
            .filter(|peaks| !peaks.is_empty() && self.objective == Objective::Posterior)
    }

    /// Only a model that was set up step by step is. The exact solvers share work between the nodes of a lattice.
    fn is_dear(&self) -> bool {
        let is_dear = match self.engine {
            // Few rows leave long tails, which a lattice follows better. Sites that will not settle make it vast.
            Engine::Latent(latent) if self.engine.plan().is_none() => {
                latent.cost() > DEAR.1 || latent.mismatch() > 0.01
            }
            engine => engine.cost() > DEAR.0,
        };
        is_dear && !self.model.peaks.is_empty()
    }

    fn is_costly(&self) -> bool {
        self.engine.cost() > COSTLY
    }
}
