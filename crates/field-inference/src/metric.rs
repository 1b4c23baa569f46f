//! The Fisher metric at one point, 1 + JᵀFJ: solving with it, and drawing from its inverse.

use gp_posterior::Failure;
use linalg_core::{Eigen, conjugate_gradients};
use ndarray::{Array1, Array2, Zip, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::preconditioner::Preconditioner;
use crate::problem::Model;
use crate::torus::Modes;

/// Conjugate gradients stop here, which bounds the time on a metric that the preconditioner suits badly.
const MOST_ITERATIONS: usize = 400;
/// The error left in how the modes follow a global, in squared standard deviations. It is under a prior's precision.
const COUPLING_ERROR: f64 = 0.3;
/// The least precision of the globals in any direction: that of a prior three units wide.
const FLATTEST: f64 = 0.1;

/// A point of the posterior, or an offset from one.
#[derive(Clone)]
pub(crate) struct State {
    pub globals: Vec<f64>,
    pub white: Modes,
}

/// The metric's block for the white modes.
pub(crate) struct Metric<'a> {
    pub model: &'a Model<'a>,
    pub amplitudes: &'a Modes,
    /// Each observation's Fisher information.
    information: Vec<f64>,
    /// The share of each mode that the data would fix if their information were spread evenly.
    pub fixed: Modes,
    preconditioner: Preconditioner,
}

impl<'a> Metric<'a> {
    pub fn new(model: &'a Model<'a>, amplitudes: &'a Modes, information: Vec<f64>) -> Self {
        let at_nodes = Array1::from(model.problem.response.adjoint(&information)).mapv_into(f64::abs);
        let density = at_nodes.mean().unwrap_or(0.0).max(f64::MIN_POSITIVE);
        let ratios = amplitudes * amplitudes * &model.gains * density;
        let preconditioner = Preconditioner::new(&model.torus, &ratios, &(at_nodes / density).to_vec());
        Self {
            model,
            amplitudes,
            information,
            fixed: ratios.mapv_into(|ratio| ratio / (1.0 + ratio)),
            preconditioner,
        }
    }

    /// Roughly how many modes the data fix.
    pub fn freedom(&self) -> f64 {
        (self.fixed.sum() * self.model.problem.field.count() as f64 / self.model.torus.count() as f64)
            .max(1.0)
    }

    fn weighted(&self, mut values: Vec<f64>) -> Vec<f64> {
        values.iter_mut().zip(&self.information).for_each(|(value, information)| *value *= information);
        values
    }

    /// Improves a guess, until the error is about `tolerance` in squared standard deviations.
    pub fn solve(&self, force: Modes, guess: Modes, tolerance: f64) -> Modes {
        let apply = |white: &Modes| {
            self.model.trace_back(self.amplitudes, &self.weighted(self.model.observe(self.amplitudes, white)))
                + white
        };
        let goes_on = |iteration| iteration < MOST_ITERATIONS && (self.model.problem.goes_on)();
        conjugate_gradients(
            apply,
            |modes| self.preconditioner.apply(&self.model.torus, modes),
            force,
            guess,
            tolerance,
            goes_on,
        )
    }

    /// White noise, and the deviation of the modes at fixed globals that it becomes. A seed always gives the same noise.
    pub fn draw(&self, seed: u64, tolerance: f64) -> (Modes, Modes) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let prior = self.model.torus.white(&mut rng);
        let noise: Vec<f64> = self
            .information
            .iter()
            .map(|information| information.sqrt() * rng.sample::<f64, _>(StandardNormal))
            .collect();
        let force = self.model.trace_back(self.amplitudes, &noise) + &prior;
        // Only from zero is the error in a trace of second order, so an earlier draw is no help as a guess.
        (prior, self.solve(force, Modes::zeros(self.amplitudes.len()), tolerance))
    }

    /// How the modes follow each global, and the precision that the data then leave for the globals.
    ///
    /// `growth` has the derivative of the log amplitudes by each coordinate that changes them.
    pub fn couple(&self, white: &Modes, growth: &[Option<Modes>], earlier: Vec<Modes>) -> Coupling {
        let model = self.model;
        let count = growth.len() + self.model.problem.covariates.len();
        let mut earlier: Vec<Option<Modes>> = earlier.into_iter().map(Some).collect();
        earlier.resize(count, None);
        let follow = |(global, earlier): (usize, Option<Modes>)| {
            let (direct, guess) = match growth.get(global) {
                Some(None) => return (Modes::zeros(0), Vec::new()),
                Some(Some(growth)) => {
                    (model.observe(self.amplitudes, &(growth * white)), growth * white * &self.fixed)
                }
                None => (model.problem.covariates[global - growth.len()].clone(), Modes::zeros(white.len())),
            };
            self.absorb(direct, earlier.filter(|earlier| earlier.len() == guess.len()).unwrap_or(guess))
        };
        Coupling::new(earlier.into_par_iter().enumerate().map(follow).collect())
    }

    /// The white modes that best mimic a change behind the observations, and what they leave of it, whitened.
    pub fn absorb(&self, change: Vec<f64>, guess: Modes) -> (Modes, Vec<f64>) {
        let force = self.model.trace_back(self.amplitudes, &self.weighted(change.clone()));
        let absorbed = self.solve(force, guess, COUPLING_ERROR);
        let rows = change.iter().zip(self.model.observe(self.amplitudes, &absorbed)).zip(&self.information);
        let left =
            rows.map(|((change, mimicked), information)| (change - mimicked) * information.sqrt()).collect();
        (absorbed, left)
    }
}

