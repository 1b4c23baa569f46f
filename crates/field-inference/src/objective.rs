//! Minus the log of the joint density, averaged over mirrored deviations: the Kullback-Leibler divergence up to a constant.

use likelihoods::{Distribution, Mirrored, Observed};
use ndarray::{Array1, Array2, aview1};
use rayon::prelude::*;

use crate::metric::State;
use crate::problem::Model;
use crate::torus::Modes;

/// The step of differences, far under the width of the coordinates' features and far over rounding.
const STEP: f64 = 1e-3;
/// A cap on the slope of a log amplitude. Steeper ones belong to modes that are lost in rounding.
const STEEPEST_GROWTH: f64 = 30.0;

/// The objective at one point.
pub(crate) struct Evaluation {
    pub value: f64,
    /// The function behind each observation.
    pub centre: Vec<f64>,
    /// The mean over all sides of the log likelihood's slope, and of the Fisher information.
    slopes: Vec<f64>,
    pub information: Vec<f64>,
}

impl Model<'_> {
    /// The part of the log likelihood that does not depend on the function.
    fn constants(&self, distribution: &Distribution) -> f64 {
        let Observed { y, sizes, .. } = self.problem.observed;
        y.iter().zip(sizes).map(|(&y, &size)| distribution.constant(y, size)).sum()
    }

    fn has_fixed_constants(&self) -> bool {
        let family = self.problem.observed.family;
        family.is_discrete() && family.parameters().is_empty()
    }

    /// The constants that a hyperparameter can change. The objective leaves out the others, which are slow to sum.
    fn changing_constants(&self, distribution: &Distribution) -> f64 {
        if self.has_fixed_constants() { 0.0 } else { self.constants(distribution) }
    }

    /// The log joint density at an evaluation without deviations, less the ½ ln 2π of each standard normal.
    pub fn log_joint(&self, globals: &[f64], at: &Evaluation) -> f64 {
        let left_out =
            if self.has_fixed_constants() { self.constants(&self.distribution(globals)) } else { 0.0 };
        left_out - at.value
    }

    fn mirrored(&self, distribution: &Distribution, centre: &[f64], offset: &[f64]) -> Mirrored {
        distribution.mirrored(&self.problem.observed.y, &self.problem.observed.sizes, centre, offset)
    }

    fn log_prior(&self, globals: &[f64]) -> f64 {
        let (point, coefficients) = globals.split_at(self.free());
        self.problem.hyperparameters.log_prior(point) - 0.5 * aview1(coefficients).dot(&aview1(coefficients))
    }

    /// `offsets` has what each deviation adds behind the observations.
    pub fn evaluate(&self, state: &State, amplitudes: &Modes, offsets: &[Vec<f64>]) -> Evaluation {
        let distribution = self.distribution(&state.globals);
        let centre = self.behind_data(amplitudes, &state.white, &state.globals, false);
        let pairs: Vec<Mirrored> =
            offsets.par_iter().map(|offset| self.mirrored(&distribution, &centre, offset)).collect();
        let share = (offsets.len() as f64).recip();
        let mean = |column: fn(&Mirrored) -> &[f64]| {
            pairs.iter().fold(Array1::zeros(centre.len()), |sum, pair| sum + aview1(column(pair))) * share
        };
        let fit = pairs.iter().map(|pair| pair.log_likelihood * share).sum::<f64>()
            + self.changing_constants(&distribution);
        Evaluation {
            value: 0.5 * state.white.dot(&state.white) - self.log_prior(&state.globals) - fit,
            slopes: mean(|pair| &pair.slopes).to_vec(),
            information: mean(|pair| &pair.information).to_vec(),
            centre,
        }
    }

    /// Minus the objective's gradient, but for what [`Model::direct`] gives.
    pub fn forces(
        &self,
        state: &State,
        amplitudes: &Modes,
        growth: &[Option<Modes>],
        at: &Evaluation,
    ) -> State {
        let pull = self.trace_back(amplitudes, &at.slopes);
        let on_kernel = along(growth, &(&pull * &state.white));
        let on_covariates = self.problem.covariates.iter().map(|term| aview1(term).dot(&aview1(&at.slopes)));
        State { globals: on_kernel.into_iter().chain(on_covariates).collect(), white: pull - &state.white }
    }

    /// The force on the globals and their curvature, from the prior and from the likelihood's own hyperparameters.
    pub fn direct(
        &self,
        globals: &[f64],
        at: &Evaluation,
        offsets: &[Vec<f64>],
    ) -> (Array1<f64>, Array2<f64>) {
        let mut known: Vec<(Distribution, f64)> = Vec::new();
        let has_own = (0..globals.len())
            .any(|k| self.distribution(&nudged(globals, &[(k, STEP)])) != self.distribution(globals));
        let height = |moves: &[(usize, f64)]| {
            let point = nudged(globals, moves);
            let distribution = self.distribution(&point);
            if has_own && known.iter().all(|(other, _)| *other != distribution) {
                let pair =
                    |offset: &Vec<f64>| self.mirrored(&distribution, &at.centre, offset).log_likelihood;
                let total: f64 = offsets.par_iter().map(pair).collect::<Vec<_>>().iter().sum();
                known.push((
                    distribution.clone(),
                    total / offsets.len() as f64 + self.changing_constants(&distribution),
                ));
            }
            self.log_prior(&point)
                + known.iter().find(|(other, _)| *other == distribution).map_or(0.0, |(_, fit)| *fit)
        };
        differences(globals.len(), height)
    }

    /// The same from the prior alone.
    pub fn of_prior(&self, globals: &[f64]) -> (Array1<f64>, Array2<f64>) {
        differences(globals.len(), |moves| self.log_prior(&nudged(globals, moves)))
    }

    /// The derivative of each row's log standard deviation by each coordinate that changes it, for Gaussian data.
    pub fn noise_growth(&self, globals: &[f64]) -> Vec<Option<Array1<f64>>> {
        let here = self.distribution(globals);
        let by = |k: usize| {
            let there = self.distribution(&nudged(globals, &[(k, STEP)]));
            let slope =
                |size: f64| 0.5 * (here.information(size, 0.0) / there.information(size, 0.0)).ln() / STEP;
            (there != here).then(|| aview1(&self.problem.observed.sizes).mapv(slope))
        };
        (0..self.free()).map(by).collect()
    }

    /// The derivative of the log amplitudes by each coordinate that changes them.
    pub fn growth(&self, globals: &[f64], amplitudes: &Modes) -> Vec<Option<Modes>> {
        let by = |k: usize| {
            let point = nudged(globals, &[(k, STEP)]);
            (self.theta(&point) != self.theta(globals)).then(|| {
                (self.amplitudes(&point) / amplitudes)
                    .mapv_into(|ratio| ((ratio - 1.0) / STEP).clamp(-STEEPEST_GROWTH, STEEPEST_GROWTH))
            })
        };
        (0..self.free()).into_par_iter().map(by).collect()
    }
}

