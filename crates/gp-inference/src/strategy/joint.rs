//! NUTS over the hyperparameters and the function together, for a likelihood that is not Gaussian.

use std::sync::Arc;

use gp_posterior::{Joint, MAX_JOINT_ROWS, Standardized};
use grid_inference::{Context, Guide, Integrator, LogDensity, Peak, Posterior, Score, Weighted};
use linalg_core::Eigen;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, aview1, s};
use rayon::prelude::*;

use super::integrate::{Integrated, integrate, shares, weigh};
use super::member::{Detail, Estimate, Inferred, Member, Report, Strategy};
use super::propagation::Propagation;
use crate::candidates::Candidate;
use crate::conditioned::{SampledFunction, Thinned};
use crate::problem::Problem;
use crate::search::Prepared;
use crate::{Error, Method, Progress, Result};

/// A kernel with less probability keeps the result of expectation propagation.
const MINOR_KERNEL: f64 = 0.003;
/// Predictions rest on about this many draws of the function, which give a band's edges to a twentieth of its width.
const FUNCTIONS: f64 = 4000.0;
/// Or on as many as hold this many values, since a saved run keeps them.
const MOST_VALUES: f64 = 2e6;

pub(super) struct JointNuts {
    sampler: Arc<dyn Integrator>,
}

impl JointNuts {
    pub fn new(sampler: Arc<dyn Integrator>, problem: &Problem) -> Result<Self> {
        let rows = problem.data.dataset.count();
        if rows <= MAX_JOINT_ROWS {
            return Ok(Self { sampler });
        }
        let problem = format!(
            "under this likelihood `{}` takes up to {MAX_JOINT_ROWS} rows, and there are {rows}. Leave the key out",
            sampler.name()
        );
        Err(Error::at("inference.method", problem))
    }
}

impl Strategy for JointNuts {
    fn infer(
        &self,
        problem: &Problem,
        candidates: Vec<Candidate>,
        progress: &dyn Progress,
    ) -> Result<Inferred> {
        let seed = problem.inference.seed;
        let (models, _) = Propagation { vecchia: None }.prepare(problem, candidates, progress)?;
        // This first pass only says which kernels are worth sampling.
        let mut posteriors = integrate(&models, &Method::default(), seed, progress)?;
        progress.stage("sampling the function", None);
        let mut functions = vec![None; models.len()];
        for (k, share) in
            shares(&posteriors).1.into_iter().enumerate().filter(|(_, share)| *share > MINOR_KERNEL)
        {
            (posteriors[k], functions[k]) = sample(&*self.sampler, &models[k], share, seed, progress).unzip();
        }
        weigh(problem, models, posteriors, progress, |k, settings| match functions[k].take() {
            Some(functions) => Box::new(Chains { settings, functions }),
            None => Box::new(settings),
        })
    }
}

/// Joint draws of the hyperparameters and the function.
struct Chains {
    /// The hyperparameters alone. Their scores hold the function too, and so are no likelihoods.
    settings: Integrated,
    /// The function at the data, for each draw.
    functions: Array2<f64>,
}

impl Estimate for Chains {
    fn report(&self) -> Report<'_> {
        self.settings.report()
    }

    fn nodes(&self) -> &Weighted {
        self.settings.nodes()
    }

    fn samples(&self) -> &Weighted {
        self.settings.nodes()
    }

    fn mode_of(&self) -> &[usize] {
        self.settings.mode_of()
    }

    fn thinned(&self, member: &Member, detail: Detail) -> Option<Thinned> {
        if detail == Detail::Rough {
            return self.settings.thinned(member, detail);
        }
        let with_functions = |rows: &[usize]| {
            let settings = member.coordinates.settings_at(&self.nodes().points, rows);
            let width = settings.ncols();
            Array2::from_shape_fn((rows.len(), width + self.functions.ncols()), |(k, column)| {
                column
                    .checked_sub(width)
                    .map_or_else(|| settings[(k, column)], |row| self.functions[(rows[k], row)])
            })
        };
        let count = FUNCTIONS.min(MOST_VALUES / self.functions.ncols() as f64);
        let rows: Vec<usize> = self.samples().resample(count * member.probability).collect();
        Some(Thinned {
            candidate: member.candidate().clone(),
            conditioned: Arc::new(SampledFunction::new(self.settings.marginal.clone())?),
            settings: with_functions(&rows),
            weights: vec![member.probability / rows.len() as f64; rows.len()],
            pool: with_functions(&self.pool(member)),
        })
    }
}

