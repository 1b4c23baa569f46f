//! The data as solvers see them: free of y's units, with the mean's columns beside y.

use std::sync::Arc;

use kernels::Points;
use linalg_core::{Block, LANES, LogProduct, Real, Vector, with_lanes};

use ndarray::aview1;

use crate::{Dataset, packed};

pub(crate) struct Observations {
    pub dataset: Arc<Dataset>,
    /// The columns of the mean, then y.
    pub columns: Vec<Vec<f64>>,
    /// The squared error bars.
    errors: Option<Vec<f64>>,
    floor: f64,
}

/// A noise covariance as `multiple` times a diagonal `shape`. Settings with one shape can share work.
#[derive(Clone, Copy)]
pub(crate) struct NoiseSplit {
    /// The noise level whose variances make the shape, or `None` for the identity.
    pub shape: Option<f64>,
    pub multiple: f64,
}

impl NoiseSplit {
    pub fn key(self) -> u64 {
        self.shape.map_or(u64::MAX, f64::to_bits)
    }
}

impl Observations {
    pub fn new(dataset: Arc<Dataset>, columns: Vec<Vec<f64>>) -> Self {
        let squared = |value: f64| (value / dataset.spread).powi(2);
        let errors = dataset.err.as_ref().map(|err| err.iter().copied().map(squared).collect());
        Self { floor: squared(dataset.noise_floor()), dataset, columns, errors }
    }

    pub fn x(&self) -> &Points {
        &self.dataset.x
    }

    pub fn count(&self) -> usize {
        self.dataset.count()
    }

    /// The length of a row of [`crate::solver::Solver::evaluate`].
    pub fn evaluation_length(&self) -> usize {
        1 + packed::length(self.columns.len())
    }

    /// The noise variance of a row, given the variance of the extra noise.
    #[inline(always)]
    pub fn variance<R: Real>(&self, row: usize, extra: R) -> R {
        self.floored(extra + self.squared_error(row))
    }

    #[inline(always)]
    pub fn squared_error(&self, row: usize) -> f64 {
        match &self.errors {
            Some(errors) => errors[row],
            None => 0.0,
        }
    }

    #[inline(always)]
    pub fn floored<R: Real>(&self, variance: R) -> R {
        variance.max(variance.constant(self.floor))
    }

    /// Whether the floor, and not this level of noise, sets a row's variance.
    pub fn is_floored(&self, row: usize, noise: f64) -> bool {
        self.variance(row, noise * noise) <= self.floor
    }

    pub fn split(&self, noise: f64) -> NoiseSplit {
        match self.errors {
            Some(_) => NoiseSplit { shape: Some(noise), multiple: 1.0 },
            None => NoiseSplit { shape: None, multiple: self.variance(0, noise * noise) },
        }
    }

    /// The inverse of a row's entry in a shape.
    #[inline(always)]
    pub fn weight(&self, shape: Option<f64>, row: usize) -> f64 {
        match shape {
            Some(noise) => self.variance(row, noise * noise).recip(),
            None => 1.0,
        }
    }

    /// The packed CᵀWC, for the inverse W of a shape.
    pub fn weighted_gram(&self, shape: Option<f64>) -> Vec<f64> {
        // Summing in runs keeps the rounding from growing with the number of rows.
        const RUN: usize = 512;
        let (mut gram, mut weighted) = (vec![0.0; packed::length(self.columns.len())], [0.0; RUN]);
        for first in (0..self.count()).step_by(RUN) {
            let rows = first..self.count().min(first + RUN);
            for (a, column) in self.columns.iter().enumerate() {
                weighted
                    .iter_mut()
                    .zip(rows.clone())
                    .for_each(|(to, row)| *to = column[row] * self.weight(shape, row));
                for (b, other) in self.columns[..=a].iter().enumerate() {
                    gram[packed::at(a, b)] +=
                        aview1(&weighted[..rows.len()]).dot(&aview1(&other[rows.clone()]));
                }
            }
        }
        gram
    }

    /// The log determinant of the noise covariance at each noise level.
    pub fn log_noise_determinants(&self, noises: &[f64]) -> Vec<f64> {
        if self.errors.is_none() {
            return noises
                .iter()
                .map(|noise| self.count() as f64 * self.variance(0, noise * noise).ln())
                .collect();
        }
        let in_lanes = |noises: &[f64]| {
            let extra = Block::padded(noises.iter().map(|noise| noise * noise));
            with_lanes!(zero => self.log_determinant(zero.load(&extra))).0.into_iter().take(noises.len())
        };
        noises.chunks(LANES).flat_map(in_lanes).collect()
    }

    #[inline(always)]
    fn log_determinant<V: Vector>(&self, extra: V) -> Block {
        let mut product = LogProduct::new(extra);
        for row in 0..self.count() {
            product.include(self.variance(row, extra));
        }
        product.ln().block()
    }
}
