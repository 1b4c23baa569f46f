//! White noise, turned into a field by a kernel.

use gp_posterior::Failure;
use kernels::Entries;
use linalg_core::{Eigen, Matrix};
use ndarray::aview1;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::candidates::candidates;
use crate::simulate::prior_problem;
use crate::{Error, Inference, Model, Result};

/// Eigenvalues below this share of the largest are rounding.
const ROUNDING: f64 = 1e-15;

/// So many independent standard normal numbers.
pub fn white_noise(count: usize, seed: u64) -> Vec<f64> {
    Xoshiro256PlusPlus::seed_from_u64(seed).sample_iter(StandardNormal).take(count).collect()
}

/// The noise times the symmetric root of the kernel's covariance at ascending `x`, with free hyperparameters at
/// typical values. That root exists for a singular covariance too, and smooths the noise where it stands.
pub fn field_from_noise(model: &Model, x: &[f64], noise: &[f64]) -> Result<Vec<f64>> {
    let problem = prior_problem(&Model { field: None, ..model.clone() }, &Inference::default(), x)?;
    let [candidate] = &candidates(&problem)?[..] else {
        return Err(Error::at("kernel", "prior draws need a `type`"));
    };
    let mut setting = candidate.draw_setting(|| 0.5);
    for (value, parameter) in setting.iter_mut().zip(&candidate.parameters).filter(|(_, own)| own.is_default)
    {
        *value = parameter.guess.unwrap_or(*value);
    }
    let mut covariance = Matrix::default();
    let entries = Entries::Lower(&problem.data.dataset.x);
    candidate.model.kernel.covariance(&setting, entries, &mut covariance, &mut Matrix::default());
    let eigen = Eigen::of(covariance.to_array().view());
    let eigen = eigen.ok_or_else(|| Error::numerical("the covariance has no root", Failure::Overflow))?;
    let negligible = ROUNDING * eigen.values[noise.len() - 1];
    let roots = eigen.values.mapv(|value| if value > negligible { value.sqrt() } else { 0.0 });
    Ok(eigen.vectors.dot(&(aview1(noise).dot(&eigen.vectors) * roots)).to_vec())
}
