//! Draws samples from the metric and moves their mean, in turn, until that stands still.

use gp_posterior::Failure;
use ndarray::{Array1, Array2, Zip, aview1, s};
use rayon::prelude::*;

use crate::metric::{Coupling, Metric, State, power};
use crate::objective::{Evaluation, along};
use crate::problem::Model;
use crate::torus::Modes;

/// It has converged once a step moves the hyperparameters, and the typical mode, by less than this many standard deviations.
pub(crate) const SETTLED: f64 = 0.3;
/// The first field is only a start, so its steps may end at this length.
const ROUGHLY_SETTLED: f64 = 0.5;
/// A run that converges takes about ten.
const MOST_ITERATIONS: usize = 40;
/// After this many steps that found nothing lower, more will not help.
const MOST_STALLS: usize = 3;
/// A step is halved until it goes downhill, down to a few ten-thousandths.
pub(crate) const MOST_HALVINGS: i32 = 12;
/// The error left in a sample while iterating, in squared standard deviations.
const SAMPLE_ERROR: f64 = 1.0;
/// The error left in a step, as a share of its expected squared length.
const STEP_ERROR: f64 = 3e-3;
/// The error that any step may have for each mode that the data fix, far under the square of [`SETTLED`].
const MODE_ERROR: f64 = 1e-4;
/// 2⁶⁴ over the golden ratio, which puts the streams of neighbouring seeds far apart.
const SEED_STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;

/// The mean on its way down.
pub(crate) struct Descent<'a> {
    pub model: &'a Model<'a>,
    pub state: State,
    pub amplitudes: Modes,
    pub at: Evaluation,
    /// The number of deviations. Each keeps its noise, so that the iteration has a fixed point to reach.
    pairs: usize,
    /// What each adds behind the observations. Without samples there is one, of zeros.
    offsets: Vec<Vec<f64>>,
    coupling: Coupling,
    pub iterations: usize,
    /// How many steps found nothing lower.
    stalls: usize,
    pub last_step: f64,
}

impl<'a> Descent<'a> {
    pub fn new(model: &'a Model<'a>, start: &[f64]) -> Self {
        let globals = [start, &vec![0.0; model.problem.covariates.len()]].concat();
        let amplitudes = model.amplitudes(&globals);
        let state = State { globals, white: Modes::zeros(model.torus.length()) };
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

    pub fn seed(&self, pair: usize) -> u64 {
        self.model.problem.seed.wrapping_mul(SEED_STRIDE).wrapping_add(pair as u64)
    }

    /// Finds the most probable field at the first hyperparameters. Later steps use this many pairs.
    pub fn begin(&mut self, pairs: usize) -> Result<(), Failure> {
        for _ in 0..MOST_ITERATIONS {
            if self.step(false)? < ROUGHLY_SETTLED {
                break;
            }
        }
        self.pairs = pairs;
        Ok(())
    }

    /// Whether it has converged or given up.
    pub fn has_ended(&self) -> bool {
        self.last_step < SETTLED || self.iterations >= MOST_ITERATIONS || self.stalls >= MOST_STALLS
    }

    /// Moves the field and the hyperparameters together, until it ends or has made this many iterations.
    pub fn run_until(&mut self, iterations: usize) -> Result<(), Failure> {
        while !self.has_ended() && self.iterations < iterations {
            self.last_step = self.step(true)?;
            self.iterations += 1;
        }
        Ok(())
    }

    /// Draws the deviations, and returns the slope of the log volume that they fill by each coordinate.
    ///
    /// That is the mean of what scaling the deviations would cost, as the trace of growth × (1 − M⁻¹). Estimated from
    /// the noise that each came from, it has far less scatter.
    fn resample(&self, metric: &Metric, growth: &[Option<Modes>]) -> (Vec<Vec<f64>>, Array1<f64>) {
        let draw = |pair: usize| {
            let (noise, white) = metric.draw(self.seed(pair), SAMPLE_ERROR);
            (self.model.observe(&self.amplitudes, &white), along(growth, &((white - &noise) * &noise)))
        };
        let (drawn, slopes): (Vec<_>, Vec<_>) = (0..self.pairs).into_par_iter().map(draw).unzip();
        (drawn, slopes.iter().fold(Array1::zeros(growth.len()), |sum, own| sum + own / slopes.len() as f64))
    }

    /// One Newton step with the metric for a Hessian. Returns its length in standard deviations.
    fn step(&mut self, moves_kernel: bool) -> Result<f64, Failure> {
        let model = self.model;
        let state = &self.state;
        model.problem.check_goes_on()?;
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
        let forces = model.forces(state, &self.amplitudes, &growth, &at);
        let (direct, curvature) = model.direct(&state.globals, &at, &self.offsets);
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
            STEP_ERROR * expected + MODE_ERROR * metric.freedom(),
        );
        let of_modes = (white.dot(&forces.white).max(0.0) / metric.freedom()).sqrt();
        drifts
            .into_iter()
            .zip(&change)
            .for_each(|(drift, change)| drift.iter().for_each(|drift| white.scaled_add(*change, drift)));
        let gain = volume.dot(&change.slice(s![..model.free()]));
        let step = State { globals: change.to_vec(), white };
        let fixed = metric.fixed;
        let value = at.value;
        (self.at, self.coupling) = (at, coupling);
        let is_stuck = !(0..MOST_HALVINGS)
            .map(|halvings| 0.5f64.powi(halvings))
            .any(|share| self.try_step(&step, share, (&growth, &fixed), value + share * gain));
        self.stalls += usize::from(is_stuck && moves_kernel);
        Some(of_modes.max(of_globals)).filter(|length| length.is_finite()).ok_or(Failure::Overflow)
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
        let mut white = &self.state.white + &(&step.white * share);
        let mut amplitudes = None;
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

    pub fn mean_field(&self) -> Vec<f64> {
        let nodes = self.model.torus.synthesise(&self.amplitudes * &self.state.white, self.model.torus.nodes);
        nodes.into_iter().map(|node| node + self.model.problem.level.mu).collect()
    }

    pub fn metric(&self) -> Metric<'_> {
        Metric::new(self.model, &self.amplitudes, self.at.information.clone())
    }

    /// How the modes follow the globals here, and the precision of the globals.
    pub fn curvature(&self) -> Result<Curvature, Failure> {
        let State { globals, white } = &self.state;
        let growth = self.model.growth(globals, &self.amplitudes);
        let coupling = self.metric().couple(white, &growth, self.coupling.absorbed.clone());
        let direct = self.model.direct(globals, &self.at, &self.offsets).1;
        let precision = coupling.doubled(self.model.free()) + power(&direct, 1.0)?;
        Ok(Curvature { growth, coupling, root: power(&precision, -0.5)? })
    }
}

/// The posterior's shape along the globals.
pub(crate) struct Curvature {
    /// The derivative of the log amplitudes by each coordinate that changes them.
    pub growth: Vec<Option<Modes>>,
    pub coupling: Coupling,
    /// The symmetric root of the globals' covariance.
    pub root: Array2<f64>,
}
