//! Minus the log of the joint density, averaged over mirrored deviations: the Kullback-Leibler divergence up to a constant.

use likelihoods::{Observed, Scatter};
use linalg_core::{Block, LANES, Vector, with_lanes};
use ndarray::{Array1, Array2, aview1};
use rayon::prelude::*;

use crate::metric::State;
use crate::problem::Model;
use crate::torus::Modes;

const STEP: f64 = 1e-3;

/// The objective at one point.
pub(crate) struct Evaluation {
    pub value: f64,
    /// The function behind each observation.
    pub centre: Vec<f64>,
    /// The mean over all sides of the log likelihood's slope, and of the Fisher information.
    slopes: Vec<f64>,
    pub information: Vec<f64>,
}

/// For one pair of sides: the mean log likelihood, and each row's mean slope and information.
#[inline(always)]
fn mirrored<V: Vector>(
    zero: V,
    scatter: &Scatter,
    observed: &Observed,
    centre: &[f64],
    offset: &[f64],
) -> (f64, [Vec<f64>; 2]) {
    let (mut total, mut out) = (0.0, [(); 2].map(|()| Vec::with_capacity(centre.len())));
    for start in (0..centre.len()).step_by(LANES) {
        let rows = start..centre.len().min(start + LANES);
        let [y, size, centre, offset] = [&observed.y[..], &observed.sizes, centre, offset]
            .map(|column| Block::padded(column[rows.clone()].iter().copied()));
        let (y, size, centre, offset) =
            (zero.load(&y), zero.load(&size), zero.load(&centre), zero.load(&offset));
        let (up, down) = (scatter.terms(y, size, centre + offset), scatter.terms(y, size, centre - offset));
        let information =
            scatter.information(size, centre + offset) + scatter.information(size, centre - offset);
        total += 0.5 * (up[0] + down[0]).block().0[..rows.len()].iter().sum::<f64>();
        let sums = [up[1] + down[1], information];
        for k in 0..2 {
            out[k].extend_from_slice(&(sums[k] * 0.5).block().0[..rows.len()]);
        }
    }
    (total, out)
}

impl Model<'_> {
    fn constants(&self, scatter: &Scatter) -> f64 {
        let Observed { family, y, sizes } = self.problem.observed;
        if family.keys().is_empty() {
            0.0
        } else {
            y.iter().zip(sizes).map(|(&y, &size)| scatter.constant(y, size)).sum()
        }
    }

    fn log_prior(&self, globals: &[f64]) -> f64 {
        let (point, coefficients) = globals.split_at(self.free());
        self.problem.hyperparameters.log_prior(point) - 0.5 * aview1(coefficients).dot(&aview1(coefficients))
    }

    /// `offsets` has what each deviation adds behind the observations.
    pub fn evaluate(&self, state: &State, amplitudes: &Modes, offsets: &[Vec<f64>]) -> Evaluation {
        let (scatter, centre) =
            (self.scatter(&state.globals), self.behind_data(amplitudes, &state.white, &state.globals, false));
        let pair = |offset: &Vec<f64>| with_lanes!(zero => mirrored(zero, &scatter, self.problem.observed, &centre, offset));
        let (pairs, share): (Vec<_>, _) =
            (offsets.par_iter().map(pair).collect(), (offsets.len() as f64).recip());
        let mean = |k: usize| {
            pairs.iter().fold(Array1::zeros(centre.len()), |sum, (_, columns)| sum + aview1(&columns[k]))
                * share
        };
        let fit = pairs.iter().map(|(total, _)| total * share).sum::<f64>() + self.constants(&scatter);
        Evaluation {
            value: 0.5 * state.white.dot(&state.white) - self.log_prior(&state.globals) - fit,
            slopes: mean(0).to_vec(),
            information: mean(1).to_vec(),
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
        let mut known: Vec<(Scatter, f64)> = Vec::new();
        let has_own =
            (0..globals.len()).any(|k| self.scatter(&nudged(globals, &[(k, STEP)])) != self.scatter(globals));
        let mut height = |moves: &[(usize, f64)]| {
            let point = nudged(globals, moves);
            let scatter = self.scatter(&point);
            if has_own && known.iter().all(|(other, _)| *other != scatter) {
                let pair = |offset: &Vec<f64>| {
                    with_lanes!(zero => mirrored(zero, &scatter, self.problem.observed, &at.centre, offset)).0
                };
                let total: f64 = offsets.par_iter().map(pair).collect::<Vec<_>>().iter().sum();
                known.push((scatter, total / offsets.len() as f64 + self.constants(&scatter)));
            }
            self.log_prior(&point)
                + known.iter().find(|(other, _)| *other == scatter).map_or(0.0, |(_, fit)| *fit)
        };
        let force = (0..globals.len())
            .map(|k| (height(&[(k, STEP)]) - height(&[(k, -STEP)])) / (2.0 * STEP))
            .collect();
        let curvature = Array2::from_shape_fn((globals.len(), globals.len()), |(i, j)| {
            let second = match i == j {
                true => height(&[(i, STEP)]) + height(&[(i, -STEP)]) - 2.0 * height(&[]),
                false => {
                    height(&[(i, STEP), (j, STEP)]) - height(&[(i, STEP)]) - height(&[(j, STEP)])
                        + height(&[])
                }
            };
            -second / (STEP * STEP)
        });
        (force, curvature)
    }

    /// The derivative of the log amplitudes by each coordinate that changes them.
    pub fn growth(&self, globals: &[f64], amplitudes: &Modes) -> Vec<Option<Modes>> {
        let by = |k: usize| {
            let point = nudged(globals, &[(k, STEP)]);
            (self.theta(&point) != self.theta(globals)).then(|| {
                (self.amplitudes(&point) / amplitudes)
                    .mapv_into(|ratio| ((ratio - 1.0) / STEP).clamp(-30.0, 30.0))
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

fn nudged(globals: &[f64], moves: &[(usize, f64)]) -> Vec<f64> {
    let mut point = globals.to_vec();
    moves.iter().for_each(|&(k, step)| point[k] += step);
    point
}
