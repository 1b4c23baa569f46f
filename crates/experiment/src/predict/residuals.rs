//! Each observation against the curve, and against its prediction from all the others.

use std::f64::consts::TAU;

use gp_posterior::{Part, Prediction};
use ndarray::Axis;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Thinned;
use crate::engine::Engine;
use crate::{Family, Fit, Result};

/// With more rows than this, the hyperparameters' uncertainty hardly touches a residual, and their mode is enough.
const MANY_ROWS: usize = 20_000;

/// A value for each row of [`crate::Data::given`]. Those of leaving one out are NaN where rounding hides them.
#[derive(Clone, Debug, Default)]
pub struct Residuals {
    /// The function at the row, with its own group and covariates, in the units of y.
    pub fitted: Vec<f64>,
    /// The row's prediction from the other rows, in the units of y.
    pub loo_mean: Vec<f64>,
    /// That prediction's standard deviation. Under `log_y` it is that of the log.
    pub loo_sd: Vec<f64>,
    /// How many of those the row lies above its prediction.
    pub loo_z: Vec<f64>,
    /// A row whose z lies further from zero is an outlier.
    pub threshold: f64,
    /// The score of the fitted rows.
    pub score: Option<Score>,
}

/// How well each row is predicted from the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Score {
    /// The sum of their log predictive densities.
    pub elpd: f64,
    /// Its standard error.
    pub se: f64,
    /// How many rows are outliers.
    pub outliers: usize,
}

/// Sums over the settings for one row. Without the row, a setting's weight is divided by the density it gives it.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub residual: f64,
    /// The log of the unit in which the next three are counted.
    log_unit: f64,
    weight: f64,
    error: f64,
    square: f64,
}

impl Sums {
    pub fn moments(&self) -> (f64, f64) {
        let error = self.error / self.weight;
        (error, (self.square / self.weight - error * error).sqrt())
    }

    /// The row's log density given the others, from the total weight of the settings.
    pub fn log_density(&self, total: f64) -> f64 {
        (total / self.weight).ln() - self.log_unit
    }

    /// Takes a log weight that has been divided already.
    pub fn add(&mut self, log_weight: f64, error: f64, variance: f64) {
        if log_weight > self.log_unit || self.weight == 0.0 && log_weight.is_finite() {
            let shrink = (self.log_unit - log_weight).min(0.0).exp();
            (self.weight, self.error, self.square) =
                (self.weight * shrink, self.error * shrink, self.square * shrink);
            self.log_unit = log_weight;
        }
        if log_weight.is_finite() {
            let weight = (log_weight - self.log_unit).exp();
            self.weight += weight;
            self.error += weight * error;
            self.square += weight * (error * error + variance);
        }
    }
}

impl Fit {
    /// Each observation's residuals.
    pub fn residuals(&self) -> Result<Residuals> {
        let (data, count) = (&self.data, self.data.given.y.values.len());
        // With the model right, one fit in four has a row this far out.
        let threshold = (-Normal::standard().inverse_cdf(0.125 / data.dataset.count() as f64)).max(3.0);
        let unknown = || vec![f64::NAN; count];
        let fitted = vec![data.response(data.dataset.y[0]); count];
        let mut out = Residuals {
            fitted,
            loo_mean: unknown(),
            loo_sd: unknown(),
            loo_z: unknown(),
            threshold,
            score: None,
        };
        if !self.members.is_empty() {
            let parts = self.rough_parts();
            let is_exact = parts.iter().all(|part| matches!(part.engine, Engine::Gaussian(_)));
            let densities = if is_exact {
                self.of_fitted_rows(&parts, &mut out)
            } else {
                self.of_latent_rows(&parts, &mut out)
            };
            let (densities, outliers) =
                (ndarray::aview1(&densities), out.loo_z.iter().filter(|z| z.abs() > threshold).count());
            let score = Score {
                elpd: densities.sum(),
                se: densities.std(1.0) * (densities.len() as f64).sqrt(),
                outliers,
            };
            out.score = score.elpd.is_finite().then_some(score);
            self.of_excluded_rows(&parts, &mut out)?;
        }
        Ok(out)
    }

