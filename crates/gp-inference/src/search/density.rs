//! A model that is ready to be evaluated, with its peaks and its budget.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use gp_posterior::{Dataset, Failure};
use grid_inference::{
    Cost, Guide, LogDensity, Peak, Profile, Score, central_differences, find_peaks, peak_from, peaks_after,
    peaks_near,
};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::budget::Budget;
use super::coordinates::Coordinates;
use super::guides::{guides, period_cells};
use crate::candidates::Candidate;
use crate::conditioned::{Conditioned, Gaussian, Marginal};
use crate::problem::Problem;
use crate::{Progress, Result};

/// Above this many nanoseconds for a likelihood, their number is what counts.
const COSTLY: f64 = 20_000.0;
/// A search from further points goes on from this many of the peaks that it has.
const KEPT_PEAKS: usize = 3;

pub(crate) struct Prepared {
    pub coordinates: Coordinates,
    pub marginal: Arc<dyn Marginal>,
    /// The same model on ever smaller parts of the data.
    pilots: Vec<Gaussian>,
    guides: Vec<Guide>,
    evaluations: AtomicUsize,
    budget: Budget,
    /// The first cause for which a likelihood could not be computed.
    failure: OnceLock<Failure>,
    /// The peaks that have been found so far, highest mass first.
    pub peaks: Vec<Peak>,
    /// Whether its likelihood was fitted to its peaks step by step. Its density is then too rough for differences,
    /// and shares no work between the nodes of a lattice.
    pub is_approximate: bool,
}

/// Which function of the coordinates is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Objective {
    /// The posterior density over the coordinates.
    Posterior,
    /// The posterior density over the working values.
    Mode,
    /// The prior times the best fit of the field: the joint density without the volume term.
    JointMap,
}

impl Prepared {
    /// On an exact solver, with the data or their pseudo-observations taken as Gaussian.
    pub fn new(candidate: Candidate, problem: &Problem, pilots: &[Arc<Dataset>]) -> Result<Self> {
        let model = candidate.gaussian_model();
        let solve = |dataset| Gaussian::new(&model, dataset, &problem.inference.solver, None);
        let whole = solve(&problem.data.dataset)?;
        let mut pilots = pilots.iter().map(solve).collect::<Result<Vec<_>>>()?;
        pilots.retain(|pilot| 2.0 * pilot.cost() < whole.cost());
        Ok(Self { pilots, ..Self::around(candidate, problem, whole)? })
    }

    pub fn around(candidate: Candidate, problem: &Problem, gaussian: Gaussian) -> Result<Self> {
        let coordinates = Coordinates::new(Arc::new(candidate), &problem.inference.method)?;
        Ok(Self {
            budget: Budget::new(problem, coordinates.axes.len()),
            guides: guides(&coordinates, &problem.data.dataset),
            coordinates,
            marginal: Arc::new(gaussian),
            pilots: Vec::new(),
            evaluations: AtomicUsize::new(0),
            failure: OnceLock::new(),
            peaks: Vec::new(),
            is_approximate: false,
        })
    }

    /// Undoes [`Problem::for_search`]. The method gets a budget of its own, and a fixed grid has no use for peaks.
    pub fn for_method(mut self, problem: &Problem) -> Result<Self> {
        self.budget = Budget::new(problem, self.coordinates.axes.len());
        if problem.inference.method.grid().is_none() {
            return Ok(self);
        }
        let coordinates = Coordinates::new(self.coordinates.candidate, &problem.inference.method)?;
        let guides = guides(&coordinates, &problem.data.dataset);
        Ok(Self { guides, coordinates, peaks: Vec::new(), is_approximate: false, ..self })
    }

    /// Its posterior for a search that starts afresh, and so needs all of its steps whatever they cost.
    fn uncharted<'a>(&'a self, progress: &'a dyn Progress) -> Density<'a> {
        Density { is_charted: false, ..self.density(Objective::Posterior, progress) }
    }

    pub fn search(&mut self, progress: &dyn Progress) {
        if !self.guides.is_empty() {
            self.peaks.clear();
            self.peaks = find_peaks(&self.uncharted(progress));
        }
    }

