//! Bands of the function, of new observations, of the derivative and of each term.

use gp_posterior::{Band, Component, Part, Prediction, mix};
use kernels::Points;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::{Ensemble, Thinned};
use crate::engine::Engine;
use crate::{Error, Family, Link, Result, figures};

/// The most means that are held at a time, over all settings.
const MOST_PREDICTED: usize = 1 << 23;
/// With less of the posterior than this, a derivative would not describe the data.
const LEAST_DIFFERENTIABLE: f64 = 0.05;

/// The posterior of the function at some points. The function is y, or its log, or a log rate, or log odds.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    /// A row for each point and a column for each input.
    pub points: Array2<f64>,
    /// The function, level included.
    pub function: Vec<Band>,
    /// A new observation, with the median error bar, exposure or trials. Counts are counts, and not logs.
    pub observation: Vec<Band>,
    /// The derivative, if that was asked for.
    pub derivative: Option<Vec<Band>>,
    /// Each term of a sum, by name.
    pub terms: Vec<(String, Vec<Band>)>,
    /// What leads from the function to the response.
    pub link: Link,
    /// The mean of the response, where that is not the function: y itself under `log_y`, a rate or a probability.
    pub response_mean: Option<Vec<f64>>,
    /// The function at the joint maximum, if that was asked for.
    pub joint_map: Option<Vec<f64>>,
    /// The function that simulated data came from, with NaN where it is unknown.
    pub truth: Option<Vec<f64>>,
}

impl Curve {
    /// The columns of `curve.csv` that follow the inputs.
    pub fn columns(&self) -> Vec<(String, Vec<f64>)> {
        let statistics = |prefix: &str, bands: &[Band], which: std::ops::Range<usize>| {
            let column =
                |k: usize| bands.iter().map(|band| [band.mean, band.sd, band.q025, band.q975][k]).collect();
            which
                .map(|k| (format!("{prefix}{}", ["mean", "sd", "q025", "q975"][k]), column(k)))
                .collect::<Vec<_>>()
        };
        let mut columns = statistics("", &self.function, 0..4);
        columns.extend(statistics("obs_", &self.observation, 1..4));
        columns.extend(self.joint_map.clone().map(|values| ("joint_map".into(), values)));
        columns.extend(self.derivative.iter().flat_map(|bands| statistics("derivative_", bands, 0..4)));
        columns
            .extend(self.terms.iter().flat_map(|(name, bands)| statistics(&format!("{name}_"), bands, 0..2)));
        if let Some(mean) = &self.response_mean {
            let finite = |value: f64| if value.is_finite() { value } else { f64::NAN };
            columns.push(("response_mean".into(), mean.iter().copied().map(finite).collect()));
            for (name, logs) in statistics("response_", &self.function, 2..4) {
                columns
                    .push((name, logs.into_iter().map(|log: f64| finite(self.link.response(log))).collect()));
            }
        }
        columns.extend(self.truth.clone().map(|values| ("truth".into(), values)));
        columns
    }
}

/// Predictions, each with its weight and its setting's extra noise.
pub(super) struct Mixture(Vec<(f64, f64, Prediction)>);

impl Mixture {
    /// `extra` gives the variance to add for a level of extra noise.
    pub fn bands(&self, extra: impl Fn(f64) -> f64) -> Vec<Band> {
        let component =
            |(weight, noise, prediction)| Component { weight, prediction, extra_variance: extra(noise) };
        mix(&self
            .0
            .iter()
            .map(|(weight, noise, prediction)| (*weight, *noise, prediction))
            .map(component)
            .collect::<Vec<_>>())
    }

    /// The average over the settings of a function of the noise and the prediction.
    pub fn average(&self, value: impl Fn(f64, &Prediction) -> f64) -> f64 {
        let total: f64 = self.0.iter().map(|(weight, ..)| weight).sum();
        self.0.iter().map(|(weight, noise, prediction)| weight / total * value(*noise, prediction)).sum()
    }
}

