//! Gaussian observations on an exact solver.

use super::integrate::{integrate, weigh_integrated};
use super::member::{Inferred, Strategy};
use super::screen::Leader;
use crate::candidates::Candidate;
use crate::problem::Problem;
use crate::search::{Prepared, pilot_data};
use crate::{Progress, Result};

pub(super) struct Exact;

impl Strategy for Exact {
    fn infer(
        &self,
        problem: &Problem,
        candidates: Vec<Candidate>,
        progress: &dyn Progress,
    ) -> Result<Inferred> {
        let dataset = &problem.data.dataset;
        let pilots = pilot_data(dataset);
        let prepare = |candidate| Prepared::new(candidate, problem, &pilots);
        let integrate = |models: &[Prepared]| {
            integrate(models, &problem.inference.method, problem.inference.seed, progress)
        };
        let (sums, plain): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|candidate| candidate.is_on_trial);
        let mut models = plain.into_iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let mut posteriors = integrate(&models)?;
        let mut screened = 0;
        for (rank, sum) in sums.into_iter().enumerate() {
            let leader =
                Leader::of(&models, &posteriors).filter(|leader| rank == 0 || leader.hides_trend(dataset));
            let Some(leader) = leader else { break };
            let sum = prepare(sum)?;
            if leader.loses_to(&sum, dataset, progress) {
                // All are integrated afresh, so that a model that lists them gives the same numbers.
                models.push(sum);
                posteriors = integrate(&models)?;
                break;
            }
            screened += sum.evaluations();
        }
        Ok(Inferred { screened, ..weigh_integrated(problem, models, posteriors, progress)? })
    }
}
