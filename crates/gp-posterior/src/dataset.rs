//! The data in one canonical order, measured from their own corner.

use std::cmp::Ordering;

use kernels::Points;
use rayon::prelude::*;

/// Noise is never taken to be below this fraction of the data's spread. Its square is still far enough above
/// rounding for a covariance to factorise.
const NOISE_FLOOR: f64 = 1e-6;

/// Observations sorted by x, then y, then error bar, so that no result depends on the order of rows.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The inputs, measured from `origin`.
    pub x: Points,
    /// The observed values.
    pub y: Vec<f64>,
    /// Their error bars, if known.
    pub err: Option<Vec<f64>>,
    /// The place of each row among those given.
    pub order: Vec<u32>,
    /// The smallest value of each input.
    pub origin: Vec<f64>,
    /// The range of each input.
    pub spans: Vec<f64>,
    /// The mean of y.
    pub mean: f64,
    /// The standard deviation of y. For a constant y, the largest error bar, or else zero.
    pub spread: f64,
}

impl Dataset {
    /// Takes a column for each input. All columns have the same length, at least one, and finite values.
    pub fn new(inputs: &[&[f64]], y: &[f64], err: Option<&[f64]>) -> Self {
        let keys: Vec<&[f64]> = inputs.iter().copied().chain([y]).chain(err).collect();
        let compare = |&a: &u32, &b: &u32| {
            let mut orders = keys.iter().filter_map(|key| key[a as usize].partial_cmp(&key[b as usize]));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        };
        let mut order: Vec<u32> = (0..y.len() as u32).collect();
        if !(inputs[0].is_sorted_by(|a, b| a < b) || order.is_sorted_by(|a, b| compare(a, b).is_le())) {
            // Sorting the first input beside its index avoids a cache miss for each comparison.
            let mut keyed: Vec<(f64, u32)> = inputs[0].iter().map(|x| x + 0.0).zip(0..).collect();
            keyed.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| compare(&a.1, &b.1)));
            order.iter_mut().zip(keyed).for_each(|(row, (_, from))| *row = from);
        }
        let sorted = |column: &[f64]| order.iter().map(|&row| column[row as usize]).collect::<Vec<f64>>();
        let origin: Vec<f64> =
            inputs.iter().map(|x| x.iter().copied().fold(f64::INFINITY, f64::min)).collect();
        let x = Points::from_fn(y.len(), inputs.len(), |i, input| {
            inputs[input][order[i] as usize] - origin[input]
        });
        let spans =
            (0..inputs.len()).map(|input| x.along(input).iter().copied().fold(0.0, f64::max)).collect();
        let y = sorted(y);
        let err = err.map(sorted);
        let count = y.len() as f64;
        let mean = y[0] + y.iter().map(|value| value - y[0]).sum::<f64>() / count;
        let mut spread = (y.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        if y.iter().all(|&value| value == y[0]) {
            spread = err.iter().flatten().copied().fold(0.0, f64::max);
        }
        Self { x, y, err, order, origin, spans, mean, spread }
    }

    /// The number of observations.
    pub fn count(&self) -> usize {
        self.y.len()
    }

    /// The least standard deviation that any observation's noise is given, in every solver.
    pub fn noise_floor(&self) -> f64 {
        NOISE_FLOOR * self.spread
    }

    /// These rows, in ascending order, with the origin, spans, mean and spread of the whole.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let pick = |column: &Vec<f64>| rows.iter().map(|&row| column[row]).collect();
        let origin = self.origin.clone();
        let spans = self.spans.clone();
        Self {
            x: self.x.select(rows),
            y: pick(&self.y),
            order: rows.iter().map(|&row| self.order[row]).collect(),
            err: self.err.as_ref().map(pick),
            origin,
            spans,
            ..*self
        }
    }
}
