//! Bands of the function, of new observations, of the derivative and of each term.

use std::ops::Range;

use gp_posterior::{Band, Part, Prediction};
use kernels::Points;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::Ensemble;
use super::decomposition::Decomposition;
use super::derivative::Differentiable;
use super::mixture::Meter;
use crate::candidates::{Candidate, Selection};
use crate::conditioned::Thinned;
use crate::data::Matched;
use crate::model::{Rival, Role};
use crate::{Link, NewPoints, Progress, Result, Series};

/// The most means that are held at a time, over all settings.
const MOST_PREDICTED: usize = 1 << 23;
/// A response takes a quadrature, and this many make a task that is worth another thread.
const RESPONSES_A_TASK: usize = 64;

/// The posterior of the function at some points. The function is y, or its log, or a log rate, or log odds.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    /// A row for each point and a column for each input.
    pub points: Array2<f64>,
    /// The points' own groups and covariates.
    pub others: Vec<Series>,
    /// The function, level included.
    pub function: Vec<Band>,
    /// A new observation, with the median error bar, exposure or trials. Counts are counts, and not logs.
    pub observation: Vec<Band>,
    /// The standard deviation of such an observation about the function, unless it is an outlier.
    pub noise_sd: Vec<f64>,
    /// The derivative, if that was asked for.
    pub derivative: Option<Vec<Band>>,
    /// Each term of a sum, by name.
    pub terms: Vec<(String, Vec<Band>)>,
    /// The function without its seasons, and those alone, where the model weighs them.
    pub decomposition: Option<Decomposition>,
    /// What leads from the function to the response.
    pub link: Link,
    /// The response, where that is not the function: y itself under `log_y`, a rate or a probability.
    pub response: Option<Vec<Band>>,
    /// Whether the function and a new observation are the log of y.
    pub is_log_y: bool,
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
        if let Some(Decomposition { trend, season }) = &self.decomposition {
            columns.extend([statistics("trend_", trend, 0..4), statistics("season_", season, 0..4)].concat());
        }
        let mut responses: Vec<_> =
            self.response.iter().flat_map(|bands| statistics("response_", bands, 0..4)).collect();
        if self.is_log_y {
            let logs = statistics("response_obs_", &self.observation, 2..4).into_iter();
            responses.extend(
                logs.map(|(name, logs): (_, Vec<f64>)| (name, logs.into_iter().map(f64::exp).collect())),
            );
        }
        responses
            .iter_mut()
            .flat_map(|(_, values)| values)
            .filter(|value| value.is_infinite())
            .for_each(|value| *value = f64::NAN);
        columns.append(&mut responses);
        columns.extend(self.truth.clone().map(|values| ("truth".into(), values)));
        columns.push(("noise_sd".into(), self.noise_sd.clone()));
        columns
    }
}

impl Ensemble {
    /// The posterior at `points`, which has a row for each point and a column for each input.
    pub fn predict(&self, points: ArrayView2<f64>) -> Result<Curve> {
        self.predict_at(&points.into(), &())
    }

    /// The same at points that may have groups and covariates of their own.
    pub fn predict_at(&self, points: &NewPoints, progress: &dyn Progress) -> Result<Curve> {
        rayon::scope(|_| self.curve(points, false, progress))
    }

    /// The same with the derivative along the only input.
    pub fn predict_with_derivative(&self, points: &NewPoints, progress: &dyn Progress) -> Result<Curve> {
        rayon::scope(|_| self.curve(points, true, progress))
    }

    fn curve(&self, new: &NewPoints, has_derivative: bool, progress: &dyn Progress) -> Result<Curve> {
        progress.stage("predicting", Some((new.count(), "points")));
        let matched = self.checked(new)?;
        let data = self.data();
        let points = new.x.view();
        let count = new.count();
        let truth = |truth: &crate::Truth| {
            let at = |point: ndarray::ArrayView1<f64>| {
                truth.at_point(&point.to_vec()).map_or(f64::NAN, |y| if data.log_y { y.ln() } else { y })
            };
            points.rows().into_iter().map(at).collect()
        };
        let is_whole = self.active().any(|part| part.conditioned.is_variational());
        let terms = if is_whole { Vec::new() } else { self.problem.model.kernel.term_names() };
        let mut curve = Curve {
            points: points.to_owned(),
            others: new.others.clone(),
            is_log_y: data.log_y,
            derivative: has_derivative.then(Vec::new),
            terms: terms.into_iter().map(|name| (name, Vec::new())).collect(),
            decomposition: self.weighs_seasons().then(Decomposition::default),
            link: data.link(),
            response: (data.link() != Link::Identity).then(Vec::new),
            truth: data.truth.as_ref().map(truth),
            ..Curve::default()
        };
        if self.parts.is_empty() {
            let constant =
                Band { mean: data.dataset.y[0], sd: 0.0, q025: data.dataset.y[0], q975: data.dataset.y[0] };
            (curve.function, curve.observation) = (vec![constant; count], vec![constant; count]);
            curve.noise_sd = vec![0.0; count];
            curve.decomposition.iter_mut().for_each(|parts| parts.extend_unseasonal(&curve.function));
            let flat = curve.derivative.iter_mut().chain(curve.terms.iter_mut().map(|(_, bands)| bands));
            flat.for_each(|bands| bands.resize(count, Band::default()));
            let value = data.given.y.values[data.dataset.order[0] as usize];
            let response = Band { mean: value, sd: 0.0, q025: value, q975: value };
            curve.response.iter_mut().for_each(|bands| bands.resize(count, response));
            return Ok(curve);
        }
        let differentiable = if curve.derivative.is_some() {
            self.differentiable(&matched.known_groups())?
        } else {
            Vec::new()
        };
        let at_once = self.active().map(|part| part.conditioned.targets_at_once()).min().unwrap_or(1);
        let at_once =
            at_once.min(MOST_PREDICTED / self.active().map(|part| part.weights.len()).sum::<usize>().max(1));
        for first in (0..count).step_by(at_once) {
            self.extend(&mut curve, &matched, first..count.min(first + at_once), &differentiable, progress)?;
        }
        for (band, x) in curve.derivative.iter_mut().flatten().zip(points).filter(|_| data.log_x) {
            *band = Band { mean: band.mean / x, sd: band.sd / x, q025: band.q025 / x, q975: band.q975 / x };
        }
        curve.joint_map = self.joint_map.as_ref().and_then(|place| {
            let part = &self.parts[place.among(&self.parts)?];
            let setting = place.setting.view().insert_axis(Axis(0));
            let function = part.candidate.function(&matched.known_groups());
            part.conditioned.joint_map(setting, &matched.locate(0..count, true), function.part())
        });
        Ok(curve)
    }

