//! The function at new points, averaged over the hyperparameters.

pub(crate) mod targets;

use gp_posterior::{Band, Component, Prediction, mix};
use ndarray::{Array2, ArrayView2, Axis};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::fit::Member;
use crate::model::spacing::median;
use crate::{Error, Fit, Result, model};

/// The most numbers in all draws together.
const MAX_DRAWN: usize = 100_000_000;
/// Draws whose setting cannot be factorised are replaced this many times.
const DRAW_ATTEMPTS: usize = 5;

/// The posterior of the function at some points.
#[derive(Clone, Debug)]
pub struct Curve {
    /// A row for each point and a column for each input.
    pub points: Array2<f64>,
    /// The function, level included.
    pub function: Vec<Band>,
    /// A new observation, with the median error bar.
    pub observation: Vec<Band>,
    /// The function at the joint maximum, if that was asked for.
    pub joint_map: Option<Vec<f64>>,
    /// The function that simulated data came from, with NaN where it is unknown.
    pub truth: Option<Vec<f64>>,
}

/// The few settings of one member that give the same mixture as all of them.
pub(crate) struct Thinned<'a> {
    pub member: &'a Member,
    pub settings: Array2<f64>,
    pub weights: Vec<f64>,
}

impl Fit {
    pub(crate) fn thinned(&self) -> Vec<Thinned<'_>> {
        let members: Vec<_> = self.weighed().collect();
        let thinned = members.into_par_iter().map(|(_, member, posterior)| {
            let kept = posterior.thin(member.probability);
            Thinned {
                member,
                settings: member.settings(&posterior.nodes.points, kept.iter().map(|(row, _)| *row)),
                weights: kept.iter().map(|(_, weight)| weight * member.probability).collect(),
            }
        });
        thinned.filter(|part| !part.weights.is_empty()).collect()
    }

    fn locate(&self, points: ArrayView2<f64>) -> Result<kernels::Points> {
        if points.ncols() != self.data.inputs.len() {
            let (given, inputs) = (points.ncols(), self.data.inputs.len());
            return Err(Error::Input(format!(
                "each point has {given} coordinates, and the fit has {inputs} inputs"
            )));
        }
        if let Some(bad) = points.iter().find(|x| !(-1e100..=1e100).contains(*x)) {
            return Err(Error::Input(format!("cannot predict at {bad:e}")));
        }
        let located = self.data.dataset.locate(points);
        model::check_inside_field(&self.config, &self.data, &located, "the points to predict at")?;
        Ok(located)
    }

    /// The posterior at `points`, which has a row for each point and a column for each input.
    pub fn predict(&self, points: ArrayView2<f64>) -> Result<Curve> {
        rayon::scope(|_| self.curve(points))
    }

    fn curve(&self, points: ArrayView2<f64>) -> Result<Curve> {
        let (located, dataset) = (self.locate(points)?, &self.data.dataset);
        let truth = self.data.truth.as_ref();
        let mut curve = Curve {
            points: points.to_owned(),
            function: Vec::new(),
            observation: Vec::new(),
            joint_map: None,
            truth: truth.map(|truth| points.iter().map(|&x| truth.at(x).unwrap_or(f64::NAN)).collect()),
        };
        if self.members.is_empty() {
            let constant = Band { mean: dataset.y[0], sd: 0.0, q025: dataset.y[0], q975: dataset.y[0] };
            (curve.function, curve.observation) =
                (vec![constant; points.nrows()], vec![constant; points.nrows()]);
            return Ok(curve);
        }
        let (parts, err) = (self.thinned(), dataset.err.clone().map_or(0.0, |mut err| median(&mut err)));
        let at_once = parts.iter().map(|part| part.member.model.process.targets_at_once()).min().unwrap_or(1);
        // Members with much work fill the threads by themselves, and taking turns saves memory.
        let per_task = if dataset.count() + points.nrows() > 20_000 { parts.len() } else { 1 };
        for chunk in points.axis_chunks_iter(Axis(0), at_once) {
            let targets = dataset.locate(chunk);
            let predict = |part: &Thinned| part.member.model.process.predict(part.settings.view(), &targets);
            let predictions: Vec<_> = parts.par_iter().with_min_len(per_task).map(predict).collect();
            let (function, observation) = mixtures(&parts, &predictions, err, dataset.noise_floor())?;
            curve.function.extend(function);
            curve.observation.extend(observation);
        }
        curve.joint_map = self.joint_map.as_ref().and_then(|place| {
            let process = &self.members[place.member].model.process;
            Some(process.predict(place.setting.view().insert_axis(Axis(0)), &located).remove(0)?.mean)
        });
        Ok(curve)
    }

    /// The most points at which [`Fit::draw`] can make joint draws.
    pub fn draw_limit(&self) -> usize {
        self.members.iter().map(|member| member.model.process.draw_limit()).min().unwrap_or(usize::MAX)
    }

    /// Joint draws of the hyperparameters and the function: a row for each point and a column for each draw.
    pub fn draw(&self, points: ArrayView2<f64>, count: usize, seed: u64) -> Result<Array2<f64>> {
        let (targets, rows) = (self.locate(points)?, points.nrows());
        if count > 0 && rows > self.draw_limit() || count.saturating_mul(rows) > MAX_DRAWN {
            let most = self.draw_limit().min(MAX_DRAWN / count);
            return Err(Error::Input(format!(
                "{count} joint draws can be made at {most} points at most, not {rows}"
            )));
        }
        let mut draws = Array2::from_elem((rows, count), self.data.dataset.y[0]);
        let weighed: Vec<_> = self.weighed().collect();
        let Ok(members) = WeightedIndex::new(weighed.iter().map(|(_, member, _)| member.probability)) else {
            return Ok(draws);
        };
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut pending: Vec<usize> = (0..count).filter(|_| rows > 0).collect();
        for _ in 0..DRAW_ATTEMPTS {
            let picks: Vec<(usize, usize)> =
                pending.drain(..).map(|column| (column, members.sample(&mut rng))).collect();
            for (index, (_, member, posterior)) in weighed.iter().enumerate() {
                let columns: Vec<usize> =
                    picks.iter().filter(|pick| pick.1 == index).map(|pick| pick.0).collect();
                let samples =
                    (!columns.is_empty()).then(|| WeightedIndex::new(&posterior.samples.weights).ok());
                let Some(samples) = samples.flatten() else { continue };
                let settings = member
                    .settings(&posterior.samples.points, columns.iter().map(|_| samples.sample(&mut rng)));
                let seeds: Vec<u64> = columns.iter().map(|_| rng.random()).collect();
                let made = rayon::scope(|_| member.model.process.draw(settings.view(), &targets, &seeds));
                for (column, draw) in columns.into_iter().zip(made) {
                    match draw {
                        Some(draw) => draws.column_mut(column).assign(&ndarray::aview1(&draw)),
                        None => pending.push(column),
                    }
                }
            }
        }
        if pending.is_empty() {
            Ok(draws)
        } else {
            Err(Error::Failed("the function could not be drawn".into()))
        }
    }
}

/// The bands of the function and of a new observation.
fn mixtures(
    parts: &[Thinned],
    predictions: &[Vec<Option<Prediction>>],
    err: f64,
    floor: f64,
) -> Result<(Vec<Band>, Vec<Band>)> {
    let mut observed = Vec::new();
    for (part, predictions) in parts.iter().zip(predictions) {
        for ((setting, &weight), prediction) in
            part.settings.rows().into_iter().zip(&part.weights).zip(predictions)
        {
            let extra_variance = setting[setting.len() - 1].hypot(err).max(floor).powi(2);
            observed.extend(prediction.as_ref().map(|prediction| Component {
                weight,
                prediction,
                extra_variance,
            }));
        }
    }
    if observed.is_empty() {
        return Err(Error::Failed("no prediction could be computed at these points".into()));
    }
    let exact: Vec<Component> =
        observed.iter().map(|part| Component { extra_variance: 0.0, ..*part }).collect();
    Ok(rayon::join(|| mix(&exact), || mix(&observed)))
}
