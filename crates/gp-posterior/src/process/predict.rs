//! What a process says of the function, its parts and its mean's coefficients.

use kernels::Points;
use ndarray::{Array2, ArrayView2};

use super::Process;
use super::batches::Members;
use crate::answers::{Prediction, Sample};
use crate::failure::{Failure, check_finite};
use crate::mean::coefficient_variance;
use crate::normals::Normals;
use crate::part::Part;
use crate::solver::{Batch, Conditional, Request, Spread};

impl Process {
    /// The mean and variance of a part of the function at `targets`, for each setting.
    pub fn predict(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
    ) -> Vec<Result<Prediction, Failure>> {
        let unit = self.frame.unit;
        let finish = |_, mean: Vec<f64>, Conditional { means, spread }| {
            let totals =
                spread.iter().enumerate().map(|(point, own)| own + coefficient_variance(&means, point));
            let variance: Vec<f64> =
                totals.map(|total| if total < 0.0 { 0.0 } else { total * unit * unit }).collect();
            check_finite(mean.iter().chain(&variance))?;
            Ok(Prediction { mean, variance })
        };
        self.in_batches(settings, |batch, members| {
            self.condition(
                settings,
                batch,
                members,
                Request { targets, part, spread: Spread::Variances },
                finish,
            )
        })
    }

