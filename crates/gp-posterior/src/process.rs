//! A solver in the user's units, with the mean integrated out.

use std::f64::consts::TAU;
use std::sync::Arc;

use kernels::{Kernel, Points};
use linalg_core::Backend;
use ndarray::{Array2, ArrayView2};

use crate::observations::Observations;
use crate::solver::{Conditional, Gradient, Normals, Solver, Spread};
use crate::{Dataset, Field, SolverChoice, SolverError, choice, packed};

/// The constant that the function varies around: normal with this mean and spread, or fixed if `sigma` is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// Its prior mean.
    pub mu: f64,
    /// Its prior standard deviation.
    pub sigma: f64,
}

/// Everything about a Gaussian process but its hyperparameters' values.
#[derive(Clone)]
pub struct Model {
    /// The covariance function.
    pub kernel: Kernel,
    /// The constant part of the mean.
    pub level: Level,
    /// Inputs along which the mean has a slope, each with the slope's prior standard deviation.
    pub slopes: Vec<(usize, f64)>,
    /// The nodes that the function lives on, if it is interpolated.
    pub field: Option<Field>,
    /// How to solve.
    pub solver: SolverChoice,
    /// The dense solver's factorisations.
    pub backend: &'static dyn Backend,
}

/// The probability of the data at one setting.
#[derive(Clone, Copy, Debug)]
pub struct Likelihood {
    /// The log likelihood with all its constants, or minus infinity if the solver failed.
    pub log_likelihood: f64,
    /// rᵀS⁻¹r, for the residual r from the prior mean and the data's covariance S.
    pub misfit: f64,
}

/// The function at some points, level included, at one setting.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The mean at each point.
    pub mean: Vec<f64>,
    /// The variance at each point, never negative.
    pub variance: Vec<f64>,
}

/// A column of the mean, whose coefficient has a normal prior. Values are in units of the data's spread.
struct MeanTerm {
    /// The input that it is proportional to, or `None` for the constant.
    input: Option<usize>,
    mu: f64,
    precision: f64,
}

/// A [`Model`] prepared for a [`Dataset`].
///
/// Each row of `settings` holds the kernel's hyperparameters and then the extra noise, in the data's units.
/// Targets are measured from the dataset's origin.
pub struct Process {
    solver: Box<dyn Solver>,
    data: Arc<Observations>,
    terms: Vec<MeanTerm>,
    amplitudes: Vec<usize>,
    centre: f64,
    unit: f64,
    /// n·ln(2π), and the change to the user's units.
    log_constant: f64,
}

impl Process {
    /// Chooses and prepares the solver. The dataset's spread must be above zero.
    pub fn new(model: &Model, dataset: &Arc<Dataset>) -> Result<Self, SolverError> {
        let (Level { mu, sigma }, unit) = (model.level, dataset.spread);
        // Centring on the data keeps their digits when a vague prior is centred far from them.
        let centre = if sigma > 0.0 { dataset.mean } else { mu };
        let term = |input, mu: f64, sigma: f64| MeanTerm { input, mu, precision: (unit / sigma).powi(2) };
        let level = (sigma > 0.0).then(|| term(None, (mu - centre) / unit, sigma));
        let slopes = model.slopes.iter().map(|&(input, sigma)| term(Some(input), 0.0, sigma));
        let terms: Vec<MeanTerm> = level.into_iter().chain(slopes).collect();
        let mut columns: Vec<Vec<f64>> = terms.iter().map(|term| term.values(&dataset.x)).collect();
        columns.push(dataset.y.iter().map(|y| (y - centre) / unit).collect());
        let data = Arc::new(Observations::new(dataset.clone(), columns));
        let solver = choice::build(model, data.clone())?;
        let log_constant = data.count() as f64 * (TAU.ln() + 2.0 * unit.ln());
        Ok(Self { solver, data, terms, amplitudes: model.kernel.amplitudes(), centre, unit, log_constant })
    }

