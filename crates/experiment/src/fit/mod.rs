//! The posterior over kernels and their hyperparameters.

mod approximate;
mod budget;
pub(crate) mod coordinates;
pub(crate) mod density;
mod field;
mod guides;
mod joint;
mod ladder;
mod latent;
mod metric;
mod peaks;
pub(crate) mod periodogram;
mod screen;
mod set_up;
mod tilt;

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use coordinates::Map;
use density::{Objective, Prepared};
use grid_inference::{FixedGrid, Integrator, LogDensity, Posterior, integrate_all, log_sum_exp};
use ndarray::{Array1, Array2};

use screen::Champion;

use crate::config::Method;
use crate::model::Candidate;
use crate::results::Checks;
use crate::{Config, Data, Ensemble, Error, Progress, Response, Result, model};

/// A kernel with less probability keeps the default method's result under NUTS on the function.
const MINOR_KERNEL: f64 = 0.003;

/// One kernel's share of a [`Fit`].
pub(crate) struct Member {
    pub model: Prepared,
    /// `None` if no likelihood could be computed.
    pub posterior: Option<Posterior>,
    pub probability: f64,
    /// The function at the data for each of the posterior's nodes, where it was sampled with them.
    pub functions: Option<Array2<f64>>,
}

/// A setting of one member.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub member: usize,
    pub setting: Array1<f64>,
}

/// The posterior of a model, given its data.
pub struct Fit {
    pub(crate) config: Arc<Config>,
    pub(crate) data: Arc<Data>,
    pub(crate) ensemble: OnceLock<Ensemble>,
    pub(crate) checks: OnceLock<Checks>,
    /// How long the inference took.
    pub(crate) seconds: f64,
    /// Empty if y is constant, which needs no model.
    pub(crate) members: Vec<Member>,
    pub(crate) log_evidence: Option<f64>,
    /// The modes with their probabilities, most probable first.
    pub(crate) modes: Vec<(Place, f64)>,
    pub(crate) joint_map: Option<Place>,
    /// Likelihoods that were spent on a kernel which was then left out.
    pub(crate) screening: usize,
}

impl Fit {
    /// Integrates over the config's kernels and their hyperparameters.
    pub fn new(config: impl Into<Arc<Config>>, data: Data, progress: &dyn Progress) -> Result<Self> {
        Self::observed_by(config.into(), data, None, progress)
    }

    /// Infers the config's `[field]` by MGVI, where each complete row of the data saw it through `response`.
    pub fn with_response(
        config: impl Into<Arc<Config>>,
        data: Data,
        response: &dyn Response,
        progress: &dyn Progress,
    ) -> Result<Self> {
        Self::observed_by(config.into(), data, Some(response), progress)
    }

    fn observed_by(
        config: Arc<Config>,
        data: Data,
        response: Option<&dyn Response>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let start = Instant::now();
        let mut fit = Self {
            config,
            data: Arc::new(data),
            ensemble: OnceLock::new(),
            checks: OnceLock::new(),
            seconds: 0.0,
            members: Vec::new(),
            log_evidence: None,
            modes: Vec::new(),
            joint_map: None,
            screening: 0,
        };
        if fit.data.dataset.spread > 0.0 {
            progress.stage("integrating over the hyperparameters", None);
            // Entering the thread pool once is much cheaper than once for each batch.
            let outcome = rayon::scope(|_| fit.infer(response, progress));
            progress.check().and(outcome)?;
        }
        Ok(Self { seconds: start.elapsed().as_secs_f64(), ..fit })
    }

    /// The data that were fitted.
    pub fn data(&self) -> &Data {
        &self.data
    }

