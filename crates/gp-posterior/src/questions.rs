//! What a process says of the function, its parts, its mean's coefficients and each observation.

use kernels::Points;
use ndarray::{Array2, ArrayView2, aview1};

use crate::Process;
use crate::solver::{Conditional, Normals, Request, Spread};

/// Which part of the function is meant.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    /// Whether each product of the kernel is included. `None` for all.
    pub terms: Option<&'a [bool]>,
    /// Whether the level is included.
    pub has_level: bool,
    /// Whether the mean's slopes are included.
    pub has_slopes: bool,
    /// For its derivative along the first input: a step for each setting, far below its shortest length.
    pub steps: Option<&'a [f64]>,
}

impl Part<'_> {
    /// The function itself.
    pub const WHOLE: Self = Self { terms: None, has_level: true, has_slopes: true, steps: None };

    /// The same for one of the settings alone.
    pub(crate) fn of(self, row: usize) -> Self {
        Self { steps: self.steps.map(|steps| &steps[row..=row]), ..self }
    }
}

/// Independent normal distributions, one for each of some points, at one setting.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The mean at each point.
    pub mean: Vec<f64>,
    /// The variance at each point, never negative.
    pub variance: Vec<f64>,
}

/// Joint draws at one setting.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The mean at each point.
    pub mean: Vec<f64>,
    /// Each draw less the mean, a row each.
    pub deviations: Array2<f64>,
}

impl Sample {
    /// The first draw, mean included.
    pub fn first(self) -> Vec<f64> {
        (&self.deviations.row(0) + &aview1(&self.mean)).to_vec()
    }
}

/// What the data say about each of their rows, in the dataset's order, at one setting.
#[derive(Clone, Debug)]
pub struct Residuals {
    /// y less the function's mean.
    pub fitted: Vec<f64>,
    /// y less its prediction from the other rows, and that prediction's variance. NaN where rounding hides them.
    pub left_out: Prediction,
}

fn is_finite<'a>(values: impl IntoIterator<Item = &'a f64>) -> bool {
    values.into_iter().all(|value| value.is_finite())
}

/// The sum of squares of all but the last row, at a point.
fn coefficient_variance(means: &Array2<f64>, point: usize) -> f64 {
    (0..means.nrows() - 1).map(|k| means[(k, point)].powi(2)).sum()
}

impl Process {
    /// The mean and variance of a part of the function at `targets`, for each setting at which the solver succeeds.
    pub fn predict(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
    ) -> Vec<Option<Prediction>> {
        let finish = |conditional: Option<Conditional>| {
            let Conditional { means, spread } = conditional?;
            let variance =
                spread.iter().enumerate().map(|(point, own)| own + coefficient_variance(&means, point));
            let variance: Vec<f64> =
                variance.map(|total| if total < 0.0 { 0.0 } else { total * self.unit * self.unit }).collect();
            let mean = self.restored(&means, part);
            is_finite(mean.iter().chain(&variance)).then_some(Prediction { mean, variance })
        };
        self.condition(settings, Request { targets, part, spread: Spread::Variances })
            .into_iter()
            .map(finish)
            .collect()
    }