    fn extend(
        &self,
        curve: &mut Curve,
        points: &Matched,
        rows: Range<usize>,
        differentiable: &[Differentiable],
        progress: &dyn Progress,
    ) -> Result<()> {
        let parts: Vec<&Thinned> = self.active().collect();
        let every_group: Vec<usize> = self.data().having(Role::Group).collect();
        let targets = points.locate(rows.clone(), true);
        let known = points.known_groups();
        // Where its group is unknown, a new observation comes from a new one, with its own copy of the grouped terms.
        let has_new_groups = known.len() < every_group.len();
        let passes =
            1 + usize::from(has_new_groups) + curve.terms.len() + usize::from(curve.derivative.is_some());
        let meter = Meter { progress, worth: rows.len() as f64 / passes as f64 };
        let predict = |targets: &Points, select: &(dyn Fn(&Candidate) -> Selection + Sync)| {
            self.mixture(&parts, targets.count(), meter, |k, settings| {
                parts[k].predict(settings, targets, select(&parts[k].candidate).part())
            })
        };
        let shared = predict(&targets, &|candidate| candidate.function(&known))?.of_function();
        let whole = has_new_groups
            .then(|| predict(&targets, &|candidate| candidate.function(&every_group)))
            .transpose()?;
        let noises = rows.clone().map(|point| points.noise_of(point));
        let observed = self.observations(whole.as_ref().unwrap_or(&shared), &targets, noises);
        curve.observation.extend(observed.iter().map(|own| own.band));
        curve.noise_sd.extend(observed.iter().map(|own| own.noise_sd));
        let shared = shared.lifted(&targets);
        curve.function.extend(shared.bands());
        if let Some(responses) = &mut curve.response {
            let bands = &curve.function[rows.clone()];
            let link = curve.link;
            let response = |(k, band): (usize, &Band)| {
                let ceiling = link.ceiling(band.mean, band.sd);
                Band {
                    mean: shared.average(|own| {
                        let Prediction { mean, variance } = &own.prediction;
                        let normal = (mean[k], variance[k]);
                        let (mean, variance) =
                            own.log_scale.map_or(normal, |scale| scale.moments(normal.0, normal.1));
                        link.mean_response(mean, variance, ceiling)
                    }),
                    sd: link.response_sd(band.mean, band.sd),
                    q025: link.response(band.q025),
                    q975: link.response(band.q975),
                }
            };
            responses.par_extend(bands.par_iter().enumerate().with_min_len(RESPONSES_A_TASK).map(response));
        }
        if let Some(decomposition) = &mut curve.decomposition {
            let function = &curve.function[rows.clone()];
            if parts.iter().any(|part| part.candidate.variant.has(Rival::Seasons)) {
                let trend =
                    predict(&targets, &|candidate| candidate.trend(&known))?.of_function().lifted(&targets);
                decomposition.extend(trend, predict(&targets, &Candidate::seasons)?);
            } else {
                decomposition.extend_unseasonal(function);
            }
        }
        for (name, bands) in &mut curve.terms {
            let targets = points.locate(rows.clone(), false);
            bands.extend(predict(&targets, &|candidate| candidate.term(name, &known))?.bands());
        }
        if let Some(bands) = &mut curve.derivative {
            let smooth: Vec<&Thinned> = differentiable.iter().map(|kept| &kept.part).collect();
            let slopes = |k: usize, settings| {
                let function = smooth[k].candidate.function(&known);
                smooth[k].derivative(
                    settings,
                    &targets,
                    Part { steps: Some(&differentiable[k].steps), ..function.part() },
                )
            };
            bands.extend(self.mixture(&smooth, targets.count(), meter, slopes)?.bands());
        }
        Ok(())
    }
}
