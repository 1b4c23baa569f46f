//! Draws samples from the metric and moves their mean, in turn, until that stands still.

use gp_posterior::Prediction;
use ndarray::{Array1, Array2, Zip, aview1, s};
use rayon::prelude::*;

use crate::metric::{Coupling, Metric, State, power};
use crate::objective::{Evaluation, along};
use crate::problem::Model;
use crate::spectrum::{padding, ties_edges};
use crate::torus::Modes;
use crate::{FieldPosterior, Problem};

const MOST_ITERATIONS: usize = 40;
const MOST_STALLS: usize = 3;
/// It has converged once a step moves the hyperparameters, and the typical mode, by less than this many standard deviations.
const SETTLED: f64 = 0.3;
/// The mirrored pairs while it iterates, and in the result: the fewest, the most, and the modes in all between those.
const PAIRS: [(usize, usize, usize); 2] = [(4, 32, 1_000_000), (32, 200, 6_000_000)];

/// The error left in a sample, in squared standard deviations: while iterating, and in the result for each fixed mode.
const SAMPLE_ERRORS: (f64, f64) = (1.0, 0.02);

/// What [`infer`] found.
pub struct Inferred {
    /// The field.
    pub field: FieldPosterior,
    /// The function behind each observation.
    pub rows: Prediction,
    /// The mean of the hyperparameters' coordinates.
    pub point: Array1<f64>,
    /// Their covariance is this times its transpose.
    pub root: Array2<f64>,
    /// How many times the mean was moved.
    pub iterations: usize,
    /// The length of its last step, in standard deviations.
    pub last_step: f64,
    /// Whether a scale is so long that no affordable padding keeps opposite edges apart.
    pub ties_edges: bool,
}

impl Inferred {
    /// Whether it passed its convergence test.
    pub fn has_converged(&self) -> bool {
        self.last_step < SETTLED
    }
}

struct Descent<'a> {
    model: &'a Model<'a>,
    state: State,
    amplitudes: Modes,
    at: Evaluation,
    /// The number of deviations. Each keeps its noise, so that the iteration has a fixed point to reach.
    pairs: usize,
    /// What each adds behind the observations. Without samples there is one, of zeros.
    offsets: Vec<Vec<f64>>,
    coupling: Coupling,
    iterations: usize,
    /// How many steps found nothing lower.
    stalls: usize,
    last_step: f64,
}

fn pairs(model: &Model, (fewest, most, modes): (usize, usize, usize)) -> usize {
    (modes / model.torus.count()).clamp(fewest, most).next_multiple_of(2)
}

impl<'a> Descent<'a> {
    fn new(model: &'a Model<'a>, start: &[f64]) -> Self {
        let globals = [start, &vec![0.0; model.problem.covariates.len()]].concat();
        let (amplitudes, state) =
            (model.amplitudes(&globals), State { globals, white: Modes::zeros(model.torus.length()) });
        let offsets = vec![vec![0.0; model.problem.observed.y.len()]];
        let at = model.evaluate(&state, &amplitudes, &offsets);
        Self {
            model,
            state,
            amplitudes,
            at,
            pairs: 0,
            offsets,
            coupling: Coupling::default(),
            iterations: 0,
            stalls: 0,
            last_step: f64::INFINITY,
        }
    }

    fn seed(&self, pair: usize) -> u64 {
        self.model.problem.seed.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(pair as u64)
    }

    /// Finds the most probable field at the first hyperparameters, and then moves all with this many pairs.
    fn run(&mut self, pairs: usize) -> Option<()> {
        for _ in 0..MOST_ITERATIONS {
            if self.step(false)? < 0.5 {
                break;
            }
        }
        self.pairs = pairs;
        while self.last_step >= SETTLED && self.iterations < MOST_ITERATIONS && self.stalls < MOST_STALLS {
            (self.last_step, self.iterations) = (self.step(true)?, self.iterations + 1);
        }
        Some(())
    }

    /// Draws the deviations, and returns the slope of the log volume that they fill by each coordinate.
    ///
    /// That is the mean of what scaling the deviations would cost, as the trace of growth × (1 − M⁻¹). Estimated from
    /// the noise that each came from, it has far less scatter.
    fn resample(&self, metric: &Metric, growth: &[Option<Modes>]) -> (Vec<Vec<f64>>, Array1<f64>) {
        let draw = |pair: usize| {
            let (noise, white) = metric.draw(self.seed(pair), SAMPLE_ERRORS.0);
            (self.model.observe(&self.amplitudes, &white), along(growth, &((white - &noise) * &noise)))
        };
        let (drawn, slopes): (Vec<_>, Vec<_>) = (0..self.pairs).into_par_iter().map(draw).unzip();
        (drawn, slopes.iter().fold(Array1::zeros(growth.len()), |sum, own| sum + own / slopes.len() as f64))
    }