    /// Climbs from its peaks and from these points too.
    pub fn search_from(&mut self, points: &[Array1<f64>], progress: &dyn Progress) {
        if !points.is_empty() {
            let own = std::mem::take(&mut self.peaks).into_iter().take(KEPT_PEAKS).map(|peak| peak.at);
            let starts = own.chain(points.iter().cloned()).collect();
            self.peaks = peaks_near(&self.uncharted(progress), starts, f64::NEG_INFINITY);
        }
    }

    /// Finds the one peak that a setting leads to, on each pilot in turn and then on all the data.
    pub fn climb_from(&mut self, setting: &Array1<f64>, progress: &dyn Progress) {
        fn follow(density: &dyn LogDensity, start: Array1<f64>) -> Vec<Peak> {
            match density.pilot() {
                Some(pilot) => {
                    let peaks = follow(pilot, start);
                    let followed = peaks.first().and_then(|peak| peak.followed_to(density));
                    followed
                        .map_or_else(|| peaks_after(density, &peaks, f64::NEG_INFINITY), |peak| vec![peak])
                }
                None => peak_from(density, start).into_iter().collect(),
            }
        }
        if !self.guides.is_empty() {
            self.peaks = follow(&self.uncharted(progress), self.coordinates.point(setting.view()));
        }
    }

    /// Its log evidence, if it has no free hyperparameter.
    pub fn fixed_log_evidence(&self, progress: &dyn Progress) -> Option<f64> {
        let height = || self.uncharted(progress).evaluate(Array2::zeros((1, 0)).view())[0].log_density;
        self.guides.is_empty().then(height).filter(|height| height.is_finite())
    }

    /// Takes an approximation in place of its own likelihood.
    pub fn replace(&mut self, marginal: impl Marginal + 'static) {
        self.marginal = Arc::new(marginal);
        self.is_approximate = true;
    }

    /// The same, and follows its peaks there.
    pub fn adopt(&mut self, marginal: impl Marginal + 'static, rival: f64, progress: &dyn Progress) {
        self.replace(marginal);
        self.pilots.clear();
        self.climb(rival, progress);
    }

    pub fn climb(&mut self, rival: f64, progress: &dyn Progress) {
        self.peaks = peaks_after(&self.density(Objective::Posterior, progress), &self.peaks, rival);
        // Exact data push a peak to where rounding lets the covariance only just factorise, and another solver may not.
        if self.peaks.is_empty() {
            self.search(progress);
        }
    }

    /// Follows its main peak after a change of its likelihood, without measuring the whole curvature again.
    pub fn follow(&mut self, progress: &dyn Progress) {
        let density = self.density(Objective::Posterior, progress);
        match self.peaks.first().and_then(|peak| peak.followed_to(&density)) {
            Some(peak) => self.peaks = vec![peak],
            None => self.climb(f64::NEG_INFINITY, progress),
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

    /// Steps of one standard deviation from its main peak, a column each.
    pub fn top_root(&self) -> Array2<f64> {
        self.peaks.first().map_or(Array2::zeros((0, 0)), |peak| peak.root(1.0))
    }

    pub fn first_guess(&self) -> Array1<f64> {
        self.guides.iter().map(|guide| guide.start).collect()
    }

    pub fn top_setting(&self) -> Array1<f64> {
        self.coordinates.setting(self.top().view())
    }

    pub fn candidate(&self) -> &Arc<Candidate> {
        &self.coordinates.candidate
    }

    /// The likelihoods evaluated so far.
    pub fn evaluations(&self) -> usize {
        self.evaluations.load(Ordering::Relaxed)
    }

    /// Why a likelihood could not be computed, if one could not.
    pub fn failure(&self) -> Option<Failure> {
        self.failure.get().copied()
    }

    pub fn note_failure(&self, cause: Failure) {
        self.failure.get_or_init(|| cause);
    }

    /// Counts likelihoods that `marginal` has evaluated.
    pub fn count(&self, evaluations: usize, marginal: &dyn Marginal, progress: &dyn Progress) {
        self.evaluations.fetch_add(evaluations, Ordering::Relaxed);
        let share = self.budget.spend(marginal.take_effort(evaluations), marginal.worst_cost());
        progress.evaluated(evaluations, share);
    }

    /// How many more likelihoods `marginal` may evaluate.
    pub fn budget_left(&self, marginal: &dyn Marginal, progress: &dyn Progress) -> usize {
        if progress.is_cancelled() { 0 } else { self.budget.left(marginal.worst_cost()) }
    }

    /// Its posterior under another likelihood.
    pub fn density_of<'a>(&'a self, marginal: &'a dyn Marginal, progress: &'a dyn Progress) -> Density<'a> {
        Density {
            model: self,
            marginal,
            objective: Objective::Posterior,
            progress,
            pilot: None,
            is_charted: false,
        }
    }