/// The settings of a kernel at which the function has a derivative, with their steps.
pub(crate) struct Differentiable {
    pub part: Thinned,
    pub steps: Vec<f64>,
}

impl Ensemble {
    /// The posterior at `points`, which has a row for each point and a column for each input.
    pub fn predict(&self, points: ArrayView2<f64>) -> Result<Curve> {
        rayon::scope(|_| self.curve(points))
    }

    /// Those of the posterior's settings that have a derivative.
    pub(crate) fn differentiable(&self) -> Result<Vec<Differentiable>> {
        let keep = |part: &Thinned| {
            let step = |(row, setting): (usize, ndarray::ArrayView1<f64>)| {
                Some((row, part.candidate.derivative_step(setting.to_slice()?)?))
            };
            let (rows, steps): (Vec<usize>, Vec<f64>) =
                part.settings.rows().into_iter().enumerate().filter_map(step).unzip();
            let (settings, weights) =
                (part.settings.select(Axis(0), &rows), rows.iter().map(|&row| part.weights[row]).collect());
            let (candidate, engine, pool) =
                (part.candidate.clone(), part.engine.clone(), Array2::default((0, 0)));
            (!rows.is_empty()).then(|| Differentiable {
                part: Thinned { candidate, engine, settings, weights, pool },
                steps,
            })
        };
        let kept: Vec<Differentiable> = self.active().filter_map(keep).collect();
        let share: f64 = kept.iter().flat_map(|kept| &kept.part.weights).sum();
        if share < LEAST_DIFFERENTIABLE && !self.parts.is_empty() {
            let problem = format!(
                "the curve is too rough to have one: kernels with a derivative hold {} of the posterior. \
                 To smooth it regardless, choose such a kernel, for instance matern32",
                figures::percent(share)
            );
            return Err(self.config.source.fault("predict.derivative", problem));
        }
        Ok(kept)
    }

    /// What `predict` gives for each of `parts`, which are known by their indices.
    pub(super) fn mixture(
        &self,
        parts: &[&Thinned],
        predict: impl Fn(usize, &Thinned) -> Vec<Option<Prediction>> + Sync,
    ) -> Result<Mixture> {
        // Kernels with much work fill the threads by themselves, and taking turns saves memory.
        let per_task = if self.data.dataset.count() > 20_000 { parts.len() } else { 1 };
        let weighed = parts.par_iter().enumerate().with_min_len(per_task).flat_map_iter(|(index, part)| {
            let rows = part.weights.iter().zip(part.settings.rows()).zip(predict(index, part));
            rows.filter_map(|((&weight, setting), prediction)| {
                Some((weight, setting[part.candidate.parameters.len() - 1], prediction?))
            })
        });
        let mixture = Mixture(weighed.collect());
        if mixture.0.is_empty() {
            Err(Error::Failed("no prediction could be computed at these points".into()))
        } else {
            Ok(mixture)
        }
    }

