//! Neighbours depend on the scales, so peaks are first found on growing samples of the rows.

use std::sync::Arc;

use gp_posterior::{Conditioning, Dataset, Geometry, Model, Plan};
use kernels::Product;
use ndarray::Array1;

use super::metric::{Ordered, lengths, shared_plan};
use crate::candidates::Candidate;
use crate::conditioned::Gaussian;
use crate::problem::Problem;
use crate::search::Prepared;
use crate::{Progress, Result};

/// The smallest sample, which is enough to place each scale within a few tens of percent.
const FIRST_SAMPLE: usize = 2000;
/// Each next one is this much larger, so all of them add little to the cost of the whole.
const GROWTH: usize = 8;
/// The neighbours of the first search, which evaluates the most settings.
const FIRST_NEIGHBOURS: usize = 16;
/// Those of each plan after it, until one is refined.
const NEIGHBOURS: usize = 32;
/// The most times that the scales and the neighbours are fitted to each other on the smallest sample.
const ROUNDS: usize = 3;
/// The log likelihood, for each row, by which finer plans may yet favour another kernel.
const DOUBT_A_ROW: f64 = 0.002;
/// Variants are sought on the smallest sample and this many patches of neighbouring rows, which sample the whole evenly.
const PATCHES: usize = 32;
/// Enough for the middle of a patch to have all of its neighbours.
const PATCH_ROWS: usize = 100;
/// The most exchanges of terms that are tried: every pair of four terms.
const MOST_SWAPS: usize = 6;

pub(crate) struct Survey<'a> {
    problem: &'a Problem,
    progress: &'a dyn Progress,
    /// Growing samples, and last the whole.
    stages: Vec<Ordered>,
    spans: Vec<f64>,
}

impl<'a> Survey<'a> {
    pub fn new(problem: &'a Problem, progress: &'a dyn Progress) -> Self {
        let dataset = &problem.data.dataset;
        let mut whole = Ordered::new(dataset.clone());
        let spans: Vec<f64> = dataset.spans[..problem.data.inputs.len()]
            .iter()
            .map(|&span| if span > 0.0 { span } else { 1.0 })
            .collect();
        let sizes = std::iter::successors(Some(FIRST_SAMPLE), |size| Some(size * GROWTH));
        let mut stages: Vec<Ordered> = sizes
            .take_while(|size| 2 * size < dataset.count())
            .map(|size| Ordered::new(Arc::new(dataset.subset(&whole.geometry(&spans).sample(size)))))
            .collect();
        stages.push(whole);
        Self { problem, progress, stages, spans }
    }

    /// The models with their peaks on the whole data.
    pub fn all(&mut self, candidates: Vec<Candidate>) -> Result<Vec<Prepared>> {
        let mut models =
            candidates.into_iter().map(|candidate| self.first(candidate)).collect::<Result<Vec<_>>>()?;
        for stage in 1..self.stages.len() {
            let mut ranked: Vec<&mut Prepared> = models.iter_mut().collect();
            ranked.sort_by(|a, b| b.height().total_cmp(&a.height()));
            let doubt = DOUBT_A_ROW * self.stages[stage].data.count() as f64;
            let mut rival = f64::NEG_INFINITY;
            for model in ranked {
                self.move_to(model, stage, rival - doubt)?;
                rival = rival.max(model.height());
            }
        }
        Ok(models)
    }

    /// A model with its peaks on the smallest sample.
    pub fn first(&mut self, candidate: Candidate) -> Result<Prepared> {
        let mut geometry = self.stages[0].geometry(&self.spans);
        let gaussian = self.gaussian(&candidate, 0, shared_plan(&geometry, FIRST_NEIGHBOURS, 0))?;
        let mut model = Prepared::around(candidate, self.problem, gaussian)?;
        model.search(self.progress);
        model.search_from(&swapped(&model), self.progress);
        for _ in 0..ROUNDS {
            self.move_to(&mut model, 0, f64::NEG_INFINITY)?;
            let next = self.geometry(&model, 0);
            if Arc::ptr_eq(&std::mem::replace(&mut geometry, next), &geometry) {
                break;
            }
        }
        Ok(model)
    }

