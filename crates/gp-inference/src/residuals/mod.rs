//! Each observation against the curve, and against its prediction from all the others.

mod judge;
mod refit;
mod reweighting;

use gp_posterior::Part;
use judge::Judge;
use reweighting::{Sums, leave_out};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::candidates::check_inside_field;
use crate::conditioned::Thinned;
use crate::ensemble::Meter;
use crate::{Ensemble, Progress, Result};

/// With the model right, this share of fits has a row beyond the threshold.
const FALSE_ALARMS: f64 = 0.25;
/// However few the rows, a smaller residual is no outlier.
const LEAST_THRESHOLD: f64 = 3.0;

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
    fn set(&mut self, row: usize, judged: [f64; 3]) {
        [self.loo_mean[row], self.loo_sd[row], self.loo_z[row]] = judged;
    }
}

impl Ensemble {
    /// Each observation's residuals.
    pub fn residuals(&self, progress: &dyn Progress) -> Result<Residuals> {
        let data = self.data();
        let count = data.given.y.values.len();
        let tail = 0.5 * FALSE_ALARMS / data.dataset.count() as f64;
        let threshold = (-Normal::standard().inverse_cdf(tail)).max(LEAST_THRESHOLD);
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
        if self.parts.is_empty() {
            return Ok(out);
        }
        progress.stage("checking the residuals", Some((100, "%")));
        let mut sums = vec![Sums::default(); data.dataset.count()];
        leave_out(&self.rough, data, Meter { progress, worth: 100.0 }, |weight, row, term| {
            sums[row].add(weight, term)
        })?;
        let judge = Judge::new(self);
        for (row, sums) in sums.iter().enumerate() {
            out.fitted[data.dataset.order[row] as usize] = judge.fitted(row, sums);
        }
        let mut densities = judge.conclude(0, &sums, &mut out);
        let (refitted, unreliable) =
            self.mend_influential(&judge, &sums, &mut densities, &mut out, progress)?;
        let densities = ndarray::aview1(&densities);
        let score = Score {
            elpd: densities.sum(),
            se: densities.std(1.0) * (densities.len() as f64).sqrt(),
            outliers: out.loo_z.iter().filter(|z| z.abs() > threshold).count(),
            refitted,
            unreliable,
        };
        out.score = score.elpd.is_finite().then_some(score);
        self.of_excluded_rows(&judge, &mut out, progress)?;
        for column in [&mut out.fitted, &mut out.loo_mean, &mut out.loo_sd, &mut out.loo_z] {
            data.copies
                .iter()
                .for_each(|&(copy, original)| column[copy as usize] = column[original as usize]);
        }
        Ok(out)
    }

    /// These rows were left out of the fit itself.
    fn of_excluded_rows(&self, judge: &Judge, out: &mut Residuals, progress: &dyn Progress) -> Result<()> {
        let data = self.data();
        let parts: Vec<&Thinned> = self.rough.iter().collect();
        let at_once = parts.iter().map(|part| part.conditioned.targets_at_once()).min().unwrap_or(1);
        for rows in data.excluded.chunks(at_once) {
            let targets = data.locate_rows(rows);
            check_inside_field(&self.problem.model, data, &targets, "the excluded rows")?;
            let meter = Meter { progress, worth: 0.0 };
            let mixture = self.mixture(&parts, rows.len(), meter, |k, settings| {
                parts[k].predict(settings, &targets, Part::WHOLE)
            })?;
            let mixture = mixture.of_function();
            for (k, row) in rows.iter().map(|&row| row as usize).enumerate() {
                let (y, size) = data.observation(row);

                let mean = mixture.average(|own| own.moments(&targets, k).0);
                let variance = mixture.average(|own| {
                    let (own, variance) = own.moments(&targets, k);
                    variance + (own - mean).powi(2)
                });
                out.fitted[row] = data.expected(size, mean);
                if data.family.is_gaussian() {
                    let noises = data.possible_noises(data.noise_of(row));
                    let of_noise = |&(noise, odds): &(usize, usize)| {
                        odds as f64
                            * mixture.average(|own| {
                                let variance = data.noise_variance(own.noise(noise, &targets, k), size);
                                own.log_scale.map_or(variance, |scale| {
                                    scale.moments(own.prediction.mean[k], variance).1
                                })
                            })
                    };
                    let noise = noises.iter().map(of_noise).sum::<f64>()
                        / noises.iter().map(|(_, odds)| odds).sum::<usize>() as f64;
                    out.set(row, judge.normal(y, y - mean, (variance + noise).sqrt()));
                } else {
                    out.set(row, judge.given_function(row, (mean, variance.sqrt())));
                }
            }
        }
        Ok(())
    }
}