    /// As many joint draws at `targets` as `each`, for each setting with its seed.
    pub fn sample(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Option<Sample>> {
        let finish = |(conditional, seed): (Option<Conditional>, &u64)| {
            let (Conditional { means, spread }, mut normals) = (conditional?, Normals::new(!seed));
            let mut deviations = Array2::from_shape_vec((each, targets.count()), spread).ok()?;
            for mut deviation in deviations.rows_mut() {
                (0..self.mean.count()).for_each(|k| deviation.scaled_add(normals.draw(), &means.row(k)));
            }
            let sample = Sample { mean: self.restored(&means, part), deviations: deviations * self.unit };
            is_finite(sample.mean.iter().chain(&sample.deviations)).then_some(sample)
        };
        let conditionals =
            self.condition(settings, Request { targets, part, spread: Spread::Draws(seeds, each) });
        conditionals.into_iter().zip(seeds).map(finish).collect()
    }

    /// One joint draw at `targets`, for each setting with its seed.
    pub fn draw(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
    ) -> Vec<Option<Vec<f64>>> {
        self.sample(settings, targets, part, seeds, 1)
            .into_iter()
            .map(|sample| sample.map(Sample::first))
            .collect()
    }

    /// The coefficient of each of the model's slopes, for each setting.
    pub fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Option<Prediction>> {
        let count = self.mean.inputs().flatten().count();
        let coefficients = |row: ndarray::ArrayView1<f64>| {
            let mut means = Array2::zeros((self.mean.count() + 1, count));
            self.mean.add_to(&mut means, &row.to_slice()?[1..], |k, slope| {
                f64::from(k + count == self.mean.count() + slope)
            });
            let variance: Vec<f64> =
                (0..count).map(|k| coefficient_variance(&means, k) * self.unit * self.unit).collect();
            let mean = (&means.row(self.mean.count()) * self.unit).to_vec();
            is_finite(mean.iter().chain(&variance)).then_some(Prediction { mean, variance })
        };
        self.factorise(self.normalised(settings).view()).rows().into_iter().map(coefficients).collect()
    }

    /// Each row's residuals, for each setting.
    pub fn residuals(&self, settings: ArrayView2<f64>) -> Vec<Option<Residuals>> {
        let settings = self.normalised(settings);
        let inverses = self
            .solver
            .inverse(settings.view())
            .unwrap_or_else(|| self.inverse_by_conditioning(settings.view()));
        let inverses = self.with_mean(settings.view(), inverses, |_, _| 0.0);
        let finish = |(inverse, setting): (Option<Conditional>, ndarray::ArrayView1<f64>)| {
            let (Conditional { means, spread: mut diagonal }, extra) =
                (inverse?, setting[setting.len() - 1].powi(2));
            diagonal
                .iter_mut()
                .enumerate()
                .for_each(|(row, entry)| *entry -= coefficient_variance(&means, row));
            diagonal.iter_mut().filter(|entry| **entry <= 0.0).for_each(|entry| *entry = f64::NAN);
            let solved = means.row(self.mean.count());
            let fitted: Vec<f64> = solved
                .iter()
                .enumerate()
                .map(|(row, a)| self.unit * a * self.data.variance(row, extra))
                .collect();
            let mean = solved.iter().zip(&diagonal).map(|(a, d)| self.unit * a / d).collect();
            diagonal.iter_mut().for_each(|entry| *entry = self.unit * self.unit / *entry);
            is_finite(&fitted)
                .then_some(Residuals { fitted, left_out: Prediction { mean, variance: diagonal } })
        };
        inverses.into_iter().zip(settings.rows()).map(finish).collect()
    }

    /// S⁻¹ = N⁻¹ − N⁻¹·(posterior covariance)·N⁻¹, which cancels where a row alone fixes the function.
    fn inverse_by_conditioning(&self, settings: ArrayView2<f64>) -> Vec<Option<Conditional>> {
        let request = Request { targets: self.data.x(), part: Part::WHOLE, spread: Spread::Variances };
        let mut conditionals = self.solver.condition(settings, request);
        for (conditional, setting) in conditionals.iter_mut().zip(settings.rows()) {
            let Some(Conditional { means, spread }) = conditional else { continue };
            for (row, entry) in spread.iter_mut().enumerate() {
                let noise = self.data.variance(row, setting[setting.len() - 1].powi(2));
                self.data
                    .columns
                    .iter()
                    .enumerate()
                    .for_each(|(c, column)| means[(c, row)] = (column[row] - means[(c, row)]) / noise);
                *entry =
                    if *entry < (1.0 - 1e-8) * noise { (noise - *entry) / (noise * noise) } else { f64::NAN };
            }
        }
        conditionals
    }

    fn condition(&self, settings: ArrayView2<f64>, request: Request) -> Vec<Option<Conditional>> {
        let (settings, part) = (self.normalised(settings), request.part);
        let mut values = self.mean.values(request.targets);
        for (values, input) in values.iter_mut().zip(self.mean.inputs()) {
            let is_included = if input.is_some() { part.has_slopes } else { part.has_level };
            if !is_included || part.steps.is_some() {
                values.fill(f64::from(is_included && input == Some(0)));
            }
        }
        self.with_mean(settings.view(), self.solver.condition(settings.view(), request), |k, point| {
            values[k][point]
        })
    }

    fn with_mean(
        &self,
        settings: ArrayView2<f64>,
        mut conditionals: Vec<Option<Conditional>>,
        value: impl Fn(usize, usize) -> f64,
    ) -> Vec<Option<Conditional>> {
        if self.mean.count() > 0 {
            for (conditional, factor) in conditionals.iter_mut().zip(self.factorise(settings).rows()) {
                if let (Some(conditional), Some(factor)) = (conditional, factor.to_slice()) {
                    self.mean.add_to(&mut conditional.means, &factor[1..], &value);
                }
            }
        }
        conditionals
    }

    /// The last row in the user's units.
    fn restored(&self, means: &Array2<f64>, part: Part) -> Vec<f64> {
        let centre = if part.has_level && part.steps.is_none() { self.centre } else { 0.0 };
        means.row(self.mean.count()).iter().map(|mean| centre + self.unit * mean).collect()
    }
}