    /// One Newton step with the metric for a Hessian. Returns its length in standard deviations.
    fn step(&mut self, moves_kernel: bool) -> Option<f64> {
        let (model, state) = (self.model, &self.state);
        (model.problem.goes_on)().then_some(())?;
        let metric = Metric::new(model, &self.amplitudes, std::mem::take(&mut self.at.information));
        let growth = if moves_kernel {
            model.growth(&state.globals, &self.amplitudes)
        } else {
            vec![None; model.free()]
        };
        let earlier = std::mem::take(&mut self.coupling.absorbed);
        let (coupling, (drawn, volume)) =
            rayon::join(|| metric.couple(&state.white, &growth, earlier), || self.resample(&metric, &growth));
        if !drawn.is_empty() {
            self.offsets = drawn;
        }
        let at = model.evaluate(state, &self.amplitudes, &self.offsets);
        let (forces, (direct, curvature)) = (
            model.forces(state, &self.amplitudes, &growth, &at),
            model.direct(&state.globals, &at, &self.offsets),
        );
        let drifts = coupling.drifts(&state.white, &growth);
        let mut force = direct + aview1(&forces.globals) + along(&drifts, &forces.white);
        force
            .iter_mut()
            .zip(&volume)
            .for_each(|(force, volume)| *force = if moves_kernel { *force + volume } else { 0.0 });
        let precision =
            coupling.doubled(if self.pairs == 0 { 0 } else { model.free() }) + power(&curvature, 1.0)?;
        let mut change = power(&precision, -1.0)?.dot(&force);
        let of_globals = change.dot(&force).max(0.0).sqrt();
        change /= change.slice(s![..model.free()]).fold(1.0, |longest, own| f64::max(longest, own.abs()));
        let expected = (&forces.white * &forces.white).dot(&(1.0 - &metric.fixed));
        let mut white = metric.solve(
            forces.white.clone(),
            Modes::zeros(forces.white.len()),
            3e-3 * expected + 1e-4 * metric.freedom(),
        );
        let of_modes = (white.dot(&forces.white).max(0.0) / metric.freedom()).sqrt();
        drifts
            .into_iter()
            .zip(&change)
            .for_each(|(drift, change)| drift.iter().for_each(|drift| white.scaled_add(*change, drift)));
        let (gain, step) =
            (volume.dot(&change.slice(s![..model.free()])), State { globals: change.to_vec(), white });
        let (fixed, value) = (metric.fixed, at.value);
        (self.at, self.coupling) = (at, coupling);
        let is_stuck = !(0..12)
            .map(|halvings| 0.5f64.powi(halvings))
            .any(|share| self.try_step(&step, share, (&growth, &fixed), value + share * gain));
        self.stalls += usize::from(is_stuck && moves_kernel);
        Some(of_modes.max(of_globals)).filter(|length| length.is_finite())
    }

    /// Takes this share of a step if it goes below `value`.
    ///
    /// The data fix amplitude times mode, which is a curved ridge. So modes are rescaled as far as they are fixed.
    fn try_step(
        &mut self,
        step: &State,
        share: f64,
        (growth, fixed): (&[Option<Modes>], &Modes),
        value: f64,
    ) -> bool {
        let globals: Vec<f64> =
            self.state.globals.iter().zip(&step.globals).map(|(own, change)| own + share * change).collect();
        let (mut white, mut amplitudes) = (&self.state.white + &(&step.white * share), None);
        for (growth, change) in growth
            .iter()
            .zip(&step.globals)
            .filter_map(|(growth, change)| Some((growth.as_ref()?, share * change)))
        {
            Zip::from(&mut white)
                .and(growth)
                .and(fixed)
                .and(&self.state.white)
                .for_each(|white, growth, fixed, own| *white += change * growth * fixed * own);
            amplitudes.get_or_insert_with(|| self.model.amplitudes(&globals));
        }
        if let Some(new) = &amplitudes {
            Zip::from(&mut white)
                .and(new)
                .and(&self.amplitudes)
                .and(fixed)
                .for_each(|white, new, old, fixed| *white *= (old / new).powf(*fixed));
        }
        let state = State { globals, white };
        let at = self.model.evaluate(&state, amplitudes.as_ref().unwrap_or(&self.amplitudes), &self.offsets);
        let is_lower = at.value < value;
        if is_lower {
            (self.state, self.at) = (state, at);
            amplitudes.into_iter().for_each(|new| self.amplitudes = new);
        }
        is_lower
    }