    fn curve(&self, points: ArrayView2<f64>) -> Result<Curve> {
        let (located, data, count) = (self.locate(points)?, &self.data, points.nrows());
        let truth = |truth: &crate::Truth| {
            let at = |point: ndarray::ArrayView1<f64>| {
                truth.at_point(&point.to_vec()).map_or(f64::NAN, |y| if data.log_y { y.ln() } else { y })
            };
            points.rows().into_iter().map(at).collect()
        };
        // MGVI samples the sum of the terms, and not each of them.
        let is_whole = self.active().any(|part| matches!(part.engine, Engine::Field(_)));
        let terms = if is_whole { Vec::new() } else { self.config.kernel.term_names() };
        let mut curve = Curve {
            points: points.to_owned(),
            derivative: self.config.predict.derivative.then(Vec::new),
            terms: terms.into_iter().map(|name| (name, Vec::new())).collect(),
            link: data.link(),
            response_mean: (data.link() != Link::Identity).then(Vec::new),
            truth: data.truth.as_ref().map(truth),
            ..Curve::default()
        };
        if self.parts.is_empty() {
            let constant =
                Band { mean: data.dataset.y[0], sd: 0.0, q025: data.dataset.y[0], q975: data.dataset.y[0] };
            (curve.function, curve.observation) = (vec![constant; count], vec![constant; count]);
            let flat = curve.derivative.iter_mut().chain(curve.terms.iter_mut().map(|(_, bands)| bands));
            flat.for_each(|bands| bands.resize(count, Band::default()));
            curve.response_mean.iter_mut().for_each(|means| means.resize(count, data.given.y.values[0]));
            return Ok(curve);
        }
        let differentiable = if curve.derivative.is_some() { self.differentiable()? } else { Vec::new() };
        let at_once = self.active().map(|part| part.engine.targets_at_once()).min().unwrap_or(1);
        let at_once =
            at_once.min(MOST_PREDICTED / self.active().map(|part| part.weights.len()).sum::<usize>().max(1));
        for chunk in points.axis_chunks_iter(Axis(0), at_once) {
            self.extend(&mut curve, &data.locate(chunk), &differentiable)?;
        }
        if data.family != Family::Gaussian {
            self.observe(&mut curve.observation);
        }
        for (band, x) in curve.derivative.iter_mut().flatten().zip(points).filter(|_| data.log_x) {
            *band = Band { mean: band.mean / x, sd: band.sd / x, q025: band.q025 / x, q975: band.q975 / x };
        }
        curve.joint_map = self.joint_map.as_ref().and_then(|place| {
            let (part, setting) = (&self.parts[place.member], place.setting.view().insert_axis(Axis(0)));
            part.engine.joint_map(setting, &located, part.candidate.shared())
        });
        Ok(curve)
    }

    fn extend(&self, curve: &mut Curve, targets: &Points, differentiable: &[Differentiable]) -> Result<()> {
        let (parts, dataset): (Vec<&Thinned>, _) = (self.active().collect(), &self.data.dataset);
        let predict = |part: &Thinned, which: Part| part.engine.predict(part.settings.view(), targets, which);
        let shared = self.mixture(&parts, |_, part| predict(part, part.candidate.shared()))?;
        // A new observation comes from a new group, which has its own copy of the grouped terms.
        let has_groups = !self.config.groups.is_empty();
        let whole =
            has_groups.then(|| self.mixture(&parts, |_, part| predict(part, Part::WHOLE))).transpose()?;
        let is_gaussian = self.data.family == Family::Gaussian;
        let scatter = |noise: f64| {
            f64::from(is_gaussian) * noise.hypot(self.data.usual_size).max(dataset.noise_floor()).powi(2)
        };
        let observed = || whole.as_ref().unwrap_or(&shared).bands(scatter);
        let (function, observation) = rayon::join(|| shared.bands(|_| 0.0), observed);
        curve.function.extend(function);
        curve.observation.extend(observation);
        if let Some(means) = &mut curve.response_mean {
            let bands = &curve.function[means.len()..];
            let mean = |k: usize| {
                let ceiling = self.data.family.ceiling(bands[k].mean, bands[k].sd);
                shared.average(|_, own| curve.link.mean_response(own.mean[k], own.variance[k], ceiling))
            };
            means.par_extend((0..targets.count()).into_par_iter().with_min_len(64).map(mean));
        }
        for (name, bands) in &mut curve.terms {
            bands.extend(
                self.mixture(&parts, |_, part| predict(part, part.candidate.term(name).part()))?
                    .bands(|_| 0.0),
            );
        }
        if let Some(bands) = &mut curve.derivative {
            let smooth: Vec<&Thinned> = differentiable.iter().map(|kept| &kept.part).collect();
            let slopes = |k: usize, part: &Thinned| {
                predict(part, Part { steps: Some(&differentiable[k].steps), ..part.candidate.shared() })
            };
            bands.extend(self.mixture(&smooth, slopes)?.bands(|_| 0.0));
        }
        Ok(())
    }
}
