//! Rows that move the hyperparameters too far for reweighting to undo.
//!
//! An outlier inflates the noise that judges it. No setting of the fit to all rows has the noise that the others
//! imply, so reweighting understates it. Pareto's k finds such rows, and the model is fitted again without each.

use samplers::{pareto_k, pareto_k_limit};

use super::Thinned;
use super::left_out::Sums;
use super::mixture::Meter;
use super::residuals::Residuals;
use crate::engine::Engine;
use crate::progress::Silent;
use crate::{Fit, Progress, Result};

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
const MOST_REFITS: usize = 10;

impl Fit {
    /// The rows whose few settings are in doubt, the most influential first.
    fn influential(&self, sums: &[Sums], out: &Residuals) -> Vec<usize> {
        let order = &self.data.dataset.order;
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
        parts: &[Thinned],
        rows: &[usize],
        densities: &mut [f64],
        out: &mut Residuals,
        progress: &dyn Progress,
    ) -> Result<Vec<usize>> {
        let drawn = |part: &Thinned| part.with_settings(part.pool.clone(), vec![1.0; part.pool.nrows()]);
        let mut places = vec![None; densities.len()];
        rows.iter().enumerate().for_each(|(place, &row)| places[row] = Some(place));
        let (mut sums, mut logs) = (vec![Sums::default(); rows.len()], vec![Vec::new(); rows.len()]);
        self.leave_out(
            &parts.iter().map(drawn).collect::<Vec<_>>(),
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
                densities[row] = self.conclude(row, &[sums], out)[0];
            } else {
                failed.push(row);
            }
        }
        Ok(failed)
    }

    /// Judges a row by a fit without it, and returns its log density given the others.
    fn refit(&self, row: usize, out: &mut Residuals, progress: &dyn Progress) -> Option<f64> {
        let rest = Self::new(self.config.clone(), self.data.without(row), progress).ok()?;
        let log_density = self.log_evidence? - rest.log_evidence?;
        let given = self.data.dataset.order[row] as usize;
        let fitted = out.fitted[given];
        rest.of_excluded_rows(&rest.rough_parts(), out, progress).ok()?;
        out.fitted[given] = fitted;
        Some(log_density)
    }

    /// Mends the influential rows that it can afford to. Returns how many were refitted, and how many are left.
    pub(super) fn mend_influential(
        &self,
        parts: &[Thinned],
        sums: &[Sums],
        densities: &mut [f64],
        out: &mut Residuals,
        progress: &dyn Progress,
    ) -> Result<(usize, usize)> {
        let is_free = self.members.iter().any(|member| !member.model.coordinates.axes.is_empty());
        // MGVI has no evidence to score a row by, and a fit needs two rows.
        if !is_free || densities.len() < 3 || parts.iter().any(|part| matches!(part.engine, Engine::Field(_)))
        {
            return Ok((0, 0));
        }
        let (mut rows, work) = (self.influential(sums, out), self.work());
        let allowance = ALLOWANCE * self.config.inference.budget;
        let check: f64 = parts.iter().map(|part| PASS * part.pool.nrows() as f64 * part.engine.cost()).sum();
        if !rows.is_empty() && check < allowance.max(work) {
            rows = self.reweigh(parts, &rows, densities, out, progress)?;
        }
        let is_outlier =
            |&row: &usize| out.loo_z[self.data.dataset.order[row] as usize].abs() > out.threshold;
        let most = (MOST_REFITS as f64 * self.config.inference.budget).min(allowance / work) as usize;
        let count = most.max(usize::from(rows.first().is_some_and(is_outlier))).min(rows.len());
        progress.stage("refitting without influential rows", Some((count, "fits")));
        let mut refitted = 0;
        for &row in &rows[..count] {
            if let Some(log_density) = self.refit(row, out, &Silent(progress)) {
                (densities[row], refitted) = (log_density, refitted + 1);
            }
            progress.advanced(1.0);
        }
        progress.check().map(|()| (refitted, rows.len() - refitted))
    }
}
