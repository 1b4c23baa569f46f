//! A finer plan tilts the log likelihood at the peak, and that tilt says how far it would move the posterior.

use gp_posterior::Conditioning;
use grid_inference::{LogDensity, Posterior};
use ndarray::{Array1, Array2, s};

use crate::Progress;
use crate::conditioned::Gaussian;
use crate::search::{Objective, Prepared};

/// A peak is only followed once it has moved this many standard deviations.
const FAR: f64 = 3.0;
/// A shift of more standard deviations than this gets a warning.
const NOTABLE: f64 = 0.5;

/// How far a finer plan would move the posterior.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Deviation {
    /// The largest shift of a hyperparameter, in its standard deviations.
    pub shift: f64,
    /// The change of the log likelihood at the peak.
    pub gain: f64,
}

impl Deviation {
    pub fn worse(self, other: Self) -> Self {
        Self {
            shift: self.shift.max(other.shift),
            gain: if other.gain.abs() > self.gain.abs() { other.gain } else { self.gain },
        }
    }
}

/// That of each rival model, where it was measured.
#[derive(Default)]
pub(crate) struct Deviations(pub(super) Vec<Option<Deviation>>);

impl Deviations {
    /// Adds what is known of each model's approximation to its posterior.
    pub fn describe(&self, models: &[Prepared], posteriors: &mut [Option<Posterior>]) {
        for ((model, posterior), deviation) in models.iter().zip(posteriors).zip(&self.0) {
            let (Some(plan), Some(posterior), Some(Deviation { shift, gain })) =
                (model.marginal.plan(), posterior, *deviation)
            else {
                continue;
            };
            let Conditioning { neighbours, knots, .. } = plan.conditioning();
            posterior.diagnostics.extend([
                ("vecchia_neighbours", neighbours as f64),
                ("vecchia_knots", knots as f64),
                ("vecchia_shift", shift),
                ("vecchia_log_likelihood_error", gain.abs()),
            ]);
            posterior.warnings.extend((shift > NOTABLE).then(|| {
                format!(
                    "The Vecchia approximation has not settled at `neighbours` = {neighbours}: a finer one would move a \
                     hyperparameter by {shift:.1} of its standard deviations, so their intervals are too narrow."
                )
            }));
        }
    }
}

/// A model that may yet have weight, measured around its peak.
pub(super) struct Contender<'a> {
    pub model: &'a mut Prepared,
    pub deviation: &'a mut Option<Deviation>,
    /// Its last peak, and then one standard deviation from it along each column of `root`.
    points: Array2<f64>,
    root: Array2<f64>,
    /// The log density at each, on its present plan.
    pub heights: Array1<f64>,
    /// The slopes that later plans have added since.
    tilt: Array1<f64>,
    has_moved: bool,
}

/// A contender on a finer plan.
pub(super) struct Trial {
    pub gaussian: Gaussian,
    pub conditioning: Conditioning,
    /// What it adds to the contender's heights, as far as that has been measured.
    pub changes: Vec<f64>,
}

impl Trial {
    /// What it adds at the peak.
    pub fn gain(&self) -> f64 {
        self.changes[0]
    }

    fn slopes(&self) -> Array1<f64> {
        let slope =
            |change: &f64| Some(change - self.gain()).filter(|slope| slope.is_finite()).unwrap_or(0.0);
        self.changes[1..].iter().map(slope).collect()
    }
}

impl<'a> Contender<'a> {
    pub fn new(
        model: &'a mut Prepared,
        deviation: &'a mut Option<Deviation>,
        progress: &dyn Progress,
    ) -> Self {
        let top = model.top();
        let root = model.top_root();
        let points = Array2::from_shape_fn((1 + root.ncols(), top.len()), |(row, axis)| {
            top[axis] + if row > 0 { root[(axis, row - 1)] } else { 0.0 }
        });
        let scores = model.density(Objective::Posterior, progress).evaluate(points.view());
        let heights = scores.iter().map(|score| score.log_density).collect();
        Self { tilt: Array1::zeros(root.ncols()), model, deviation, points, root, heights, has_moved: false }
    }

    pub fn height(&self) -> f64 {
        self.heights[0] + 0.5 * self.tilt.dot(&self.tilt)
    }

    /// Measures a trial's changes at the first `count` of the points.
    pub fn measure(&self, trial: &mut Trial, count: usize, progress: &dyn Progress) {
        let rows = trial.changes.len()..count;
        let scores = self
            .model
            .density_of(&trial.gaussian, progress)
            .evaluate(self.points.slice(s![rows.clone(), ..]));
        trial.changes.extend(rows.zip(scores).map(|(row, score)| score.log_density - self.heights[row]));
    }

    pub fn deviation_under(&self, trial: &Trial) -> Deviation {
        let slopes = trial.slopes();
        let shifts = self.root.rows().into_iter().map(|row| row.dot(&slopes).abs() / row.dot(&row).sqrt());
        Deviation { shift: shifts.fold(0.0, f64::max), gain: trial.gain() }
    }

    pub fn advance(mut self, trial: Trial, progress: &dyn Progress) -> Self {
        self.tilt += &trial.slopes();
        self.heights += &ndarray::aview1(&trial.changes);
        self.model.replace(trial.gaussian);
        self.has_moved = true;
        if self.tilt.dot(&self.tilt) > FAR * FAR {
            self.follow_peak(progress);
            Self::new(self.model, self.deviation, progress)
        } else {
            self
        }
    }

    pub fn follow_peak(&mut self, progress: &dyn Progress) {
        if self.has_moved {
            self.model.peaks.iter_mut().take(1).for_each(|peak| peak.last_step += &self.root.dot(&self.tilt));
            // A variant has too many hyperparameters to measure their whole curvature at each step.
            match self.model.candidate().variant.is_plain() {
                true => self.model.climb(f64::NEG_INFINITY, progress),
                false => self.model.follow(progress),
            }
        }
    }
}
