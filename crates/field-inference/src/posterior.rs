//! A field's posterior as its mean and its samples' deviations.

use gp_posterior::{Field, Prediction, Sample};
use kernels::Points;
use ndarray::{Array1, Array2, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::Interpolation;

/// Deviations of a field that varies by less than this would underflow single precision unless scaled.
const TINY: f64 = 1e-20;

/// The values at the nodes, followed by the covariates' coefficients.
pub struct FieldPosterior {
    field: Field,
    mean: Vec<f64>,
    /// A row for each value and a column for each mirrored pair. Single precision halves the largest array of a run.
    deviations: Array2<f32>,
    /// What the deviations are counted in, which keeps them inside that precision's range.
    unit: f64,
}

impl FieldPosterior {
    pub(crate) fn new(field: Field, mean: Vec<f64>, pairs: usize) -> Self {
        let unit = aview1(&mean[..field.count()]).std(0.0);
        Self {
            field,
            deviations: Array2::zeros((mean.len(), pairs)),
            mean,
            unit: if unit > TINY || unit == 0.0 { unit.max(1.0) } else { unit },
        }
    }

    pub(crate) fn set(&mut self, pair: usize, deviation: &[f64]) {
        self.deviations
            .column_mut(pair)
            .iter_mut()
            .zip(deviation)
            .for_each(|(to, from)| *to = (from / self.unit) as f32);
    }

    /// The number of mirrored pairs.
    pub fn pairs(&self) -> usize {
        self.deviations.ncols()
    }

    /// Calls `each` with every target's mean and deviations. `covariates` has each one's value at each target.
    fn visit(
        &self,
        targets: &Points,
        is_slope: bool,
        covariates: &[Vec<f64>],
        mut each: impl FnMut(usize, f64, &Array1<f64>),
    ) {
        let mut deviations = Array1::zeros(self.pairs());
        for (target, row) in Interpolation::new(&self.field, targets, is_slope).rows().enumerate() {
            let terms =
                covariates.iter().enumerate().map(|(k, values)| (self.field.count() + k, values[target]));
            let mut mean = 0.0;
            deviations.fill(0.0);
            for (index, weight) in row.iter().map(|&(node, weight)| (node as usize, weight)).chain(terms) {
                mean += weight * self.mean[index];
                deviations.zip_mut_with(&self.deviations.row(index), |sum, own| {
                    *sum += weight * self.unit * f64::from(*own)
                });
            }
            each(target, mean, &deviations);
        }
    }

    fn variance(deviations: &Array1<f64>) -> f64 {
        deviations.dot(deviations) / deviations.len().max(1) as f64
    }

    /// The field at some points, or its slope along the first input, plus the covariates if they are given there.
    pub fn predict(&self, targets: &Points, is_slope: bool, covariates: &[Vec<f64>]) -> Prediction {
        let mut out = Prediction { mean: Vec::new(), variance: Vec::new() };
        self.visit(targets, is_slope, covariates, |_, mean, deviations| {
            out.mean.push(mean);
            out.variance.push(Self::variance(deviations));
        });
        out
    }

    /// Joint draws of the same. Each is a random blend of the samples, so there is no end to them.
    pub fn sample(
        &self,
        targets: &Points,
        is_slope: bool,
        covariates: &[Vec<f64>],
        seed: u64,
        count: usize,
    ) -> Sample {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let blends = Array2::from_shape_simple_fn((count, self.pairs()), || {
            rng.sample::<f64, _>(StandardNormal) / (self.pairs() as f64).sqrt()
        });
        let mut out = Sample { mean: Vec::new(), deviations: Array2::zeros((count, targets.count())) };
        self.visit(targets, is_slope, covariates, |target, mean, deviations| {
            out.mean.push(mean);
            (0..count).for_each(|draw| out.deviations[(draw, target)] = blends.row(draw).dot(deviations));
        });
        out
    }

    /// The covariates' coefficients.
    pub fn coefficients(&self) -> Prediction {
        let variance =
            |index: usize| Self::variance(&self.deviations.row(index).mapv(|own| self.unit * f64::from(own)));
        Prediction {
            mean: self.mean[self.field.count()..].to_vec(),
            variance: (self.field.count()..self.mean.len()).map(variance).collect(),
        }
    }

    /// Appends the unit and the means as little-endian 64-bit floats, and then the deviations as 32-bit ones.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.reserve(8 + 8 * self.mean.len() + 4 * self.deviations.len());
        [self.unit].iter().chain(&self.mean).for_each(|value| bytes.extend(value.to_le_bytes()));
        self.deviations.iter().for_each(|value| bytes.extend(value.to_le_bytes()));
    }

    /// Reads what [`FieldPosterior::write`] wrote. `None` if its length does not suit the field.
    pub fn read(field: Field, covariates: usize, bytes: &[u8]) -> Option<Self> {
        let count = field.count() + covariates;
        let (wide, narrow) = bytes.split_at_checked(8 + 8 * count)?;
        let mut wide = wide.as_chunks().0.iter().copied().map(f64::from_le_bytes);
        let narrow: Vec<f32> = narrow.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        let deviations = Array2::from_shape_vec((count, narrow.len() / count), narrow).ok()?;
        Some(Self { field, unit: wide.next()?, mean: wide.collect(), deviations })
    }
}