    /// Few settings, which are enough for smooth averages.
    pub(super) fn rough_parts(&self) -> Vec<Thinned> {
        let top = self
            .modes
            .first()
            .filter(|(_, probability)| self.data.dataset.count() > MANY_ROWS && *probability > 0.9);
        let parts = match top {
            Some((place, _)) => {
                let settings = place.setting.clone().insert_axis(Axis(0));
                vec![Thinned { settings, weights: vec![1.0], ..self.members[place.member].thinned(0.0) }]
            }
            None => self.members.iter().map(|member| member.thinned(0.0)).collect(),
        };
        parts.into_iter().filter(|part| !part.weights.is_empty()).collect()
    }

    /// Fills in the fitted rows, and returns each one's log density given the others.
    fn of_fitted_rows(&self, parts: &[Thinned], out: &mut Residuals) -> Vec<f64> {
        let (data, dataset) = (&self.data, &self.data.dataset);
        let (mut sums, mut total) = (vec![Sums::default(); dataset.count()], 0.0);
        let at_once = if dataset.count() > MANY_ROWS { 8 } else { 64 };
        for (part, process) in parts.iter().filter_map(|part| Some((part, part.engine.process()?))) {
            for (settings, weights) in
                part.settings.axis_chunks_iter(Axis(0), at_once).zip(part.weights.chunks(at_once))
            {
                for (residuals, weight) in process.residuals(settings).into_iter().zip(weights) {
                    let (Some(residuals), log_weight) = (residuals, weight.ln()) else { continue };
                    total += weight;
                    for (row, sums) in sums.iter_mut().enumerate() {
                        sums.residual += weight * residuals.fitted[row];
                        let (error, variance) =
                            (residuals.left_out.mean[row], residuals.left_out.variance[row]);
                        sums.add(
                            log_weight + 0.5 * (error * error / variance + (TAU * variance).ln()),
                            error,
                            variance,
                        );
                    }
                }
            }
        }
        let mut densities = Vec::with_capacity(sums.len());
        for (row, (sums, &given)) in sums.iter().zip(&dataset.order).enumerate() {
            let (given, (error, sd)) = (given as usize, sums.moments());
            out.fitted[given] = data.response(dataset.y[row] - sums.residual / total);
            out.loo_mean[given] = data.response(dataset.y[row] - error);
            out.loo_sd[given] = sd;
            out.loo_z[given] = error / out.loo_sd[given];
            densities.push(sums.log_density(total) + data.log_jacobian(row));
        }
        densities
    }

    /// These rows were left out of the fit itself.
    fn of_excluded_rows(&self, parts: &[Thinned], out: &mut Residuals) -> Result<()> {
        let (data, parts) = (&self.data, parts.iter().collect::<Vec<_>>());
        let scatters = if data.excluded.is_empty() { Vec::new() } else { self.ensemble().scatters(1) };
        for rows in
            data.excluded.chunks(parts.iter().map(|part| part.engine.targets_at_once()).min().unwrap_or(1))
        {
            let targets = data.locate_rows(rows);
            crate::model::check_inside_field(&self.config, data, &targets, "the excluded rows")?;
            let mixture = self.ensemble().mixture(&parts, |_, part| {
                part.engine.predict(part.settings.view(), &targets, Part::WHOLE)
            })?;
            for (k, row) in rows.iter().map(|&row| row as usize).enumerate() {
                let (y, err) = data.observation(row);
                let mean = mixture.average(|_, prediction| prediction.mean[k]);
                if data.family != Family::Gaussian {
                    let sd = mixture.average(|_, own| own.variance[k] + (own.mean[k] - mean).powi(2)).sqrt();
                    out.fitted[row] = data.expected(err, mean);
                    [out.loo_mean[row], out.loo_sd[row], out.loo_z[row]] =
                        self.judged(&scatters, (y, err), (mean, sd));
                    continue;
                }
                let variance = |noise: f64, own: &Prediction| {
                    own.variance[k]
                        + (own.mean[k] - mean).powi(2)
                        + noise.hypot(err).max(data.dataset.noise_floor()).powi(2)
                };
                (out.fitted[row], out.loo_mean[row]) = (data.response(mean), data.response(mean));
                out.loo_sd[row] = mixture.average(variance).sqrt();
                out.loo_z[row] = (y - mean) / out.loo_sd[row];
            }
        }
        Ok(())
    }
}