    fn mean_field(&self) -> Vec<f64> {
        let nodes = self.model.torus.synthesise(&self.amplitudes * &self.state.white, self.model.torus.nodes);
        nodes.into_iter().map(|node| node + self.model.problem.level.mu).collect()
    }

    fn finish(mut self) -> Option<Inferred> {
        let (model, state, free) = (self.model, &self.state, self.model.free());
        let (metric, growth) = (
            Metric::new(model, &self.amplitudes, self.at.information.clone()),
            model.growth(&state.globals, &self.amplitudes),
        );
        let coupling = metric.couple(&state.white, &growth, std::mem::take(&mut self.coupling.absorbed));
        let precision =
            coupling.doubled(free) + power(&model.direct(&state.globals, &self.at, &self.offsets).1, 1.0)?;
        let (root, count) = (power(&precision, -0.5)?, pairs(model, PAIRS[1]));
        let mut field = FieldPosterior::new(
            model.problem.field.clone(),
            [&self.mean_field(), &state.globals[free..]].concat(),
            count,
        );
        let mut rows = Prediction {
            variance: vec![0.0; self.at.centre.len()],
            mean: std::mem::take(&mut self.at.centre),
        };
        self.offsets.clear();
        for first in (0..count).step_by(8) {
            let draw = |pair: usize| {
                let seed = self.seed(pair + (1 << 32));
                let State { globals, white } = coupling.widen(
                    metric.draw(seed, SAMPLE_ERRORS.1 * metric.freedom()).1,
                    &state.white,
                    &growth,
                    &root,
                    seed,
                );
                let nodes = model.torus.synthesise(&self.amplitudes * &white, model.torus.nodes);
                (
                    [&nodes, &globals[free..]].concat(),
                    model.behind_data(&self.amplitudes, &white, &globals, true),
                )
            };
            let drawn: Vec<_> = (first..count.min(first + 8)).into_par_iter().map(draw).collect();
            for (pair, (deviation, behind)) in (first..).zip(drawn) {
                field.set(pair, &deviation);
                rows.variance.iter_mut().zip(behind).for_each(|(sum, own)| *sum += own * own / count as f64);
            }
        }
        let root = root.slice(s![..free, ..]).to_owned();
        let point = aview1(&state.globals[..free]).to_owned();
        (model.problem.goes_on)().then_some(Inferred {
            field,
            rows,
            point,
            root,
            iterations: self.iterations,
            last_step: self.last_step,
            ties_edges: ties_edges(
                model.problem.kernel,
                &model.theta(&state.globals),
                model.problem.field,
                &model.torus,
            ),
        })
    }
}

/// The posterior of a field and its hyperparameters. `None` if it was stopped, or its numbers overflowed.
pub fn infer(problem: Problem) -> Option<Inferred> {
    let needed =
        |point: &[f64]| padding(problem.kernel, &problem.hyperparameters.setting(point), problem.field);
    let (mut start, mut iterations) = (problem.start.to_vec(), 0);
    loop {
        let model = Model::new(problem, &needed(&start));
        let mut descent = Descent::new(&model, &start);
        descent.run(pairs(&model, PAIRS[0]))?;
        start = descent.state.globals[..model.free()].to_vec();
        let room =
            (3 - problem.field.0.len()..3).map(|axis| model.torus.padded[axis] - model.torus.nodes[axis]);
        // A scale that has grown much would tie opposite edges, so it starts again on a larger torus.
        if iterations > 0 || needed(&start).into_iter().zip(room).all(|(needed, room)| 2 * needed < 3 * room)
        {
            descent.iterations += iterations;
            return descent.finish();
        }
        iterations = descent.iterations;
    }
}

/// The most probable white modes and hyperparameters together: those hyperparameters' coordinates, and the field.
pub fn joint_map(problem: Problem) -> Option<(Vec<f64>, FieldPosterior)> {
    let model = Model::new(
        problem,
        &padding(problem.kernel, &problem.hyperparameters.setting(problem.start), problem.field),
    );
    let mut descent = Descent::new(&model, problem.start);
    descent.run(0)?;
    let (point, coefficients) = descent.state.globals.split_at(model.free());
    Some((
        point.to_vec(),
        FieldPosterior::new(problem.field.clone(), [&descent.mean_field(), coefficients].concat(), 0),
    ))
}