/// The hyperparameters' coordinates, then white noise.
struct JointDensity<'a> {
    model: &'a Prepared,
    standardized: Standardized<'a>,
    /// With no free hyperparameter, the first white coordinate is given a guide, since samplers need one.
    guides: Vec<Guide>,
    progress: &'a dyn Progress,
}

impl JointDensity<'_> {
    fn free(&self) -> usize {
        self.model.coordinates.axes.len()
    }

    fn at(&self, point: ArrayView1<f64>, wanted: Option<&[usize]>) -> Option<Joint> {
        let setting = self.model.coordinates.setting(point).to_vec();
        self.model.count(1, &*self.model.marginal, self.progress);
        if self.progress.is_cancelled() {
            return None;
        }
        let white = point.slice(s![self.free()..]).to_vec();
        self.standardized
            .at(&setting, &white, wanted)
            .inspect_err(|&cause| self.model.note_failure(cause))
            .ok()
    }
}

impl LogDensity for JointDensity<'_> {
    fn guides(&self) -> &[Guide] {
        &self.guides
    }

    fn latent(&self) -> usize {
        self.free() + self.standardized.size() - self.guides.len()
    }

    fn budget(&self) -> usize {
        self.model.budget_left(&*self.model.marginal, self.progress)
    }

    /// The function at the data. The sampler has computed it at each of its draws, so it fails only once cancelled.
    fn monitored(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let mut functions = Array2::zeros((points.nrows(), self.standardized.size() / 2));
        let found: Vec<_> =
            (0..points.nrows()).into_par_iter().map(|row| self.at(points.row(row), None)).collect();
        for (mut row, joint) in functions.rows_mut().into_iter().zip(found) {
            joint.inspect(|joint| row.assign(&aview1(&joint.function)));
        }
        functions
    }

    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        let score = |row: usize| {
            let joint = self.at(points.row(row), None).map_or(f64::NEG_INFINITY, |joint| joint.log_density);
            Score::from(joint + self.model.coordinates.log_density(points.slice(s![row, ..self.free()])))
        };
        (0..points.nrows()).into_par_iter().map(score).collect()
    }

    fn gradients(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let coordinates = &self.model.coordinates;
        let mut rows = Array2::from_elem((points.nrows(), 1 + points.ncols()), f64::NEG_INFINITY);
        let wanted: Vec<usize> = coordinates.axes.iter().map(|axis| axis.parameter).collect();
        for (mut row, point) in rows.rows_mut().into_iter().zip(points.rows()) {
            let Some(joint) = self.at(point, Some(&wanted)) else { continue };
            let own = coordinates.with_prior(
                point.slice(s![..self.free()]),
                joint.log_density,
                aview1(&joint.slopes),
            );
            row.iter_mut().zip(own.into_iter().chain(joint.white_slopes)).for_each(|(to, from)| *to = from);
        }
        rows
    }
}

/// The posterior, and the function at the data for each of its nodes.
fn sample(
    sampler: &dyn Integrator,
    model: &Prepared,
    share: f64,
    seed: u64,
    progress: &dyn Progress,
) -> Option<(Posterior, Array2<f64>)> {
    let free = model.coordinates.axes.len();
    let density = JointDensity {
        model,
        standardized: Standardized::new(model.marginal.propagation()?),
        guides: vec![Guide::default(); free.max(1)],
        progress,
    };
    let standard = [Peak {
        at: Array1::zeros(1),
        score: 0.0.into(),
        curvature: Eigen::of(Array2::eye(1).view())?,
        last_step: Array1::zeros(1),
    }];
    let mut posterior = sampler.integrate(
        &density,
        Context { peaks: if free > 0 { &model.peaks } else { &standard }, share, seed },
    )?;
    let points = &posterior.nodes.points;
    let functions = density.monitored(points.view());
    posterior.nodes.points = points.slice(s![.., ..free]).to_owned();
    posterior.samples = posterior.nodes.clone();
    Some((posterior, functions))
}
