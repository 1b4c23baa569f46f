//! Gaussian observations on an exact solver.

use grid_inference::{LogDensity, integrate_from, peaks_of_all};

use super::integrate::{weigh_integrated, with_integrators};
use super::member::{Inferred, Strategy};
use super::rivals::{self, Scope};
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
        let method = &problem.inference.method;
        let scope = Scope::of(problem)?;
        let pilots = pilot_data(dataset);
        let prepare = |candidate| Prepared::new(candidate, problem, &pilots);
        let (sums, plain): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|candidate| candidate.is_on_trial);
        let has_trials = !sums.is_empty() || scope.open().next().is_some();
        let survey = |models: &[Prepared]| {
            with_integrators(models, method, progress, |pairs| {
                let densities: Vec<&dyn LogDensity> = pairs.iter().map(|pair| pair.0).collect();
                peaks_of_all(&densities, |k| has_trials || pairs[k].1.needs_peaks())
            })
        };
        let mut models = plain.into_iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let mut peaks = survey(&models)?;
        let mut screened = 0;
        for (rank, sum) in sums.into_iter().enumerate() {
            let leader =
                Leader::of(&models, &peaks).filter(|leader| rank == 0 || leader.hides_trend(dataset));
            let Some(leader) = leader else { break };
            let sum = prepare(sum)?;
            if leader.loses_to(&sum, dataset, progress) {
                // All are surveyed afresh, so that a model that lists them gives the same numbers.
                models.push(sum);
                peaks = survey(&models)?;
                break;
            }
            screened += sum.evaluations();
        }
        let found = rivals::find(problem, &scope, dataset, &models, &peaks, progress)?;
        screened += scope.discard_if_required(&mut models);
        peaks.truncate(models.len());
        let mut posteriors = with_integrators(&models, method, progress, |pairs| {
            integrate_from(pairs, &peaks, found.log_evidence(), problem.inference.seed)
        })?;
        screened += found.screened;
        let has_searched = found.has_searched;
        for (model, posterior) in found.integrate(problem, progress) {
            models.push(model);
            posteriors.push(posterior);
        }
        Ok(Inferred { screened, has_searched, ..weigh_integrated(problem, models, posteriors, progress)? })
    }
}