    /// The name of the solver in use.
    pub fn solver(&self) -> &'static str {
        self.solver.name()
    }

    /// Roughly the nanoseconds that one likelihood takes.
    pub fn cost(&self) -> f64 {
        self.solver.cost()
    }

    /// The most targets that [`Process::draw`] takes.
    pub fn draw_limit(&self) -> usize {
        self.solver.draw_limit()
    }

    /// How many targets to pass to [`Process::predict`] at a time, to keep its memory small.
    pub fn targets_at_once(&self) -> usize {
        ((80 << 20) / self.solver.bytes_per_target()).clamp(256, 1 << 16)
    }

    fn normalised(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let mut settings = settings.as_standard_layout().into_owned();
        for &column in self.amplitudes.iter().chain([&(settings.ncols() - 1)]) {
            settings.column_mut(column).mapv_inplace(|value| value / self.unit);
        }
        settings
    }

    /// Turns an evaluation into ln|S| with the mean's prior in S, then the packed Cholesky factor of the
    /// coefficients' posterior precision bordered by y. Its last entry is left squared, and is the misfit.
    fn integrate_mean(&self, evaluation: &mut [f64]) {
        let (log_determinant, gram) = evaluation.split_at_mut(1);
        let last = self.terms.len();
        for (k, term) in self.terms.iter().enumerate() {
            gram[packed::at(k, k)] += term.precision;
            gram[packed::at(last, k)] += term.precision * term.mu;
            gram[packed::at(last, last)] += term.precision * term.mu * term.mu;
        }
        for (i, j) in packed::entries(last + 1) {
            let rest = gram[packed::at(i, j)]
                - (0..j).map(|k| gram[packed::at(i, k)] * gram[packed::at(j, k)]).sum::<f64>();
            gram[packed::at(i, j)] = if j < i {
                rest / gram[packed::at(j, j)]
            } else if i < last {
                log_determinant[0] += (rest / self.terms[i].precision).ln();
                rest.sqrt()
            } else {
                rest
            };
        }
    }

    fn factorise(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let mut evaluations = self.solver.evaluate(settings);
        evaluations
            .rows_mut()
            .into_iter()
            .filter_map(|row| row.into_slice())
            .for_each(|row| self.integrate_mean(row));
        evaluations
    }

    fn likelihood(&self, factorised: &[f64]) -> Likelihood {
        let misfit = factorised[factorised.len() - 1];
        let log_likelihood = -0.5 * (misfit + factorised[0] + self.log_constant);
        // A clearly negative misfit means that rounding has overwhelmed the factorisation.
        let sound = log_likelihood.is_finite() && misfit > -1e-3;
        Likelihood { log_likelihood: if sound { log_likelihood } else { f64::NEG_INFINITY }, misfit }
    }

    /// The likelihood at each setting.
    pub fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Likelihood> {
        let factorised = self.factorise(self.normalised(settings).view());
        factorised
            .rows()
            .into_iter()
            .filter_map(|row| row.to_slice())
            .map(|row| self.likelihood(row))
            .collect()
    }

    /// For each setting: the log likelihood, then its derivative by the log of each entry. The kernel's entries
    /// that are not `wanted` get zero.
    ///
    /// `None` from a solver that fills lanes, for which central differences in one batch are as cheap.
    pub fn gradients(&self, settings: ArrayView2<f64>, wanted: &[usize]) -> Option<Array2<f64>> {
        let sensitivity = |evaluation: &[f64]| self.sensitivity(evaluation.to_vec());
        let gradients = self.solver.gradients(self.normalised(settings).view(), wanted, &sensitivity)?;
        let mut rows = Array2::from_elem((settings.nrows(), 1 + settings.ncols()), f64::NEG_INFINITY);
        for (mut row, gradient) in rows.rows_mut().into_iter().zip(gradients) {
            let Some(Gradient { mut evaluation, slopes }) = gradient else { continue };
            self.integrate_mean(&mut evaluation);
            let values = [self.likelihood(&evaluation).log_likelihood].into_iter().chain(slopes);
            row.iter_mut().zip(values).for_each(|(to, from)| *to = from);
        }
        Some(rows)
    }

    /// The derivative by the Gram matrix of what the mean adds to ln|S|, plus the misfit. For the bordered factor R
    /// with a last entry of 1, it is R⁻ᵀR⁻¹.
    fn sensitivity(&self, mut evaluation: Vec<f64>) -> Vec<f64> {
        self.integrate_mean(&mut evaluation);
        let (factor, size) = (&mut evaluation[1..], self.terms.len() + 1);
        factor[factor.len() - 1] = 1.0;
        let mut inverse = vec![0.0; factor.len()];
        for (i, j) in packed::entries(size) {
            let known: f64 = (j..i).map(|k| factor[packed::at(i, k)] * inverse[packed::at(k, j)]).sum();
            inverse[packed::at(i, j)] = (f64::from(i == j) - known) / factor[packed::at(i, i)];
        }
        packed::entries(size)
            .map(|(a, b)| (a..size).map(|k| inverse[packed::at(k, a)] * inverse[packed::at(k, b)]).sum())
            .collect()
    }

    /// −½ ln|2πN| for the noise covariance N at each level of extra noise. Less half the misfit, it is the fit term.
    pub fn log_perfect_fits(&self, noises: &[f64]) -> Vec<f64> {
        let noises: Vec<f64> = noises.iter().map(|noise| noise / self.unit).collect();
        let determinants = self.data.log_noise_determinants(&noises);
        determinants.into_iter().map(|determinant| -0.5 * (determinant + self.log_constant)).collect()
    }

    /// The function's mean and variance at `targets`, for each setting at which the solver succeeds.
    pub fn predict(&self, settings: ArrayView2<f64>, targets: &Points) -> Vec<Option<Prediction>> {
        self.condition(settings, targets, Spread::Variances)
    }

    /// A joint draw of the function at `targets`, for each setting with its seed.
    pub fn draw(&self, settings: ArrayView2<f64>, targets: &Points, seeds: &[u64]) -> Vec<Option<Vec<f64>>> {
        let draws = self.condition(settings, targets, Spread::Draws(seeds));
        draws.into_iter().map(|draw| Some(draw?.mean)).collect()
    }

    fn condition(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        spread: Spread,
    ) -> Vec<Option<Prediction>> {
        let settings = self.normalised(settings);
        let factors = (!self.terms.is_empty()).then(|| self.factorise(settings.view()));
        let values: Vec<Vec<f64>> = self.terms.iter().map(|term| term.values(targets)).collect();
        let conditionals = self.solver.condition(settings.view(), targets, spread);
        let finish = |(row, conditional): (usize, Option<Conditional>)| {
            let factor = factors
                .as_ref()
                .and_then(|factors| factors.row(row).to_slice())
                .map_or(&[][..], |row| &row[1..]);
            let normals =
                if let Spread::Draws(seeds) = spread { Some(Normals::new(!seeds[row])) } else { None };
            let prediction = self.add_mean(conditional?, factor, &values, normals);
            prediction
                .mean
                .iter()
                .chain(&prediction.variance)
                .all(|value| value.is_finite())
                .then_some(prediction)
        };
        conditionals.into_iter().enumerate().map(finish).collect()
    }

    /// Adds the part of each mean column that the process does not explain, and returns to the user's units.
    fn add_mean(
        &self,
        conditional: Conditional,
        factor: &[f64],
        values: &[Vec<f64>],
        mut normals: Option<Normals>,
    ) -> Prediction {
        let Conditional { mut means, spread: mut variance } = conditional;
        let last = self.terms.len();
        let mut mean = means.row(last).to_vec();
        if normals.is_some() {
            mean.iter_mut()
                .zip(&mut variance)
                .for_each(|(mean, deviation)| *mean += std::mem::take(deviation));
        }
        for k in 0..last {
            let coefficient = factor[packed::at(last, k)] + normals.as_mut().map_or(0.0, Normals::draw);
            for target in 0..mean.len() {
                let earlier: f64 = (0..k).map(|j| factor[packed::at(k, j)] * means[(j, target)]).sum();
                let whitened = (values[k][target] - means[(k, target)] - earlier) / factor[packed::at(k, k)];
                means[(k, target)] = whitened;
                mean[target] += whitened * coefficient;
                variance[target] += whitened * whitened;
            }
        }
        mean.iter_mut().for_each(|mean| *mean = self.centre + self.unit * *mean);
        variance.iter_mut().for_each(|variance| {
            *variance = if *variance < 0.0 { 0.0 } else { *variance * self.unit * self.unit }
        });
        Prediction { mean, variance }
    }
}

impl MeanTerm {
    fn values(&self, points: &Points) -> Vec<f64> {
        self.input.map_or_else(|| vec![1.0; points.count()], |input| points.along(input).to_vec())
    }
}