    /// As many joint draws at `targets` as `each`, for each setting with its seed.
    pub fn sample(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Result<Sample, Failure>> {
        self.in_batches(settings, |batch, members| {
            let seeds = members.pick(seeds);
            let finish = |setting: usize, mean, Conditional { means, spread }| {
                let mut normals = Normals::new(!seeds[setting]);
                let mut deviations = Array2::from_shape_vec((each, targets.count()), spread)
                    .expect("the solver makes each draw at each target");
                for mut deviation in deviations.rows_mut() {
                    (0..self.frame.mean.count())
                        .for_each(|k| deviation.scaled_add(normals.draw(), &means.row(k)));
                }
                let sample = Sample { mean, deviations: deviations * self.frame.unit };
                check_finite(sample.mean.iter().chain(&sample.deviations))?;
                Ok(sample)
            };
            let request = Request { targets, part, spread: Spread::Draws(&seeds, each) };
            self.condition(settings, batch, members, request, finish)
        })
    }

    /// One joint draw at `targets`, for each setting with its seed.
    pub fn draw(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
    ) -> Vec<Result<Vec<f64>, Failure>> {
        let samples = self.sample(settings, targets, part, seeds, 1);
        samples.into_iter().map(|sample| sample.map(Sample::first)).collect()
    }

    /// The coefficient of each of the model's slopes, for each setting.
    pub fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Result<Prediction, Failure>> {
        let count = self.model().slopes.len();
        self.coefficients(settings, self.frame.mean.count() - count, count)
    }

    /// The size of each of the model's jumps, for each setting.
    pub fn jump_sizes(&self, settings: ArrayView2<f64>) -> Vec<Result<Prediction, Failure>> {
        let count = self.model().departures.jumps.len();
        self.coefficients(settings, self.frame.mean.count() - self.model().slopes.len() - count, count)
    }

    /// Those of `count` terms of the linear mean, from the `first` on.
    fn coefficients(
        &self,
        settings: ArrayView2<f64>,
        first: usize,
        count: usize,
    ) -> Vec<Result<Prediction, Failure>> {
        let linear = &self.frame.mean;
        let unit = self.frame.unit;
        let coefficients = |forms: &mut [f64], row: usize| {
            self.integrate_mean(forms, settings.row(row));
            let mut means = Array2::zeros((linear.count() + 1, count));
            linear.add_to(&mut means, &forms[1..], |term, wanted| f64::from(term == first + wanted));
            let variance: Vec<f64> =
                (0..count).map(|k| coefficient_variance(&means, k) * unit * unit).collect();
            let mean = (&means.row(linear.count()) * unit).to_vec();
            check_finite(mean.iter().chain(&variance)).or(Err(Failure::LostPrecision))?;
            Ok(Prediction { mean, variance })
        };
        self.in_batches(settings, |batch, members| {
            self.solver
                .evaluate(batch)
                .iter_mut()
                .enumerate()
                .map(|(k, forms)| coefficients(forms?, members.row(k)))
                .collect()
        })
    }

    /// What `finish` makes of each setting's index, its mean in the user's units, and its conditional.
    fn condition<T>(
        &self,
        settings: ArrayView2<f64>,
        batch: Batch,
        members: Members,
        request: Request,
        finish: impl Fn(usize, Vec<f64>, Conditional) -> Result<T, Failure>,
    ) -> Vec<Result<T, Failure>> {
        let steps = request.part.steps.map(|steps| members.pick(steps));
        let part = Part { steps: steps.as_deref(), ..request.part };
        let places = self.model().slots().places.start;
        let mut conditionals = match request.spread {
            Spread::Variances if part.terms.is_some_and(|marked| !marked.contains(&true)) => {
                let nothing =
                    |_| Ok(Conditional::zeros(batch.data.columns.len(), request.targets.count(), 1));
                (0..batch.count()).map(nothing).collect()
            }
            _ => self.solver.condition(batch, Request { part, ..request }),
        };
        let linear = &self.frame.mean;
        let steady = linear.columns(part, request.targets);
        self.add_linear_mean(settings, batch, members, &mut conditionals, |setting, term, point| {
            let place = |jump: usize| settings[(members.row(setting), places + jump)];
            if linear.moves(term) {
                linear.value(term, part, request.targets, point, place)
            } else {
                steady[term][point]
            }
        });
        let centre = if part.has_level && part.steps.is_none() { self.frame.centre } else { 0.0 };
        let restore = |(k, conditional): (usize, Result<Conditional, Failure>)| {
            let conditional = conditional?;
            let own = conditional.means.row(self.frame.mean.count());
            let mut mean: Vec<f64> = own.iter().map(|mean| centre + self.frame.unit * mean).collect();
            if let (Members::Sharing { setting, .. }, true) = (members, part.has_level) {
                self.add_mean_function(setting, request.targets, part.steps.map(|steps| steps[k]), &mut mean);
            }
            finish(k, mean, conditional)
        };
        conditionals.into_iter().enumerate().map(restore).collect()
    }

    /// Adds the mean function, or with a `step` its central difference.
    fn add_mean_function(&self, setting: &[f64], targets: &Points, step: Option<f64>, mean: &mut [f64]) {
        let at = |points: &Points| self.model().mean_values(setting, points).unwrap_or_default();
        let values = match step {
            Some(step) => {
                let sides = at(&targets.shifted(step)).into_iter().zip(at(&targets.shifted(-step)));
                sides.map(|(after, before)| (after - before) / (2.0 * step)).collect()
            }
            None => at(targets),
        };
        mean.iter_mut().zip(values).for_each(|(mean, value)| *mean += value);
    }

    /// Applies [`crate::mean::Mean::add_to`] at each setting. `value` takes a setting, a term and a point.
    pub(super) fn add_linear_mean(
        &self,
        settings: ArrayView2<f64>,
        batch: Batch,
        members: Members,
        conditionals: &mut [Result<Conditional, Failure>],
        value: impl Fn(usize, usize, usize) -> f64,
    ) {
        let linear = &self.frame.mean;
        if linear.count() == 0 {
            return;
        }
        for (setting, (result, forms)) in
            conditionals.iter_mut().zip(self.solver.evaluate(batch).iter_mut()).enumerate()
        {
            match (result.as_mut(), forms) {
                (Ok(conditional), Ok(forms)) => {
                    self.integrate_mean(forms, settings.row(members.row(setting)));
                    if forms[0].is_nan() {
                        *result = Err(Failure::LostPrecision);
                    } else {
                        linear.add_to(&mut conditional.means, &forms[1..], |term, point| {
                            value(setting, term, point)
                        });
                    }
                }
                (Ok(_), Err(failure)) => *result = Err(failure),
                (Err(_), _) => {}
            }
        }
    }
}
