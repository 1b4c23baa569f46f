//! What is to be inferred.

use gp_posterior::{Failure, Field, Layout, Level};
use kernels::Kernel;
use likelihoods::{Distribution, Observed};

use crate::Response;
use crate::spectrum::amplitudes;
use crate::torus::{Modes, Torus};

/// Hyperparameters, in unbounded coordinates whose features are about one unit wide or less.
pub trait Hyperparameters: Sync {
    /// Their values, in the blocks of [`Problem::layout`].
    fn setting(&self, point: &[f64]) -> Vec<f64>;
    /// The log of the prior density over these coordinates. The evidence needs it to be normalised.
    fn log_prior(&self, point: &[f64]) -> f64;
}

/// A field, its observations and their priors.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// The grid, in up to three inputs.
    pub field: &'a Field,
    /// A stationary kernel.
    pub kernel: &'a Kernel,
    /// The constant that the field varies around.
    pub level: Level,
    /// Terms that are added behind each observation, each times a standard normal coefficient.
    pub covariates: &'a [Vec<f64>],
    /// How the field is observed.
    pub response: &'a dyn Response,
    /// What was observed.
    pub observed: &'a Observed,
    /// The blocks of a setting. That of the mean is empty, and that of the noise has at most one entry.
    pub layout: &'a Layout,
    /// The least noise.
    pub noise_floor: f64,
    /// The priors.
    pub hyperparameters: &'a dyn Hyperparameters,
    /// The coordinates to start from.
    pub start: &'a [f64],
    /// The seed of the samples. Give rival kernels the same one, so that the errors of their evidences cancel.
    pub seed: u64,
    /// Whether to estimate the evidence.
    pub wants_evidence: bool,
    /// The best log evidence of any rival model so far, or minus infinity. Far below it, the work is cut short.
    pub rival: f64,
    /// Called as the work goes on. It ends early once this is false.
    pub goes_on: &'a (dyn Fn() -> bool + Sync),
}

impl Problem<'_> {
    pub(crate) fn check_layout(&self) -> Result<(), Failure> {
        if self.layout.mean.is_empty() && self.layout.noise.len() <= 1 {
            Ok(())
        } else {
            Err(Failure::Unsupported)
        }
    }

    pub(crate) fn check_goes_on(&self) -> Result<(), Failure> {
        if (self.goes_on)() { Ok(()) } else { Err(Failure::NotConverged) }
    }

    /// The kernel's block of the setting at a point.
    pub(crate) fn theta(&self, point: &[f64]) -> Vec<f64> {
        self.hyperparameters.setting(point)[self.layout.kernel.clone()].to_vec()
    }
}

/// A problem on its torus. Its globals are the hyperparameters' coordinates, and then the covariates' coefficients.
pub(crate) struct Model<'a> {
    pub problem: Problem<'a>,
    pub torus: Torus,
    /// What the level's prior mean adds behind each observation.
    offsets: Vec<f64>,
    /// The square of the response's gain for each mode.
    pub gains: Modes,
}

impl<'a> Model<'a> {
    pub fn new(problem: Problem<'a>, padding: &[usize]) -> Self {
        let offsets = problem.response.apply(&vec![problem.level.mu; problem.field.count()]);
        let torus = Torus::new(problem.field, padding);
        let gains = torus.per_mode(|cycles| problem.response.gain(&cycles[3 - padding.len()..]).powi(2));
        Self { problem, torus, offsets, gains }
    }

    pub fn free(&self) -> usize {
        self.problem.start.len()
    }

    /// The kernel's block of the setting.
    pub fn theta(&self, globals: &[f64]) -> Vec<f64> {
        self.problem.theta(&globals[..self.free()])
    }

    pub fn distribution(&self, globals: &[f64]) -> Distribution {
        let Problem { layout, observed, noise_floor, hyperparameters, .. } = self.problem;
        let setting = hyperparameters.setting(&globals[..self.free()]);
        let noise = setting[layout.noise.clone()].first().map_or(noise_floor, |noise| noise.max(noise_floor));
        observed.family.at(&setting[layout.likelihood.clone()], noise)
    }

    pub fn amplitudes(&self, globals: &[f64]) -> Modes {
        amplitudes(
            self.problem.kernel,
            &self.theta(globals),
            self.problem.field,
            &self.torus,
            self.problem.level.sigma.powi(2),
        )
    }

    /// What white modes add behind each observation.
    pub fn observe(&self, amplitudes: &Modes, white: &Modes) -> Vec<f64> {
        self.problem.response.apply(&self.torus.synthesise(amplitudes * white, self.torus.nodes))
    }

    /// The transpose of that.
    pub fn trace_back(&self, amplitudes: &Modes, values: &[f64]) -> Modes {
        self.torus.analyse(&self.problem.response.adjoint(values), self.torus.nodes) * amplitudes
    }

    /// The same with the covariates, and with the level's prior mean if it is no deviation.
    pub fn behind_data(
        &self,
        amplitudes: &Modes,
        white: &Modes,
        globals: &[f64],
        is_deviation: bool,
    ) -> Vec<f64> {
        let mut values = self.observe(amplitudes, white);
        let terms = self
            .problem
            .covariates
            .iter()
            .zip(&globals[self.free()..])
            .chain((!is_deviation).then_some((&self.offsets, &1.0)));
        terms.for_each(|(term, coefficient)| {
            values.iter_mut().zip(term).for_each(|(value, term)| *value += coefficient * term)
        });
        values
    }
}