/// The product of `values` with each direction, or zero where there is none.
pub(crate) fn along(directions: &[Option<Modes>], values: &Modes) -> Array1<f64> {
    directions
        .iter()
        .map(|direction| direction.as_ref().map_or(0.0, |direction| direction.dot(values)))
        .collect()
}

/// The gradient and minus the Hessian of a height, which is given at moves along some of `count` coordinates.
fn differences(count: usize, mut height: impl FnMut(&[(usize, f64)]) -> f64) -> (Array1<f64>, Array2<f64>) {
    let force = (0..count).map(|k| (height(&[(k, STEP)]) - height(&[(k, -STEP)])) / (2.0 * STEP)).collect();
    let curvature = Array2::from_shape_fn((count, count), |(i, j)| {
        let second = match i == j {
            true => height(&[(i, STEP)]) + height(&[(i, -STEP)]) - 2.0 * height(&[]),
            false => {
                height(&[(i, STEP), (j, STEP)]) - height(&[(i, STEP)]) - height(&[(j, STEP)]) + height(&[])
            }
        };
        -second / (STEP * STEP)
    });
    (force, curvature)
}

fn nudged(globals: &[f64], moves: &[(usize, f64)]) -> Vec<f64> {
    let mut point = globals.to_vec();
    moves.iter().for_each(|&(k, step)| point[k] += step);
    point
}
