//! The three ways in which a model is solved, behind the calls that inference and prediction make.

use std::sync::Arc;

use field_inference::FieldPosterior;
use gp_posterior::{Cavities, LatentProcess, Likelihood, Part, Plan, Prediction, Process, Sample, Slope};
use kernels::Points;
use ndarray::{ArrayView1, ArrayView2};

#[derive(Clone)]
pub(crate) enum Engine {
    Gaussian(Arc<Process>),
    Latent(Arc<LatentProcess>),
    /// Its samples cover the hyperparameters too, so every setting gives the same.
    Field(Arc<Sampled>),
}

/// What MGVI leaves.
pub(crate) struct Sampled {
    pub posterior: FieldPosterior,
    pub joint_map: Option<FieldPosterior>,
    pub slopes: Vec<Slope>,
    /// The function at the data's rows. A stored posterior lacks it.
    pub rows: Option<Cavities>,
}

impl Sampled {
    /// The term of each slope at some points, for a coefficient of one standard deviation.
    pub fn terms(slopes: &[Slope], points: &Points) -> Vec<Vec<f64>> {
        let term = |slope: &Slope| {
            points.along(slope.input).iter().map(|x| slope.sigma * (x - slope.pivot)).collect()
        };
        slopes.iter().map(term).collect()
    }

    fn covariates(&self, targets: &Points, part: Part) -> Vec<Vec<f64>> {
        let slopes = if part.has_slopes { &self.slopes[..] } else { &[] };
        let derivative = |slope: &Slope| vec![f64::from(slope.input == 0) * slope.sigma; targets.count()];
        if part.steps.is_some() {
            slopes.iter().map(derivative).collect()
        } else {
            Self::terms(slopes, targets)
        }
    }
}

impl From<Process> for Engine {
    fn from(process: Process) -> Self {
        Self::Gaussian(Arc::new(process))
    }
}

impl Engine {
    /// The Gaussian model that does its solving, if one does.
    pub fn process(&self) -> Option<&Arc<Process>> {
        match self {
            Self::Gaussian(process) => Some(process),
            Self::Latent(latent) => Some(latent.anchored()),
            Self::Field(_) => None,
        }
    }

    pub fn plan(&self) -> Option<&Arc<Plan>> {
        self.process()?.plan()
    }

    pub fn solver(&self) -> &'static str {
        self.process().map_or("fft", |process| process.solver())
    }

    /// Roughly the nanoseconds that one likelihood takes.
    pub fn cost(&self) -> f64 {
        match self {
            Self::Gaussian(process) => process.cost(),
            Self::Latent(latent) => latent.cost(),
            Self::Field(_) => f64::INFINITY,
        }
    }

    /// The same as a budget must reckon it.
    pub fn worst_cost(&self) -> f64 {
        if let Self::Latent(latent) = self { latent.worst_cost() } else { self.cost() }
    }

    /// The same for a prediction, at which a target costs about what a row does.
    pub fn prediction_cost(&self, targets: usize) -> f64 {
        let rows = self.process().map_or(1, |process| process.dataset().count());
        self.cost() * (1.0 + targets as f64 / rows as f64)
    }

    /// How many likelihoods of its usual cost the last `count` came to.
    pub fn take_effort(&self, count: usize) -> f64 {
        match self {
            Self::Latent(latent) => latent.take_effort().max(count as f64),
            _ => count as f64,
        }
    }

    /// How many likelihoods to ask for between two reports of progress. Exact solvers share work across a whole batch.
    pub fn settings_at_once(&self) -> usize {
        /// Enough to keep each thread busy although settings differ in their sweeps.
        const A_THREAD: usize = 32;
        match self {
            Self::Latent(latent) if !latent.is_frozen() => A_THREAD * rayon::current_num_threads(),
            _ => usize::MAX,
        }
    }

    pub fn draw_limit(&self) -> usize {
        self.process().map_or(usize::MAX, |process| process.draw_limit())
    }

    pub fn targets_at_once(&self) -> usize {
        self.process().map_or(1 << 16, |process| process.targets_at_once())
    }

    pub fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Likelihood> {
        match self {
            Self::Gaussian(process) => process.likelihoods(settings),
            Self::Latent(latent) => latent.likelihoods(settings),
            Self::Field(_) => {
                vec![Likelihood { log_likelihood: f64::NEG_INFINITY, misfit: f64::NAN }; settings.nrows()]
            }
        }
    }

    /// What turns minus half the misfit into the fit term, at each level of noise.
    pub fn log_perfect_fits(&self, noises: &[f64]) -> Vec<f64> {
        if let Self::Gaussian(process) = self {
            process.log_perfect_fits(noises)
        } else {
            vec![0.0; noises.len()]
        }
    }

    pub fn predict(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
    ) -> Vec<Option<Prediction>> {
        match self {
            Self::Gaussian(process) => process.predict(settings, targets, part),
            Self::Latent(latent) => latent.predict(settings, targets, part),
            Self::Field(field) => vec![
                Some(field.posterior.predict(
                    targets,
                    part.steps.is_some(),
                    &field.covariates(targets, part)
                ));
                settings.nrows()
            ],
        }
    }

    /// The function at the joint maximum, whose setting this is.
    pub fn joint_map(&self, setting: ArrayView2<f64>, targets: &Points, part: Part) -> Option<Vec<f64>> {
        match self {
            Self::Field(field) => Some(field.joint_map.as_ref()?.predict(targets, false, &[]).mean),
            _ => Some(self.predict(setting, targets, part).pop()??.mean),
        }
    }

    pub fn sample(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Option<Sample>> {
        match self {
            Self::Gaussian(process) => process.sample(settings, targets, part, seeds, each),
            Self::Latent(latent) => latent.sample(settings, targets, part, seeds, each),
            Self::Field(field) => {
                let covariates = field.covariates(targets, part);
                seeds
                    .iter()
                    .map(|&seed| {
                        Some(field.posterior.sample(targets, part.steps.is_some(), &covariates, seed, each))
                    })
                    .collect()
            }
        }
    }

    pub fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Option<Prediction>> {
        match self {
            Self::Gaussian(process) => process.slopes(settings),
            Self::Latent(latent) => latent.slopes(settings),
            Self::Field(field) => {
                let mut found = field.posterior.coefficients();
                for (k, slope) in field.slopes.iter().enumerate() {
                    (found.mean[k], found.variance[k]) =
                        (found.mean[k] * slope.sigma, found.variance[k] * slope.sigma.powi(2));
                }
                vec![Some(found); settings.nrows()]
            }
        }
    }

    /// The function at each row with and without it. A Gaussian model has its residuals instead.
    pub fn cavities(&self, setting: ArrayView1<f64>) -> Option<Cavities> {
        match self {
            Self::Gaussian(_) => None,
            Self::Latent(latent) => latent.cavities(setting),
            Self::Field(field) => field.rows.clone(),
        }
    }
}
