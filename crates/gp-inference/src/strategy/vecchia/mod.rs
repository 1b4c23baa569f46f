//! Vecchia's approximation, for many rows in several inputs. Its plan is fitted to each model's peak.

mod deviation;
mod metric;
mod refine;
mod survey;

pub(super) use deviation::Deviations;
pub(super) use survey::Survey;

use super::integrate::{integrate, weigh_integrated};
use super::member::{Inferred, Strategy};
use super::rivals::{self, Scope, is_large_map};
use crate::candidates::Candidate;
use crate::conditioned::Gaussian;
use crate::problem::Problem;
use crate::search::Prepared;
use crate::{Progress, Result, SolverChoice};

/// `auto` is exact up to this many rows, beyond which hundreds of factorisations take too long.
const EXACT_ROWS: usize = 1000;
/// The same where no hyperparameter is free, and one factorisation is all.
const EXACT_ROWS_IF_FIXED: usize = 8000;

/// The value says when it hands over to an exact solver.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Vecchia {
    /// Never.
    Throughout,
    /// Once a plan that is fine enough would cost about as much.
    WhileCheaper,
    /// For the last steps of the search.
    ForTheSearch,
}

impl Vecchia {
    pub fn if_called_for(problem: &Problem, candidates: &[Candidate]) -> Option<Self> {
        let Problem { model, data, inference } = problem;
        if data.inputs.len() == 1 || model.field.is_some() {
            return None;
        }
        let is_fixed = candidates.iter().all(|candidate| candidate.free().next().is_none());
        let is_large = data.dataset.count() > if is_fixed { EXACT_ROWS_IF_FIXED } else { EXACT_ROWS };
        let is_served = |candidate: &Candidate| {
            Gaussian::new(&candidate.model, &data.dataset, &inference.solver, None).is_ok()
        };
        match inference.solver {
            SolverChoice::Vecchia => Some(Self::Throughout),
            SolverChoice::Auto(_) => is_large.then_some(Self::WhileCheaper),
            SolverChoice::Stated(_) => {
                (is_large && !is_fixed && candidates.iter().all(is_served)).then_some(Self::ForTheSearch)
            }
        }
    }

    /// The models with their first plans for the whole data, and their peaks.
    pub fn prepare(
        self,
        problem: &Problem,
        candidates: Vec<Candidate>,
        progress: &dyn Progress,
    ) -> Result<Vec<Prepared>> {
        Survey::new(problem, progress).all(candidates)
    }

    /// Refines their plans, and returns the error that each is left with.
    pub fn refine(self, models: &mut [Prepared], problem: &Problem, progress: &dyn Progress) -> Deviations {
        let deviations = refine::refine(models, problem, self == Self::WhileCheaper, progress);
        if self == Self::ForTheSearch {
            let best = models.iter().map(Prepared::height).fold(f64::NEG_INFINITY, f64::max);
            models.iter_mut().for_each(|model| refine::make_exact(model, problem, best, progress));
        }
        deviations
    }
}

impl Strategy for Vecchia {
    fn infer(
        &self,
        problem: &Problem,
        candidates: Vec<Candidate>,
        progress: &dyn Progress,
    ) -> Result<Inferred> {
        let searched = &problem.for_search();
        let scope = Scope::of(problem)?;
        let mut survey = Survey::new(searched, progress);
        let mut models = survey.all(candidates)?;
        let is_sampled = is_large_map(&problem.data) && scope.open().next().is_some();
        let sample = is_sampled.then(|| survey.on_patches(&models)).transpose()?;
        let (data, plain) = match &sample {
            Some((data, model)) => (data, std::slice::from_ref(model)),
            None => (&problem.data.dataset, &models[..]),
        };
        let peaks: Vec<_> = plain.iter().map(|model| model.peaks.clone()).collect();
        let found = rivals::find(searched, &scope, data, plain, &peaks, progress)?;
        let has_searched = found.has_searched;
        let screened = found.screened + scope.discard_if_required(&mut models);
        let mut log_odds = vec![0.0; models.len()];
        for (mut model, odds) in found.into_models().take(if is_sampled { 1 } else { usize::MAX }) {
            if is_sampled {
                survey.move_to_whole(&mut model)?;
            }
            models.push(model);
            log_odds.push(odds);
        }
        let deviations = self.refine(&mut models, searched, progress);
        let models = models.into_iter().map(|model| model.for_method(problem)).collect::<Result<Vec<_>>>()?;
        let mut posteriors = integrate(&models, &problem.inference.method, problem.inference.seed, progress)?;
        deviations.describe(&models, &mut posteriors);
        for (posterior, odds) in posteriors.iter_mut().zip(log_odds) {
            posterior.iter_mut().for_each(|posterior| posterior.log_evidence += odds);
        }
        Ok(Inferred { screened, has_searched, ..weigh_integrated(problem, models, posteriors, progress)? })
    }
}
