//! The Fisher metric at one point, 1 + JᵀFJ: solving with it, and drawing from its inverse.

use linalg_core::{Eigen, conjugate_gradients};
use ndarray::{Array1, Array2, Zip, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::problem::Model;
use crate::torus::Modes;

const MOST_ITERATIONS: usize = 400;
/// The error that is left in a sample, in squared standard deviations for each mode that the data constrain.
const SAMPLE_ERROR: f64 = 1e-3;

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
}

impl<'a> Metric<'a> {
    pub fn new(model: &'a Model<'a>, amplitudes: &'a Modes, information: Vec<f64>) -> Self {
        let (torus, problem) = (&model.torus, &model.problem);
        let density = information.iter().sum::<f64>() / problem.field.count() as f64;
        let fixed = |entry: usize| {
            let gain = problem.response.gain(&torus.frequencies(entry)[3 - problem.field.0.len()..]);
            1.0 - (1.0 + density * (gain * amplitudes[entry]).powi(2)).recip()
        };
        let fixed =
            (0..torus.length()).into_par_iter().with_min_len(1 << 14).map(fixed).collect::<Vec<f64>>().into();
        Self { model, amplitudes, information, fixed }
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
        let preconditioner = self.fixed.mapv(|fixed| (1.0 - fixed).max(1e-14));
        let goes_on = |iteration| iteration < MOST_ITERATIONS && (self.model.problem.goes_on)();
        conjugate_gradients(apply, &preconditioner, force, guess, tolerance, goes_on)
    }

    /// A draw of the white modes' deviation at fixed globals. The same seed gives the same noise.
    pub fn draw(&self, seed: u64, guess: Option<Modes>) -> Modes {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let prior = self.model.torus.white(&mut rng);
        let noise: Vec<f64> = self
            .information
            .iter()
            .map(|information| information.sqrt() * rng.sample::<f64, _>(StandardNormal))
            .collect();
        // From the prior's draw, whatever is left unsolved keeps too much variance rather than too little.
        let guess = guess.unwrap_or_else(|| prior.clone());
        self.solve(
            self.model.trace_back(self.amplitudes, &noise) + prior,
            guess,
            SAMPLE_ERROR * self.freedom(),
        )
    }

    /// How the modes follow each global, and the precision that the data then leave for the globals.
    ///
    /// `growth` has the derivative of the log amplitudes by each coordinate that changes them.
    pub fn couple(&self, white: &Modes, growth: &[Option<Modes>], earlier: Vec<Modes>) -> Coupling {
        let (model, count) = (self.model, growth.len() + self.model.problem.covariates.len());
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
            let force = model.trace_back(self.amplitudes, &self.weighted(direct.clone()));
            let absorbed = self.solve(
                force,
                earlier.filter(|earlier| earlier.len() == guess.len()).unwrap_or(guess),
                0.05,
            );
            let left = direct.iter().zip(model.observe(self.amplitudes, &absorbed)).zip(&self.information);
            (
                absorbed,
                left.map(|((direct, absorbed), information)| (direct - absorbed) * information.sqrt())
                    .collect(),
            )
        };
        let (absorbed, left): (Vec<Modes>, Vec<Vec<f64>>) =
            earlier.into_par_iter().enumerate().map(follow).unzip();
        // As a sum of squares, the Schur complement has only a second-order error from the solves.
        let precision =
            Array2::from_shape_fn((count, count), |(i, j)| match left[i].is_empty() || left[j].is_empty() {
                true => 0.0,
                false => absorbed[i].dot(&absorbed[j]) + aview1(&left[i]).dot(&aview1(&left[j])),
            });
        Coupling { absorbed, precision }
    }
}

#[derive(Default)]
pub(crate) struct Coupling {
    /// For each global, minus the change of the white modes that best hides a change of it. Empty if there is none.
    pub absorbed: Vec<Modes>,
    pub precision: Array2<f64>,
}

impl Coupling {
    /// Adds how the modes follow a change of the globals.
    pub fn follow(&self, change: &[f64], white: &mut Modes) {
        let moved = self.absorbed.iter().zip(change).filter(|(absorbed, _)| !absorbed.is_empty());
        moved.for_each(|(absorbed, change)| white.scaled_add(-change, absorbed));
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
        self.follow(&globals, &mut white);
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
pub(crate) fn power(matrix: &Array2<f64>, exponent: f64) -> Option<Array2<f64>> {
    if matrix.is_empty() {
        Some(matrix.clone())
    } else {
        Some(Eigen::of(matrix.view())?.map(|value| value.abs().max(0.1).powf(exponent)))
    }
}
