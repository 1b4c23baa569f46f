//! A finer plan tilts the log likelihood at the peak, and that tilt says how far it would move the posterior.

use grid_inference::LogDensity;
use ndarray::{Array1, Array2, s};

use super::density::{Objective, Prepared};
use crate::Progress;
use crate::engine::Engine;

/// A peak is only followed once it has moved this many standard deviations.
const FAR: f64 = 3.0;

/// How far a finer plan would move the posterior.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Deviation {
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

/// A model that is still in the race.
pub(super) struct Runner<'a> {
    pub model: &'a mut Prepared,
    /// Its last peak, and then one standard deviation from it along each column of `root`.
    points: Array2<f64>,
    root: Array2<f64>,
    /// The log density at each, on its present plan.
    pub heights: Array1<f64>,
    /// The slopes that later plans have added since.
    tilt: Array1<f64>,
    is_stale: bool,
}

/// A runner on a finer plan.
pub(super) struct Trial {
    pub engine: Engine,
    /// What it adds to the runner's heights. Only the first is known where the others do not matter.
    pub changes: Array1<f64>,
}

impl Trial {
    pub fn slopes(&self) -> Array1<f64> {
        self.changes
            .slice(s![1..])
            .mapv(|change| Some(change - self.changes[0]).filter(|slope| slope.is_finite()).unwrap_or(0.0))
    }
}

impl<'a> Runner<'a> {
    pub fn new(model: &'a mut Prepared, progress: &dyn Progress) -> Self {
        let (top, root) =
            (model.top(), model.peaks.first().map_or(Array2::zeros((0, 0)), |peak| peak.root(1.0)));
        let points = Array2::from_shape_fn((1 + root.ncols(), top.len()), |(row, axis)| {
            top[axis] + if row > 0 { root[(axis, row - 1)] } else { 0.0 }
        });
        let heights = model
            .density(Objective::Posterior, progress)
            .evaluate(points.view())
            .iter()
            .map(|score| score.log_density)
            .collect();
        Self { tilt: Array1::zeros(root.ncols()), model, points, root, heights, is_stale: false }
    }

    pub fn height(&self) -> f64 {
        self.heights[0] + 0.5 * self.tilt.dot(&self.tilt)
    }

    /// Fills in a trial's changes at these of the points.
    pub fn measure(&self, trial: &mut Trial, rows: std::ops::Range<usize>, progress: &dyn Progress) {
        let scores =
            self.model.density_of(&trial.engine, progress).evaluate(self.points.slice(s![rows.clone(), ..]));
        rows.zip(scores).for_each(|(row, score)| trial.changes[row] = score.log_density - self.heights[row]);
    }

    pub fn deviation(&self, trial: &Trial) -> Deviation {
        let slopes = trial.slopes();
        let shifts = self.root.rows().into_iter().map(|row| row.dot(&slopes).abs() / row.dot(&row).sqrt());
        Deviation { shift: shifts.fold(0.0, f64::max), gain: trial.changes[0] }
    }

    pub fn advance(mut self, trial: Trial, progress: &dyn Progress) -> Self {
        self.tilt += &trial.slopes();
        self.heights += &trial.changes;
        (self.model.engine, self.is_stale) = (trial.engine, true);
        if self.tilt.dot(&self.tilt) > FAR * FAR { Self::new(self.finish(progress), progress) } else { self }
    }

    pub fn finish(self, progress: &dyn Progress) -> &'a mut Prepared {
        if self.is_stale {
            self.model.peaks.iter_mut().take(1).for_each(|peak| peak.last_step += &self.root.dot(&self.tilt));
            self.model.climb(f64::NEG_INFINITY, progress);
        }
        self.model
    }
}
