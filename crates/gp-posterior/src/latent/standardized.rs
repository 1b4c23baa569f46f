//! The exact joint density of a setting and the function, in coordinates that suit a sampler.
//!
//! The function is white noise carried to a draw from the anchor's Gaussian model: a draw from the prior, corrected
//! by the sites with noise added. The density is then that model's evidence, times standard normals, times each
//! likelihood over its site. Any sites give the exact posterior, and good ones make it nearly round.

use std::f64::consts::TAU;

use kernels::{Entries, Points};
use likelihoods::Domain;
use linalg_core::{Matrix, solve_upper};
use ndarray::{Array1, Array2, Axis, aview1};

use super::JITTER;
use super::propagation::ExpectationPropagation;
use crate::failure::Failure;
use crate::mean::Mean;
use crate::model::Model;
use crate::products::dot;

/// The most rows. Each step takes several dense factorisations.
pub const MAX_JOINT_ROWS: usize = 2000;
/// The step of central differences by the parameters of the likelihood and the mean. Its error and rounding's are both
/// about 1e-8.
const STEP: f64 = 1e-4;

/// The model of an [`ExpectationPropagation`], with its function not integrated out.
pub struct Standardized<'a> {
    latent: &'a ExpectationPropagation,
    /// Where the kernel is evaluated, and the weights that interpolate the rows if that is on a field.
    places: (Points, Option<Array2<f64>>),
    /// The covariance that the mean's coefficients and the jitter add.
    fixed: Array2<f64>,
}

/// The joint density at one point.
pub struct Joint {
    /// Its log, with every constant but for the setting's prior.
    pub log_density: f64,
    /// The function at each row.
    pub function: Vec<f64>,
    /// The derivative by the log of each entry of the setting, or by its value if it is signed, as the mean function's
    /// are. The kernel's that were not wanted get zero.
    pub slopes: Vec<f64>,
    /// The derivative by the white noise.
    pub white_slopes: Vec<f64>,
}

fn column(values: &Array1<f64>) -> Matrix {
    values.view().insert_axis(Axis(1)).into()
}

fn symmetric(lower: &Matrix) -> Array2<f64> {
    Array2::from_shape_fn((lower.rows(), lower.rows()), |(i, j)| lower[(i.max(j), i.min(j))])
}

impl<'a> Standardized<'a> {
    /// Prepares the parts that no setting changes.
    pub fn new(latent: &'a ExpectationPropagation) -> Self {
        let model = latent.anchored().model();
        let dataset = latent.anchored().dataset();
        let x = &dataset.x;
        let mut fixed = Array2::eye(x.count()) * (JITTER * dataset.spread).powi(2);
        let sigmas = [model.level.sigma]
            .into_iter()
            .filter(|&sigma| sigma > 0.0)
            .chain(model.slopes.iter().map(|slope| slope.sigma));
        for (values, sigma) in Mean::new(model.level, &Default::default(), &model.slopes, 0.0, 0.0, 1.0)
            .columns(crate::Part::WHOLE, x)
            .iter()
            .zip(sigmas)
        {
            fixed
                .indexed_iter_mut()
                .for_each(|((i, j), entry)| *entry += sigma * sigma * values[i] * values[j]);
        }
        let places = model.field.as_ref().map_or((x.clone(), None), |field| {
            let rows = field.weights(x, false);
            let mut weights = Array2::zeros((x.count(), field.count()));
            (0..x.count())
                .for_each(|i| rows.row(i).iter().for_each(|&(node, weight)| weights[(i, node)] += weight));
            (field.nodes(), Some(weights))
        });
        Self { latent, places, fixed }
    }

    /// The length of the white noise.
    pub fn size(&self) -> usize {
        2 * self.fixed.nrows()
    }

    fn model(&self) -> &Model {
        self.latent.anchored().model()
    }