#[derive(Default)]
pub(crate) struct Coupling {
    /// For each global, minus the change of the white modes that best hides a change of it. Empty if there is none.
    pub absorbed: Vec<Modes>,
    pub precision: Array2<f64>,
}

impl Coupling {
    /// Takes what [`Metric::absorb`] gives for each global, or nothing for one that changes nothing.
    pub fn new(parts: Vec<(Modes, Vec<f64>)>) -> Self {
        let (absorbed, left): (Vec<Modes>, Vec<Vec<f64>>) = parts.into_iter().unzip();
        // As a sum of squares, the Schur complement has only a second-order error from the solves.
        let entry = |(i, j): (usize, usize)| match left[i].is_empty() || left[j].is_empty() {
            true => 0.0,
            false => absorbed[i].dot(&absorbed[j]) + aview1(&left[i]).dot(&aview1(&left[j])),
        };
        Self { precision: Array2::from_shape_fn((left.len(), left.len()), entry), absorbed }
    }

    /// The precision with the hyperparameters' part doubled. The metric sees the mean move with the spectrum but not
    /// the variance, and so holds half of what the data say.
    pub fn doubled(&self, free: usize) -> Array2<f64> {
        let factor = |global: usize| if global < free { std::f64::consts::SQRT_2 } else { 1.0 };
        Array2::from_shape_fn(self.precision.dim(), |(i, j)| self.precision[(i, j)] * factor(i) * factor(j))
    }

    /// How the mean's modes move with each global. Beyond what the metric says, a mode that grows is worth more.
    pub fn drifts(&self, mean: &Modes, growth: &[Option<Modes>]) -> Vec<Option<Modes>> {
        let drift = |(global, absorbed): (usize, &Modes)| match growth.get(global) {
            Some(growth) => growth.as_ref().map(|growth| growth * mean - absorbed * 2.0),
            None => Some(-absorbed),
        };
        self.absorbed.iter().enumerate().map(drift).collect()
    }

    /// A whole deviation, from one at fixed globals. The change of the amplitudes is folded into the modes.
    pub fn widen(
        &self,
        mut white: Modes,
        mean: &Modes,
        growth: &[Option<Modes>],
        root: &Array2<f64>,
        seed: u64,
    ) -> State {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let globals = root
            .dot(&Array1::from_shape_simple_fn(root.nrows(), || rng.sample::<f64, _>(StandardNormal)))
            .to_vec();
        let moved = self.absorbed.iter().zip(&globals).filter(|(absorbed, _)| !absorbed.is_empty());
        moved.for_each(|(absorbed, change)| white.scaled_add(-change, absorbed));
        for (growth, change) in
            growth.iter().zip(&globals).filter_map(|(growth, change)| Some((growth.as_ref()?, change)))
        {
            Zip::from(&mut white)
                .and(growth)
                .and(mean)
                .for_each(|white, growth, mean| *white += change * growth * mean);
        }
        State { globals, white }
    }
}

/// A power of a small symmetric matrix, which may be empty. No direction is flatter than a wide prior.
pub(crate) fn power(matrix: &Array2<f64>, exponent: f64) -> Result<Array2<f64>, Failure> {
    if matrix.is_empty() {
        Ok(matrix.clone())
    } else {
        Ok(Eigen::of(matrix.view())
            .ok_or(Failure::Overflow)?
            .map(|value| value.abs().max(FLATTEST).powf(exponent)))
    }
}
