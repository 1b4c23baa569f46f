//! Which inputs matter.

use indexmap::IndexMap;
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Ensemble;
use super::mixture::Meter;
use crate::Result;

/// The pairs of rows that trade values, which give a share to about a tenth of itself.
const PAIRS: usize = 150;

impl Ensemble {
    /// For each input, the share of the mean function's variance that it has a part in: Sobol's total effect.
    ///
    /// It is found by giving rows of the data that input's value from other rows. Inputs that act together each
    /// count their joint effect, so the shares can add up to more than one.
    pub fn relevance(&self) -> Result<IndexMap<String, f64>> {
        let data = self.data();
        let inputs = self.data().inputs.len();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.problem.inference.seed);
        let mut row = || data.dataset.order[rng.random_range(0..data.dataset.count())] as usize;
        let pairs: Vec<[usize; 2]> = (0..PAIRS).map(|_| [row(), row()]).collect();
        // Each input is swapped in turn, then all of them, and last none.
        let points = Array2::from_shape_fn(((inputs + 2) * PAIRS, inputs), |(k, input)| {
            data.given.x[input].values
                [pairs[k % PAIRS][usize::from(k / PAIRS == input || k / PAIRS == inputs)]]
        });
        let means = self.rough_means(points.view())?;
        let own = &means[(inputs + 1) * PAIRS..];
        let change = |swapped: usize| {
            means[swapped * PAIRS..].iter().zip(own).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
        };
        let share =
            |input: usize| if change(inputs) > 0.0 { (change(input) / change(inputs)).min(1.0) } else { 0.0 };
        Ok(data.inputs.iter().cloned().zip((0..inputs).map(share)).collect())
    }

    /// The function's mean from a few settings.
    fn rough_means(&self, points: ndarray::ArrayView2<f64>) -> Result<Vec<f64>> {
        let parts = &self.rough;
        if parts.is_empty() {
            return Ok(vec![0.0; points.nrows()]);
        }
        let targets = self.data().locate(points);
        let mixture =
            self.mixture(&parts.iter().collect::<Vec<_>>(), targets.count(), Meter::NONE, |k, rows| {
                parts[k].predict(rows, &targets, parts[k].candidate.function(&[]).part())
            })?;
        Ok((0..points.nrows()).map(|k| mixture.average(|own| own.prediction.mean[k])).collect())
    }
}
