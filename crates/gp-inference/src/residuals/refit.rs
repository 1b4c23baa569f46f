//! Rows that move the hyperparameters too far for reweighting to undo.
//!
//! An outlier inflates the noise that judges it. No setting of the fit to all rows has the noise that the others
//! imply, so reweighting understates it. Pareto's k finds such rows, and the model is fitted again without each.

use std::sync::Arc;

use samplers::{pareto_k, pareto_k_limit};

use super::Residuals;
use super::judge::Judge;
use super::reweighting::{Sums, leave_out};
use crate::conditioned::Thinned;
use crate::ensemble::Meter;
use crate::model::Rival;
use crate::problem::Problem;
use crate::strategy::Scope;
use crate::{Ensemble, Fit, Progress, Result, Silent};

/// A few settings serve a row whose [`Sums::influence`] is below this. Its Pareto k is then far under any limit.
const MILD: f64 = 1.0;
/// They also serve one whose influence is under this share of its own score, which is about what it would change by.
const NEGLIGIBLE: f64 = 0.05;
/// The standard error of k from a few hundred draws. A row passes only by that margin.
const K_ERROR: f64 = 0.25;
/// A pass over the rows' residuals costs about this many likelihoods.
const PASS: f64 = 3.0;
/// The estimated nanoseconds that checks and refits may each take, beyond one refit for an outlier.
const ALLOWANCE: f64 = 3e8;
/// With more influential rows than this the model is wrong, and mending each would not help.
const MOST_REFITS: usize = 10;

impl Ensemble {
    /// The rows whose few settings are in doubt, the most influential first.
    fn influential(&self, sums: &[Sums], out: &Residuals) -> Vec<usize> {
        let order = &self.data().dataset.order;
        let influence = |row: usize| {
            let score = 0.5 * out.loo_z[order[row] as usize].powi(2);
            // A few settings may hide much of the variance. That through a normal noise is known.
            let own = sums[row].influence().max(2.0 * score * score / order.len() as f64);
            (own > MILD.max(NEGLIGIBLE * score)).then_some((row, own))
        };
        let mut rows: Vec<(usize, f64)> = (0..order.len()).filter_map(influence).collect();
        rows.sort_by(|a, b| b.1.total_cmp(&a.1));
        rows.into_iter().map(|(row, _)| row).collect()
    }

    /// Judges rows again on equally likely draws, and returns those whose Pareto k says that even these fail.
    fn reweigh(
        &self,
        judge: &Judge,
        rows: &[usize],
        densities: &mut [f64],
        out: &mut Residuals,
        progress: &dyn Progress,
    ) -> Result<Vec<usize>> {
        let drawn = |part: &Thinned| part.with_settings(part.pool.clone(), vec![1.0; part.pool.nrows()]);
        let mut places = vec![None; densities.len()];
        rows.iter().enumerate().for_each(|(place, &row)| places[row] = Some(place));
        let mut sums = vec![Sums::default(); rows.len()];
        let mut logs = vec![Vec::new(); rows.len()];
        leave_out(
            &self.rough.iter().map(drawn).collect::<Vec<_>>(),
            self.data(),
            Meter { progress, worth: 0.0 },
            |weight, row, term| {
                if let Some(place) = places[row].filter(|_| term.log_density.is_finite()) {
                    sums[place].add(weight, term);
                    logs[place].push(term.log_density);
                }
            },
        )?;
        let mut failed = Vec::new();
        for ((&row, sums), logs) in rows.iter().zip(sums).zip(logs) {
            let lowest = logs.iter().copied().fold(f64::INFINITY, f64::min);
            let ratios: Vec<f64> = logs.iter().map(|own| (lowest - own).exp()).collect();
            if pareto_k(&ratios) + K_ERROR < pareto_k_limit(ratios.len()) {
                densities[row] = judge.conclude(row, &[sums], out)[0];
            } else {
                failed.push(row);
            }
        }
        Ok(failed)
    }

    /// Judges a row by a fit without it, and returns the log evidence of that fit.
    fn refit(&self, row: usize, out: &mut Residuals, progress: &dyn Progress) -> Option<f64> {
        let problem = Problem { data: Arc::new(self.data().without(row)), ..self.problem.clone() };
        let fit = Fit::of(problem, None, progress).ok()?;
        let log_evidence = fit.log_evidence()?;
        let given = self.data().dataset.order[row] as usize;
        let fitted = out.fitted[given];
        fit.ensemble().of_excluded_rows(&Judge::new(fit.ensemble()), out, progress).ok()?;
        out.fitted[given] = fitted;
        Some(log_evidence)
    }

    /// Mends the influential rows that it can afford to. Returns how many were refitted, and how many are left.
    pub(super) fn mend_influential(
        &self,
        judge: &Judge,
        sums: &[Sums],
        densities: &mut [f64],
        out: &mut Residuals,
        progress: &dyn Progress,
    ) -> Result<(usize, usize)> {
        let is_free = self.parts.iter().any(|part| part.candidate.free().next().is_some());
        // A fit needs two rows.
        let can_refit =
            densities.len() > 2 && !self.parts.iter().any(|part| part.conditioned.is_variational());
        let mut rows = if is_free && can_refit { self.influential(sums, out) } else { Vec::new() };
        if rows.is_empty() {
            return Ok((0, 0));
        }
        // Where outliers may have a noise of their own, none inflates the one that judges it.
        if Scope::of(&self.problem)?.open().any(|rival| rival == Rival::Outliers) {
            return Ok((0, 0));
        }
        let again = || Fit::of(self.problem.clone(), None, &Silent(progress)).ok()?.whole_fit();
        let Some(whole) = self.whole_fit.or_else(again) else {
            return progress.check().map(|()| (0, rows.len()));
        };
        let budget = self.problem.inference.budget;
        let allowance = ALLOWANCE * budget;
        let check: f64 =
            self.rough.iter().map(|part| PASS * part.pool.nrows() as f64 * part.conditioned.cost()).sum();
        if check < allowance.max(whole.work) {
            rows = self.reweigh(judge, &rows, densities, out, progress)?;
        }
        let is_outlier =
            |&row: &usize| out.loo_z[self.data().dataset.order[row] as usize].abs() > out.threshold;
        let most = (MOST_REFITS as f64 * budget).min(allowance / whole.work) as usize;
        let count = most.max(usize::from(rows.first().is_some_and(is_outlier))).min(rows.len());
        progress.stage("refitting without influential rows", Some((count, "fits")));
        let mut refitted = 0;
        for &row in &rows[..count] {
            if let Some(log_evidence) = self.refit(row, out, &Silent(progress)) {
                densities[row] = whole.log_evidence - log_evidence;
                refitted += 1;
            }
            progress.advanced(1.0);
        }
        progress.check().map(|()| (refitted, rows.len() - refitted))
    }
}
