//! Each observation against the curve, and against its prediction from all the others.

use gp_posterior::{Part, Prediction};
use ndarray::Axis;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Thinned;
use super::left_out::Sums;
use super::mixture::Meter;
use crate::{Family, Fit, Progress, Result};

/// With more rows than this, the hyperparameters' uncertainty hardly touches a residual, and their mode is enough.
const MANY_ROWS: usize = 20_000;

/// A value for each row of [`crate::Data::given`]. Those of leaving one out are NaN where rounding hides them.
#[derive(Clone, Debug, Default)]
pub struct Residuals {
    /// The function at the row, with its own group and covariates, in the units of y.
    pub fitted: Vec<f64>,
    /// The row's prediction from the other rows, in the units of y.
    pub loo_mean: Vec<f64>,
    /// That prediction's standard deviation, in the units of y.
    pub loo_sd: Vec<f64>,
    /// How many standard deviations the row lies above its prediction. Under `log_y` they are those of the log.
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
    /// How many rows move the hyperparameters so far that the model was fitted again without them.
    pub refitted: usize,
    /// How many more do, and were beyond the budget for that. They seem to fit better than they do.
    pub unreliable: usize,
}

impl Residuals {
    /// Sets a row's mean, standard deviation and z.
    pub(super) fn judge(&mut self, row: usize, judged: [f64; 3]) {
        [self.loo_mean[row], self.loo_sd[row], self.loo_z[row]] = judged;
    }
}

impl Fit {
    /// Each observation's residuals.
    pub fn residuals(&self, progress: &dyn Progress) -> Result<Residuals> {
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
            progress.stage("checking the residuals", Some((100, "%")));
            let mut sums = vec![Sums::default(); data.dataset.count()];
            self.leave_out(&parts, Meter { progress, worth: 100.0 }, |weight, row, term| {
                sums[row].add(weight, term)
            })?;
            for (&given, (row, sums)) in data.dataset.order.iter().zip(sums.iter().enumerate()) {
                out.fitted[given as usize] = self.fitted(row, sums);
            }
            let mut densities = self.conclude(0, &sums, &mut out);
            let (refitted, unreliable) =
                self.mend_influential(&parts, &sums, &mut densities, &mut out, progress)?;
            let (densities, outliers) =
                (ndarray::aview1(&densities), out.loo_z.iter().filter(|z| z.abs() > threshold).count());
            let score = Score {
                elpd: densities.sum(),
                se: densities.std(1.0) * (densities.len() as f64).sqrt(),
                outliers,
                refitted,
                unreliable,
            };
            out.score = score.elpd.is_finite().then_some(score);
            self.of_excluded_rows(&parts, &mut out, progress)?;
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

    /// These rows were left out of the fit itself.
    pub(super) fn of_excluded_rows(
        &self,
        parts: &[Thinned],
        out: &mut Residuals,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (data, parts) = (&self.data, parts.iter().collect::<Vec<_>>());
        let scatters = if data.excluded.is_empty() { Vec::new() } else { self.ensemble().scatters(1) };
        for rows in
            data.excluded.chunks(parts.iter().map(|part| part.engine.targets_at_once()).min().unwrap_or(1))
        {
            let targets = data.locate_rows(rows);
            crate::model::check_inside_field(&self.config, data, &targets, "the excluded rows")?;
            let mixture = self.ensemble().mixture(
                &parts,
                rows.len(),
                Meter { progress, worth: 0.0 },
                |k, settings| parts[k].predict(settings, &targets, Part::WHOLE),
            )?;
            for (k, row) in rows.iter().map(|&row| row as usize).enumerate() {
                let (y, err) = data.observation(row);
                let mean = mixture.average(|_, prediction| prediction.mean[k]);
                if data.family != Family::Gaussian {
                    let sd = mixture.average(|_, own| own.variance[k] + (own.mean[k] - mean).powi(2)).sqrt();
                    out.fitted[row] = data.expected(err, mean);
                    out.judge(row, self.judged(&scatters, (y, err), (mean, sd)));
                    continue;
                }
                let variance = |noise: f64, own: &Prediction| {
                    own.variance[k]
                        + (own.mean[k] - mean).powi(2)
                        + noise.hypot(err).max(data.dataset.noise_floor()).powi(2)
                };
                out.fitted[row] = data.response(mean);
                out.judge(row, self.judged_normal(y, y - mean, mixture.average(variance).sqrt()));
            }
        }
        Ok(())
    }
}