    fn covariance(&self, setting: &[f64]) -> Matrix {
        let mut covariance = Matrix::default();
        self.model().kernel.covariance(
            &setting[self.model().layout.kernel.clone()],
            Entries::Lower(&self.places.0),
            &mut covariance,
            &mut Matrix::default(),
        );
        if let Some(weights) = &self.places.1 {
            covariance.assign(weights.dot(&symmetric(&covariance)).dot(&weights.t()).view());
        }
        for (j, fixed) in self.fixed.rows().into_iter().enumerate() {
            covariance.column_mut(j).iter_mut().zip(fixed).skip(j).for_each(|(entry, fixed)| *entry += fixed);
        }
        covariance
    }

    /// The density, with its slopes if any entries are `wanted`.
    pub fn at(&self, setting: &[f64], white: &[f64], wanted: Option<&[usize]>) -> Result<Joint, Failure> {
        let count = white.len() / 2;
        let model = self.model();
        let backend = model.backend;
        let values = aview1(&self.latent.anchor().mean);
        let noise = aview1(&self.latent.anchor().variance);
        let mut prior = self.covariance(setting);
        let mut system = prior.clone();
        (0..count).for_each(|k| system[(k, k)] += noise[k]);
        backend.cholesky(&mut prior).ok_or(Failure::NotPositiveDefinite)?;
        backend.cholesky(&mut system).ok_or(Failure::NotPositiveDefinite)?;
        let solve = |vector: &Array1<f64>| {
            let mut solved = column(vector);
            backend.solve_lower(&system, &mut solved).ok_or(Failure::NotPositiveDefinite)?;
            solve_upper(&system, &mut solved);
            Ok(Array1::from(solved.column(0).to_vec()))
        };
        let mut centred = &values - model.level.mu;
        if let Some(mean) = self.mean_function(setting) {
            centred -= &mean;
        }
        let site_noise = &noise.sqrt() * &aview1(&white[count..]);
        let mut rest = &centred - &site_noise;
        (0..count).for_each(|j| {
            rest.slice_mut(ndarray::s![j..]).scaled_add(-white[j], &aview1(&prior.column(j)[j..]))
        });
        let usual = solve(&centred)?;
        let own = solve(&rest)?;
        let residuals = &site_noise + &(&noise * &own);
        let function = (&values - &residuals).to_vec();
        let distributions = self.latent.rows.at(setting);
        let fit: f64 = (0..count).map(|row| distributions.log_density(row, function[row])).sum();
        let sites: f64 = (0..count)
            .map(|k| 0.5 * (residuals[k].powi(2) / noise[k] + noise[k].ln()) - system[(k, k)].ln())
            .sum();
        let log_density =
            fit + sites - 0.5 * (centred.dot(&usual) + dot(white, white)) - count as f64 * TAU.ln();
        if !log_density.is_finite() {
            return Err(Failure::Overflow);
        }
        let Some(wanted) = wanted else {
            return Ok(Joint { log_density, function, slopes: Vec::new(), white_slopes: Vec::new() });
        };

        let pull = Array1::from_shape_fn(count, |k| {
            distributions.terms(k, function[k])[1] - residuals[k] / noise[k]
        });
        let back = solve(&(&pull * &noise))?;
        let by_prior: Vec<f64> =
            (0..count).map(|j| aview1(&prior.column(j)[j..]).dot(&back.slice(ndarray::s![j..]))).collect();
        let by_noise = (0..count).map(|k| noise[k].sqrt() * (back[k] - pull[k]));
        let white_slopes =
            by_prior.iter().copied().chain(by_noise).zip(white).map(|(slope, white)| slope - white).collect();
        let mut weights = through_factor(&prior, &by_prior, &white[..count]);
        backend.invert(&system, &mut prior).ok_or(Failure::NotPositiveDefinite)?;
        for j in 0..count {
            for i in j..count {
                let entry = weights[(i, j)]
                    + weights[(j, i)]
                    + back[i] * own[j]
                    + back[j] * own[i]
                    + usual[i] * usual[j]
                    - prior[(i, j)];
                weights[(i, j)] = entry;
            }
        }
        let mut slopes = vec![0.0; setting.len()];
        slopes[model.layout.kernel.clone()].copy_from_slice(&self.kernel_slopes(setting, wanted, weights));
        self.mean_slopes(setting, &(&usual + &back), &mut slopes);
        self.likelihood_slopes(setting, &function, &mut slopes);
        Ok(Joint { log_density, function, slopes, white_slopes })
    }

