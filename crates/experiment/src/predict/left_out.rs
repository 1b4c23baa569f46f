//! Residuals where the likelihood is not Gaussian or the field was sampled, from the function without each row.

use likelihoods::{Predictive, Scatter};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Thinned;
use super::residuals::{Residuals, Sums};
use crate::Fit;

impl Fit {
    /// Fills in the fitted rows, and returns each one's log density given the others.
    pub(super) fn of_latent_rows(&self, parts: &[Thinned], out: &mut Residuals) -> Vec<f64> {
        let (data, observed) = (&self.data, self.data.observed());
        let (mut sums, mut total) = (vec![Sums::default(); observed.y.len()], 0.0);
        for part in parts {
            for (setting, weight) in part.settings.rows().into_iter().zip(&part.weights) {
                let Some(cavities) = part.engine.cavities(setting) else { continue };
                let (scatter, left_out) = (
                    Scatter::of(observed.family, &setting.to_vec(), data.dataset.noise_floor()),
                    cavities.left_out,
                );
                total += weight;
                for (row, (sums, tilted)) in sums
                    .iter_mut()
                    .zip(scatter.tilted(&observed, &left_out.mean, &left_out.variance))
                    .enumerate()
                {
                    sums.residual += weight * cavities.fitted[row];
                    sums.add(
                        weight.ln() - tilted.log_mass,
                        left_out.mean[row] - data.dataset.mean,
                        left_out.variance[row],
                    );
                }
            }
        }
        let scatters = self.ensemble().scatters(1);
        let judge = |(row, sums): (usize, &Sums)| {
            let (mean, sd) = sums.moments();
            self.judged(&scatters, (observed.y[row], observed.sizes[row]), (mean + data.dataset.mean, sd))
        };
        let judged: Vec<[f64; 3]> = sums.par_iter().enumerate().map(judge).collect();
        for (row, (given, judged)) in
            data.dataset.order.iter().map(|&row| row as usize).zip(judged).enumerate()
        {
            out.fitted[given] = data.expected(observed.sizes[row], sums[row].residual / total);
            [out.loo_mean[given], out.loo_sd[given], out.loo_z[given]] = judged;
        }
        sums.iter().enumerate().map(|(row, sums)| sums.log_density(total) + data.log_jacobian(row)).collect()
    }

    /// The mean and the spread of a row's prediction, and how far the row lies from it, given its function's.
    pub(super) fn judged(
        &self,
        scatters: &[Scatter],
        (y, size): (f64, f64),
        function: (f64, f64),
    ) -> [f64; 3] {
        if !(function.0 + function.1).is_finite() {
            return [f64::NAN; 3];
        } else if !self.data.family.is_discrete() {
            // Heavy tails explain an outlier, but it is still to be found. So the unit is the width of the core.
            let sd = function.1.hypot(size.hypot(scatters[0].noise));
            return [self.data.response(function.0), sd, (y - function.0) / sd];
        }
        let predictive = Predictive { scatters, size };
        let ((mean, sd), below) = (
            predictive.moments(function),
            0.5 * (predictive.cdf(y - 1.0, function) + predictive.cdf(y, function)),
        );
        [
            mean,
            sd,
            if below.is_nan() {
                below
            } else {
                Normal::standard().inverse_cdf(below.clamp(1e-15, 1.0 - 1e-15))
            },
        ]
    }
}