    /// The best of these models with its peak on a sample that shows both the finest and the coarsest structure.
    pub fn on_patches(&mut self, models: &[Prepared]) -> Result<(Arc<Dataset>, Prepared)> {
        let best = models.iter().max_by(|a, b| a.height().total_cmp(&b.height())).expect("there is a kernel");
        let geometry = self.geometry(best, self.stages.len() - 1);
        let whole = &self.problem.data.dataset;
        let mut rows = geometry.sample(FIRST_SAMPLE);
        let lengths = geometry.lengths();
        for centre in (0..PATCHES).map(|k| rows[(2 * k + 1) * rows.len() / (2 * PATCHES)]).collect::<Vec<_>>()
        {
            let offset = |row: usize, input: usize| {
                (whole.x.along(input)[row] - whole.x.along(input)[centre]) / lengths[input]
            };
            let distance =
                |row: usize| (0..lengths.len()).map(|input| offset(row, input).powi(2)).sum::<f64>();
            let mut near: Vec<(f64, usize)> = (0..whole.count()).map(|row| (distance(row), row)).collect();
            near.select_nth_unstable_by(PATCH_ROWS, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            rows.extend(near[..PATCH_ROWS].iter().map(|(_, row)| row));
        }
        rows.sort_unstable();
        rows.dedup();
        let data = Arc::new(whole.subset(&rows));
        let plan = shared_plan(&Arc::new(Geometry::new(&data.x, lengths)), FIRST_NEIGHBOURS, 0);
        let candidate = Candidate::clone(best.candidate());
        let gaussian = Gaussian::new(&candidate.model, &data, &self.problem.inference.solver, Some(plan))?;
        let mut model = Prepared::around(candidate, self.problem, gaussian)?;
        model.climb_from(&best.top_setting(), self.progress);
        Ok((data, model))
    }

    /// Follows a peak from the patches to all of the rows.
    pub fn move_to_whole(&mut self, model: &mut Prepared) -> Result<()> {
        let whole = self.stages.len() - 1;
        // The curvature is measured on the cheapest plan, since it hardly depends on that.
        let rough = shared_plan(&self.geometry(model, whole), FIRST_NEIGHBOURS, 0);
        model.replace(self.gaussian(model.candidate(), whole, rough)?);
        model.follow(self.progress);
        model.climb(f64::NEG_INFINITY, self.progress);
        model.replace(self.planned(model, whole)?);
        model.follow(self.progress);
        Ok(())
    }

    /// A field is surveyed as a function without nodes.
    fn gaussian(&self, candidate: &Candidate, stage: usize, plan: Arc<Plan>) -> Result<Gaussian> {
        let model = Model { field: None, ..candidate.gaussian_model() };
        Gaussian::new(&model, &self.stages[stage].data, &self.problem.inference.solver, Some(plan))
    }

    fn geometry(&mut self, model: &Prepared, stage: usize) -> Arc<Geometry> {
        let kernel = &model.candidate().model.kernel;
        let lengths =
            lengths(kernel, &model.top_setting().to_vec(), &self.problem.data.dataset, self.spans.len());
        self.stages[stage].geometry(&lengths)
    }

    fn move_to(&mut self, model: &mut Prepared, stage: usize, rival: f64) -> Result<()> {
        model.adopt(self.planned(model, stage)?, rival, self.progress);
        Ok(())
    }

    /// A model on a stage's rows, with the neighbours that suit its peak.
    fn planned(&mut self, model: &Prepared, stage: usize) -> Result<Gaussian> {
        let geometry = self.geometry(model, stage);
        let plan = match self.problem.inference.neighbours.filter(|_| stage + 1 == self.stages.len()) {
            Some(neighbours) => {
                Arc::new(Plan::new(geometry, Conditioning { neighbours, group: 1, knots: 0 }))
            }
            None => shared_plan(&geometry, NEIGHBOURS, 0),
        };
        self.gaussian(model.candidate(), stage, plan)
    }
}

/// The peak with the scales and amplitudes of two terms of a sum exchanged, for each pair. Either can take the fine
/// structure, and a search seldom crosses from one reading to the other.
fn swapped(model: &Prepared) -> Vec<Array1<f64>> {
    let terms = &model.candidate().model.kernel.terms;
    let top = model.top_setting();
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
