//! Quasi-Newton ascent from many starts at once, for dimensions in which a Hessian at each step costs too much.

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use crate::LogDensity;
use crate::climb::StartingPoint;

/// Ends an ascent that creeps along a ridge without converging.
const ROUNDS: usize = 150;
/// An ascent ends once several steps together gain less than this.
const TOLERANCE: f64 = 0.01;
/// How many steps are judged together, since a single one may gain little by chance.
const PATIENCE: usize = 4;
/// A density's features are about a unit wide, so a longer step could leap over a mode.
const LONGEST_STEP: f64 = 2.0;
/// An ascent that lags this far behind another, at the pace that it has, is given up.
const NEGLIGIBLE_DROP: f64 = 25.0;
/// Armijo's condition, with its usual constant: a step must gain this share of what the slope promises.
const SUFFICIENT_GAIN: f64 = 1e-4;
/// A step that fails is shortened by this factor.
const BACKTRACKING: f64 = 0.3;
/// A failed step is tried again while it promises this share of the tolerance.
const RETRY_GAIN: f64 = 1e-3;
/// An ascent is taken to gain at most this multiple of what its recent steps did.
const OPTIMISM: f64 = 5.0;
/// The first guess at a variance, over a start's squared width. Those widths are cautious.
const VARIANCE_PER_WIDTH: f64 = 10.0;
/// Ends whose log densities differ by less than this may be on one peak.
const SAME_HEIGHT: f64 = 0.3;
/// They are taken to be, if they are also within this many widths along every axis.
const SAME_PLACE: f64 = 5.0;
/// Ends further than this below the best are dropped. They have stopped rising, so they need less margin.
const KEPT_DROP: f64 = NEGLIGIBLE_DROP / 2.0;

struct Ascent {
    at: Array1<f64>,
    gradient: Array1<f64>,
    /// BFGS's estimate of the inverse of minus the Hessian.
    inverse: Array2<f64>,
    step: Array1<f64>,
    /// The log density after each accepted step.
    heights: Vec<f64>,
    active: bool,
}

impl Ascent {
    fn height(&self) -> f64 {
        self.heights.last().copied().unwrap_or(f64::NEG_INFINITY)
    }

    fn advance(&mut self, height: f64, gradient: ArrayView1<f64>, best: f64) {
        let is_finite = height.is_finite() && gradient.iter().all(|slope| slope.is_finite());
        if !is_finite || height < self.height() + SUFFICIENT_GAIN * self.gradient.dot(&self.step) {
            self.step *= BACKTRACKING;
            self.active = self.gradient.dot(&self.step) > RETRY_GAIN * TOLERANCE;
            return;
        }
        let change = &self.gradient - &gradient;
        let curvature = change.dot(&self.step);
        if curvature > 0.0 {
            let step = self.step.view().insert_axis(Axis(1));
            let moved = self.inverse.dot(&change);
            let cross = step.dot(&moved.view().insert_axis(Axis(0)));
            self.inverse +=
                &((step.dot(&step.t()) * (1.0 + change.dot(&moved) / curvature) - &cross - cross.t())
                    / curvature);
        }
        self.at += &self.step;
        self.gradient.assign(&gradient);
        self.heights.push(height);
        self.step = self.inverse.dot(&gradient);
        self.step *= (LONGEST_STEP / self.step.dot(&self.step).sqrt()).min(1.0);
        let gain = |steps: usize| {
            self.heights.iter().rev().nth(steps).map_or(f64::INFINITY, |earlier| height - earlier)
        };
        self.active =
            gain(PATIENCE) > TOLERANCE && height + OPTIMISM * gain(2 * PATIENCE) > best - NEGLIGIBLE_DROP;
    }
}

/// Where the ascents end, highest first, without those that are far below the best or `rival`.
///
/// Each start comes with the width of its features along each axis. No round but the first starts once
/// `budget` evaluations have been made.
pub(crate) fn ascend(
    density: &dyn LogDensity,
    starts: Vec<StartingPoint>,
    rival: f64,
    budget: usize,
) -> Vec<StartingPoint> {
    let dimension = density.dimension();
    let begin = |start: &StartingPoint| Ascent {
        at: start.at.clone(),
        gradient: Array1::zeros(dimension),
        inverse: Array2::from_diag(&start.widths.mapv(|width| VARIANCE_PER_WIDTH * width * width)),
        step: Array1::zeros(dimension),
        heights: Vec::new(),
        active: true,
    };
    let mut ascents: Vec<Ascent> = starts.iter().map(begin).collect();
    let reserve = density.budget() - budget;
    for _ in (0..ROUNDS).take_while(|&round| round == 0 || density.budget() > reserve) {
        let best = ascents.iter().map(Ascent::height).fold(rival, f64::max);
        let mut active: Vec<&mut Ascent> = ascents.iter_mut().filter(|ascent| ascent.active).collect();
        if active.is_empty() {
            break;
        }
        let points = Array2::from_shape_fn((active.len(), dimension), |(k, axis)| {
            active[k].at[axis] + active[k].step[axis]
        });
        for (ascent, row) in active.iter_mut().zip(density.gradients(points.view()).rows()) {
            ascent.advance(row[0], row.slice(s![1..]), best);
        }
    }
    let mut ends: Vec<(Ascent, _)> = ascents.into_iter().zip(starts).collect();
    ends.sort_by(|a, b| b.0.height().total_cmp(&a.0.height()));
    let floor = ends.first().map_or(rival, |end| end.0.height()) - KEPT_DROP;
    let mut kept: Vec<(f64, StartingPoint)> = Vec::new();
    for (end, start) in ends.into_iter().filter(|end| end.0.height() > floor) {
        let is_same = |(height, other): &(f64, StartingPoint)| {
            height - end.height() < SAME_HEIGHT
                && ((&other.at - &end.at) / &start.widths).iter().all(|widths| widths.abs() < SAME_PLACE)
        };
        if !kept.iter().any(is_same) {
            kept.push((end.height(), StartingPoint { at: end.at, ..start }));
        }
    }
    kept.into_iter().map(|(_, start)| start).collect()
}