    fn infer(&mut self, response: Option<&dyn Response>, progress: &dyn Progress) -> Result<()> {
        model::check_before_fitting(&self.config, &self.data)?;
        let mut candidates = model::candidates(&self.config, &self.data)?;
        if field::applies(&self.config, &candidates, response.is_some())? {
            return self.infer_field(candidates.remove(0), response, progress);
        }
        self.check_method()?;
        coordinates::check_grid(&self.config, &candidates)?;
        let pilots = density::pilot_data(&self.data.dataset);
        let prepare = |candidate| Prepared::new(candidate, &self.config, &self.data, &pilots);
        let is_on_trial =
            |candidate: &Candidate| self.config.is_default_kernel && candidate.model.kernel.terms.len() > 1;
        let (sums, candidates): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_on_trial);
        let is_approximate = approximate::applies(&self.config, &self.data, &candidates);
        let mut models = if is_approximate || !self.config.likelihood.is_gaussian() {
            self.set_up(candidates, is_approximate, &pilots, progress)?
        } else {
            candidates.into_iter().map(prepare).collect::<Result<Vec<_>>>()?
        };
        let mut posteriors = self.integrate(&models, progress)?;
        let (dataset, mut screening) = (&self.data.dataset, 0);
        for (rank, sum) in sums.into_iter().enumerate() {
            let champion =
                Champion::of(&models, &posteriors).filter(|best| rank == 0 || best.hides_trend(dataset));
            let Some(champion) = champion else { break };
            let sum = prepare(sum)?;
            if champion.loses_to(&sum, dataset, progress) {
                // All are integrated afresh, so that a config that lists them gives the same numbers.
                models.push(sum);
                posteriors = self.integrate(&models, progress)?;
                break;
            }
            screening += sum.evaluations();
        }
        self.screening = screening;
        let evidence =
            |posterior: &Option<Posterior>| posterior.as_ref().map_or(f64::NEG_INFINITY, |p| p.log_evidence);
        let mut functions = vec![None; models.len()];
        if self.is_joint() {
            progress.stage("sampling the function", None);
            let total = log_sum_exp(posteriors.iter().map(evidence));
            for ((model, posterior), functions) in models.iter().zip(&mut posteriors).zip(&mut functions) {
                let share = (evidence(posterior) - total).exp();
                if share > MINOR_KERNEL {
                    (*posterior, *functions) =
                        joint::sample(model, share, self.config.inference.seed, progress).unzip();
                }
            }
        }
        let total = log_sum_exp(posteriors.iter().map(evidence));
        if !total.is_finite() {
            return Err(self.no_likelihood(&models));
        }
        let jacobian: f64 = (0..dataset.count()).map(|row| self.data.log_jacobian(row)).sum();
        // The kernels are equally likely, so the evidence is their mean.
        self.log_evidence = Some(total - (models.len() as f64).ln() + jacobian);
        let member = |((model, posterior), functions)| Member {
            model,
            functions,
            probability: (evidence(&posterior) - total).exp(),
            posterior,
        };
        self.members = models.into_iter().zip(posteriors).zip(functions).map(member).collect();
        self.modes = peaks::modes(&self.members, progress);
        self.joint_map =
            self.config.inference.joint_map.then(|| peaks::joint_map(&self.members, progress)).flatten();
        Ok(())
    }

    fn integrate(&self, models: &[Prepared], progress: &dyn Progress) -> Result<Vec<Option<Posterior>>> {
        let densities: Vec<_> =
            models.iter().map(|model| model.density(Objective::Posterior, progress)).collect();
        let grids: Vec<FixedGrid> = models.iter().map(fixed_grid).collect();
        let mut pairs: Vec<(&dyn LogDensity, &dyn Integrator)> = Vec::new();
        for (density, grid) in densities.iter().zip(&grids) {
            let integrator: &dyn Integrator = match &self.config.inference.method {
                // This first pass only says which kernels are worth sampling.
                Method::Named(_) if self.is_joint() => &samplers::Auto,
                Method::Named(integrator) => &**integrator,
                _ => grid,
            };
            if density.dimension() > integrator.max_dimension() {
                let (name, most, free) = (integrator.name(), integrator.max_dimension(), density.dimension());
                let problem =
                    format!("`{name}` takes up to {most} free hyperparameters, and this model has {free}");
                return Err(self.config.source.fault("inference.method", problem));
            }
            pairs.push((density, integrator));
        }
        let mut posteriors = integrate_all(&pairs, self.config.inference.seed);
        for (posterior, model) in posteriors.iter_mut().zip(models) {
            posterior.iter_mut().for_each(|posterior| ladder::describe(model, posterior));
        }
        Ok(posteriors)
    }

    fn no_likelihood(&self, models: &[Prepared]) -> Error {
        if models.iter().all(|model| model.evaluations() == 0) {
            return self
                .config
                .source
                .fault("inference.grid", "the priors give no probability to any point of it");
        }
        let problem = "the covariance could not be factorised at any setting that was tried. \
                       The amplitude is too large beside the noise: free them, or allow more noise";
        self.config.source.fault("kernel", problem)
    }

    /// Roughly the nanoseconds that its likelihoods took.
    pub(crate) fn work(&self) -> f64 {
        self.members
            .iter()
            .map(|member| member.model.evaluations() as f64 * member.model.engine.worst_cost())
            .sum()
    }

    /// The members that have a posterior, with their indices.
    pub(crate) fn weighed(&self) -> impl Iterator<Item = (usize, &Member, &Posterior)> + Clone {
        let members = self.members.iter().enumerate();
        members.filter_map(|(index, member)| Some((index, member, member.posterior.as_ref()?)))
    }
}

impl Member {
    pub fn name(&self) -> &str {
        &self.model.candidate().name
    }

    /// The settings at these rows of `points`.
    pub fn settings(&self, points: &Array2<f64>, rows: impl Iterator<Item = usize>) -> Array2<f64> {
        let rows: Vec<usize> = rows.collect();
        let chosen = Array2::from_shape_fn((rows.len(), points.ncols()), |(i, j)| points[(rows[i], j)]);
        self.model.coordinates.settings(chosen.view())
    }

    /// The axis of a free hyperparameter.
    pub fn axis(&self, name: &str) -> Option<usize> {
        let parameter = self.model.candidate().position(name)?;
        self.model.coordinates.axes.iter().position(|axis| axis.parameter == parameter)
    }
}

/// The model's axes of the user's grid. It has none under any other method.
pub(crate) fn fixed_grid(model: &Prepared) -> FixedGrid {
    let steps =
        |axis: &coordinates::Coordinate| if let Map::Grid(grid) = axis.map { Some(grid.steps) } else { None };
    FixedGrid(model.coordinates.axes.iter().filter_map(steps).collect())
}
