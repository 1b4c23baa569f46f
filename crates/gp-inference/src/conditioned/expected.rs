//! The expected y of a model, which under a skew is not its Gaussian function.

use std::ops::Range;

use gp_posterior::{LogScale, Part, Prediction, Sample};
use kernels::Points;
use ndarray::{Array1, ArrayView1, ArrayView2, aview1, s};

use super::thinned::Thinned;
use super::traits::Outcome;

/// Draws of the expected y at one setting. Each deviation serves twice, added and taken away.
pub(crate) struct Draws {
    sample: Sample,
    /// The map back from a skew's normal values, whose mean has been lifted.
    log_scale: Option<LogScale>,
    /// Under a skew, a derivative comes from the function at this step behind each target and then ahead of each.
    step: Option<f64>,
}

impl Draws {
    /// Each draw, and then its mirror image.
    pub fn mirrored(&self) -> impl Iterator<Item = Array1<f64>> {
        let deviations = self.sample.deviations.rows().into_iter();
        deviations.flat_map(|deviation| [1.0, -1.0].map(|sign| self.draw(deviation, sign)))
    }

    pub fn first(&self) -> Array1<f64> {
        self.draw(self.sample.deviations.row(0), 1.0)
    }

    fn draw(&self, deviation: ArrayView1<f64>, sign: f64) -> Array1<f64> {
        let mut values = aview1(&self.sample.mean).to_owned();
        values.scaled_add(sign, &deviation);
        if let Some(scale) = self.log_scale {
            values.mapv_inplace(|normal| scale.observed(normal));
        }
        let half = values.len() / 2;
        match self.step {
            Some(step) => (&values.slice(s![half..]) - &values.slice(s![..half])) / (2.0 * step),
            None => values,
        }
    }
}

/// The targets a step behind, and then a step ahead.
fn either_side(targets: &Points, step: f64) -> Points {
    let count = targets.count();
    Points::from_fn(2 * count, targets.inputs(), |k, input| {
        targets.along(input)[k % count]
            + if input > 0 {
                0.0
            } else if k < count {
                -step
            } else {
                step
            }
    })
}

impl Thinned {
    /// The map from normal values to y at each of some settings. There are none without a skew.
    pub fn log_scales(&self, settings: ArrayView2<f64>) -> Vec<LogScale> {
        self.conditioned.process().map_or(Vec::new(), |process| process.log_scales(settings))
    }

    /// Raises a skew's normal means by what their noise adds to the expected y.
    pub fn lift(&self, setting: ArrayView1<f64>, scale: LogScale, targets: &Points, means: &mut [f64]) {
        let setting = setting.to_vec();
        for (point, mean) in means.iter_mut().enumerate() {
            *mean += scale.lift(self.candidate.model.noise_at(&setting, 0, targets, point).powi(2));
        }
    }

    /// As many joint draws as `each`, for each setting with its seed.
    pub fn draws(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Outcome<Draws>> {
        let scales = self.log_scales(settings);
        let step = part
            .steps
            .filter(|_| !scales.is_empty())
            .and_then(|steps| steps.iter().copied().reduce(f64::min));
        let sides = step.map(|step| either_side(targets, step));
        let (targets, part) =
            sides.as_ref().map_or((targets, part), |sides| (sides, Part { steps: None, ..part }));
        let finish = |(k, sample): (usize, Outcome<Sample>)| {
            let mut sample = sample?;
            let log_scale = scales.get(k).copied();
            log_scale.inspect(|&scale| self.lift(settings.row(k), scale, targets, &mut sample.mean));
            Ok(Draws { sample, log_scale, step })
        };
        self.conditioned
            .sample(settings, targets, part, seeds, each)
            .into_iter()
            .enumerate()
            .map(finish)
            .collect()
    }

    /// The mean and the variance of the derivative at these of its settings. The part has their steps.
    pub fn derivative(&self, rows: Range<usize>, targets: &Points, part: Part) -> Vec<Outcome<Prediction>> {
        let slopes = self.predict(rows.clone(), targets, part);
        let settings = self.settings.slice(s![rows.clone(), ..]);
        let scales = self.log_scales(settings);
        let Some(step) = part
            .steps
            .filter(|_| !scales.is_empty())
            .and_then(|steps| steps.iter().copied().reduce(f64::min))
        else {
            return slopes;
        };
        let sides = either_side(targets, step);
        let values = self.predict(rows, &sides, Part { steps: None, ..part });
        let count = targets.count();
        let of_y = |(k, (slope, value)): (usize, (Outcome<Prediction>, Outcome<Prediction>))| {
            let (mut slope, value) = (slope?, value?);
            let mut lifts = vec![0.0; 2 * count];
            self.lift(settings.row(k), scales[k], &sides, &mut lifts);
            for point in 0..count {
                let change = |values: &[f64]| (values[count + point] - values[point]) / (2.0 * step);
                (slope.mean[point], slope.variance[point]) = scales[k].derivative_moments(
                    (value.mean[point] + lifts[point], value.variance[point]),
                    (slope.mean[point] + change(&lifts), slope.variance[point]),
                    0.5 * change(&value.variance),
                );
            }
            Ok(slope)
        };
        slopes.into_iter().zip(values).enumerate().map(of_y).collect()
    }
}
