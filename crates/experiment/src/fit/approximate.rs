//! Sets up the Vecchia solver. Its neighbours depend on the scales, so peaks are first found on growing samples.

use std::sync::Arc;

use gp_posterior::{Conditioning, Geometry, MAX_DENSE_ROWS, Plan, Process, SolverChoice};

use kernels::Product;
use ndarray::Array1;

use super::coordinates::Coordinates;
use super::density::Prepared;
use super::ladder::shared;
use super::metric::{Ordered, lengths};
use crate::engine::Engine;
use crate::model::Candidate;
use crate::{Config, Data, Progress, Result};

/// `auto` is exact up to this many rows, and up to the second number if no hyperparameter is free.
const DENSE_ROWS: (usize, usize) = (1000, 8000);
/// The smallest sample, and how much larger each next one is.
const SAMPLES: (usize, usize) = (2000, 8);
/// The neighbours for the first search, and after it.
const NEIGHBOURS: (usize, usize) = (16, 32);

const MOST_SWAPS: usize = 6;

/// Whether these models take the Vecchia solver, if only to begin with.
pub(super) fn applies(config: &Config, data: &Data, candidates: &[Candidate]) -> bool {
    let is_fixed = candidates.iter().all(|candidate| candidate.free().next().is_none());
    let is_large = data.dataset.count() > if is_fixed { DENSE_ROWS.1 } else { DENSE_ROWS.0 };
    let is_wanted = match config.inference.solver {
        SolverChoice::Auto => is_large,
        // The dense solver is then only given the last steps of the search.
        SolverChoice::Dense => is_large && !is_fixed && data.dataset.count() <= MAX_DENSE_ROWS,
        solver => solver == SolverChoice::Vecchia,
    };
    // NUTS on the function itself is exact, and has its own limit.
    let is_joint = config.inference.method.name() == "nuts" && !config.likelihood.is_gaussian();
    is_wanted && !is_joint && data.inputs.len() > 1 && config.field.is_none()
}

pub(super) struct Tuner<'a> {
    config: &'a Config,
    data: &'a Data,
    progress: &'a dyn Progress,
    /// Growing samples, and last the whole.
    stages: Vec<Ordered>,
    spans: Vec<f64>,
}

impl<'a> Tuner<'a> {
    pub fn new(config: &'a Config, data: &'a Data, progress: &'a dyn Progress) -> Self {
        let (dataset, mut whole) = (&data.dataset, Ordered::new(data.dataset.clone()));
        let spans: Vec<f64> = dataset.spans[..data.inputs.len()]
            .iter()
            .map(|&span| if span > 0.0 { span } else { 1.0 })
            .collect();
        let sizes = std::iter::successors(Some(SAMPLES.0), |size| Some(size * SAMPLES.1));
        let mut stages: Vec<Ordered> = sizes
            .take_while(|size| 2 * size < dataset.count())
            .map(|size| Ordered::new(Arc::new(dataset.subset(&whole.geometry(&spans).sample(size)))))
            .collect();
        stages.push(whole);
        Self { config, data, progress, stages, spans }
    }

    /// The models with their first plans for the whole data, and their peaks.
    pub fn prepare(&mut self, candidates: Vec<Candidate>) -> Result<Vec<Prepared>> {
        let mut models =
            candidates.into_iter().map(|candidate| self.survey(candidate)).collect::<Result<Vec<_>>>()?;
        for stage in 1..self.stages.len() {
            let (mut ranked, mut rival): (Vec<&mut Prepared>, _) =
                (models.iter_mut().collect(), f64::NEG_INFINITY);
            ranked.sort_by(|a, b| b.height().total_cmp(&a.height()));
            // Finer plans may yet favour another kernel by this much.
            let doubt = 0.002 * self.stages[stage].data.count() as f64;
            for model in ranked {
                self.move_to(model, stage, rival - doubt)?;
                rival = rival.max(model.height());
            }
        }
        Ok(models)
    }

    fn process(&self, candidate: &Candidate, stage: usize, plan: Arc<Plan>) -> Result<Engine> {
        Process::with_plan(&candidate.model, &self.stages[stage].data, Some(plan))
            .map(Engine::from)
            .map_err(|error| self.config.source.fault("inference.solver", error))
    }

    /// A model with its peaks on the smallest sample.
    pub fn survey(&mut self, candidate: Candidate) -> Result<Prepared> {
        let mut geometry = self.stages[0].geometry(&self.spans);
        let process = self.process(&candidate, 0, shared(&geometry, NEIGHBOURS.0, 0))?;
        let mut model = Prepared::around(
            Coordinates::new(Arc::new(candidate), self.config)?,
            self.config,
            self.data,
            process,
        );
        model.search(self.progress);
        model.search_from(&swapped(&model), self.progress);
        for _ in 0..3 {
            self.move_to(&mut model, 0, f64::NEG_INFINITY)?;
            let next = self.geometry(&model, 0);
            if Arc::ptr_eq(&std::mem::replace(&mut geometry, next), &geometry) {
                break;
            }
        }
        Ok(model)
    }

    fn geometry(&mut self, model: &Prepared, stage: usize) -> Arc<Geometry> {
        let (kernel, setting) = (&model.candidate().model.kernel, model.top_setting().to_vec());
        self.stages[stage].geometry(&lengths(kernel, &setting, &self.data.dataset, self.spans.len()))
    }

    fn move_to(&mut self, model: &mut Prepared, stage: usize, rival: f64) -> Result<()> {
        let geometry = self.geometry(model, stage);
        let plan = match self.config.inference.neighbours.filter(|_| stage + 1 == self.stages.len()) {
            Some(neighbours) => {
                Arc::new(Plan::new(geometry, Conditioning { neighbours, group: 1, knots: 0 }))
            }
            None => shared(&geometry, NEIGHBOURS.1, 0),
        };
        model.adopt(self.process(model.candidate(), stage, plan)?, rival, self.progress);
        Ok(())
    }
}

/// The peak with the scales and amplitudes of two terms of a sum exchanged, for each pair. Either can take the fine
/// structure, and a search seldom crosses from one reading to the other.
fn swapped(model: &Prepared) -> Vec<Array1<f64>> {
    let (terms, top) = (&model.candidate().model.kernel.terms, model.top_setting());
    let own = |term: &Product| [&term.factors[0].scales[..], &[term.amplitude]].concat();
    let pairs = (0..terms.len()).flat_map(|a| (0..a).map(move |b| (own(&terms[a]), own(&terms[b]))));
    let exchange = |(a, b): (Vec<usize>, Vec<usize>)| {
        let mut setting = top.clone();
        a.into_iter().zip(b).for_each(|(a, b)| (setting[a], setting[b]) = (top[b], top[a]));
        model.coordinates.point(setting.view())
    };
    let points = pairs.filter(|(a, b)| a.len() == b.len()).take(MOST_SWAPS).map(exchange);
    points.filter(|point| !point.is_empty() && point.iter().all(|at| at.is_finite())).collect()
}