    fn mean_function(&self, setting: &[f64]) -> Option<Array1<f64>> {
        self.model().mean_values(setting, &self.latent.anchored().dataset().x).map(Array1::from)
    }

    /// Writes the mean function's slopes, from the derivative by its value at each row.
    fn mean_slopes(&self, setting: &[f64], by_mean: &Array1<f64>, slopes: &mut [f64]) {
        for k in self.model().layout.mean.clone() {
            // These parameters have the user's units, so only their own size suggests a step.
            let step = STEP * if setting[k] == 0.0 { 1.0 } else { setting[k].abs() };
            let nudged = |step: f64| {
                let mut setting = setting.to_vec();
                setting[k] += step;
                self.mean_function(&setting).map_or(0.0, |mean| mean.dot(by_mean))
            };
            slopes[k] = (nudged(step) - nudged(-step)) / (2.0 * step);
        }
    }

    /// Writes the slopes of the likelihood's parameters and of the noise.
    fn likelihood_slopes(&self, setting: &[f64], function: &[f64], slopes: &mut [f64]) {
        let layout = &self.model().layout;
        let rows = &self.latent.rows;
        let parameters = layout.likelihood.clone().zip(rows.observed.family.parameters());
        let is_signed = parameters.map(|(k, parameter)| (k, parameter.domain == Domain::Signed));
        for (k, is_signed) in is_signed.chain(layout.noise.clone().map(|k| (k, false))) {
            let nudged = |step: f64| {
                let mut setting = setting.to_vec();
                setting[k] = if is_signed { setting[k] + step } else { setting[k] * step.exp() };
                let distributions = rows.at(&setting);
                function.iter().enumerate().map(|(row, &f)| distributions.log_density(row, f)).sum::<f64>()
            };
            slopes[k] = (nudged(STEP) - nudged(-STEP)) / (2.0 * STEP);
        }
    }

    /// Takes the lower triangle of twice the derivative by the rows' covariance.
    fn kernel_slopes(&self, setting: &[f64], wanted: &[usize], mut weights: Matrix) -> Vec<f64> {
        if let Some(interpolation) = &self.places.1 {
            weights = interpolation.t().dot(&symmetric(&weights)).dot(interpolation).view().into();
        }
        (0..weights.rows()).for_each(|k| weights[(k, k)] *= 0.5);
        let block = self.model().layout.kernel.clone();
        self.model().kernel.weighted_slopes(
            &setting[block],
            &self.model().layout.within_kernel(wanted),
            &self.places.0,
            &weights,
            &mut Matrix::default(),
        )
    }
}

/// The derivative of bᵀLz by LLᵀ, given Lᵀb: L⁻ᵀ Φ(Lᵀb zᵀ) L⁻¹ or its transpose, where Φ keeps the lower triangle and
/// halves the diagonal (Murray 2016).
fn through_factor(factor: &Matrix, projected: &[f64], white: &[f64]) -> Matrix {
    let count = white.len();
    let mut half = Matrix::zeros(count, count);
    let mut whole = Matrix::zeros(count, count);
    for j in 0..count {
        half.column_mut(j)[j..]
            .iter_mut()
            .zip(&projected[j..])
            .for_each(|(entry, own)| *entry = own * white[j]);
        half[(j, j)] *= 0.5;
    }
    solve_upper(factor, &mut half);
    (0..count).for_each(|j| half.column(j).iter().enumerate().for_each(|(i, entry)| whole[(j, i)] = *entry));
    solve_upper(factor, &mut whole);
    whole
}