    pub fn density<'a>(&'a self, objective: Objective, progress: &'a dyn Progress) -> Density<'a> {
        let density = |marginal: &'a dyn Marginal, pilot| Density {
            objective,
            pilot,
            ..self.density_of(marginal, progress)
        };
        let pilot = self.pilots.iter().rfold(None, |smaller, pilot| Some(Box::new(density(pilot, smaller))));
        Density { is_charted: true, ..density(&*self.marginal, pilot) }
    }
}

pub(crate) struct Density<'a> {
    model: &'a Prepared,
    marginal: &'a dyn Marginal,
    objective: Objective,
    progress: &'a dyn Progress,
    pilot: Option<Box<Self>>,
    /// Whether the model's own peaks describe it.
    is_charted: bool,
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
                at.log_prior + if self.objective == Objective::Posterior { at.log_jacobian } else { 0.0 },
            )
        };
        let mut scores: Vec<Score> = points.rows().into_iter().zip(settings.rows()).map(prior).collect();
        let possible: Vec<usize> = (0..scores.len()).filter(|&k| scores[k].log_density.is_finite()).collect();
        if possible.len() < scores.len() {
            settings = settings.select(Axis(0), &possible);
        }
        let at_once = self.marginal.settings_at_once();
        for (rows, settings) in possible.chunks(at_once).zip(settings.axis_chunks_iter(Axis(0), at_once)) {
            if self.progress.is_cancelled() {
                return vec![f64::NEG_INFINITY.into(); scores.len()];
            }
            let perfect_fits =
                (self.objective == Objective::JointMap).then(|| self.marginal.log_perfect_fits(settings));
            for (place, (&k, likelihood)) in rows.iter().zip(self.marginal.likelihoods(settings)).enumerate()
            {
                scores[k] = match likelihood {
                    Ok(found) => {
                        let fit = perfect_fits.as_ref().map(|perfect| perfect[place] - 0.5 * found.misfit);
                        let log_density = scores[k].log_density + fit.unwrap_or(found.log_likelihood);
                        Score { note: found.misfit, ..log_density.into() }
                    }
                    Err(cause) => {
                        self.model.note_failure(cause);
                        f64::NEG_INFINITY.into()
                    }
                };
            }
            self.model.count(rows.len(), self.marginal, self.progress);
        }
        scores
    }

    fn gradients(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let coordinates = &self.model.coordinates;
        let wanted: Vec<usize> = coordinates.axes.iter().map(|axis| axis.parameter).collect();
        let is_analytic = self.objective == Objective::Posterior && !self.progress.is_cancelled();
        let analytic =
            is_analytic.then(|| self.marginal.gradients(coordinates.settings(points).view(), &wanted));
        let Some(likelihoods) = analytic.flatten() else { return central_differences(self, points) };
        self.model.count(points.nrows(), self.marginal, self.progress);
        let mut rows = Array2::zeros((points.nrows(), 1 + wanted.len()));
        for ((mut row, point), likelihood) in
            rows.rows_mut().into_iter().zip(points.rows()).zip(likelihoods.rows())
        {
            row.assign(&coordinates.with_prior(point, likelihood[0], likelihood.slice(ndarray::s![1..])));
        }
        rows
    }

    fn budget(&self) -> usize {
        self.model.budget_left(self.marginal, self.progress)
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

    fn profile(&self) -> Profile {
        let is_approximate = self.model.is_approximate;
        let cost = if is_approximate && self.is_charted && self.marginal.is_prohibitive() {
            Cost::Prohibitive
        } else if self.marginal.cost() > COSTLY {
            Cost::Costly
        } else {
            Cost::Cheap
        };
        Profile { cost, is_approximate }
    }
}
