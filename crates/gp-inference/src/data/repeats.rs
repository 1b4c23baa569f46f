//! Rows that are exact copies of others, as a careless join or a double entry makes them.
//!
//! Two readings that agree to the last digit would prove that there is no noise. So copies count once, unless the
//! readings are so coarse that they could have agreed by chance.

use std::cmp::Ordering;

use gp_posterior::Dataset;

use crate::model::Allowance;
use crate::quantile::robust_sd;

/// Copies must be this many times as many as chance would make.
const BEYOND_CHANCE: f64 = 10.0;
/// So many distinct rows show the resolution and the scatter.
const SAMPLE: usize = 2000;

/// The dataset's rows that are to be left out as copies of the one before, ascending.
pub(super) fn copies(data: &Dataset, allowance: Allowance) -> Vec<usize> {
    let inputs = 0..data.spans.len();
    let same_point = |row: usize| inputs.clone().all(|k| data.x.along(k)[row] == data.x.along(k)[row - 1]);
    let is_copy = |&row: &usize| {
        data.y[row] == data.y[row - 1]
            && same_point(row)
            && data.err.as_ref().is_none_or(|err| err[row] == err[row - 1])
    };
    let copies: Vec<usize> =
        (1..data.count()).filter(|_| allowance != Allowance::Never).filter(is_copy).collect();
    if copies.is_empty() || allowance == Allowance::Always {
        return copies;
    }
    let stride = data.count() / SAMPLE + 1;
    let steps = (1..data.count())
        .step_by(stride)
        .filter(|row| !is_copy(row))
        .map(|row| data.y[row] - data.y[row - 1]);
    let replicates = (1..data.count()).filter(|&row| same_point(row)).count() as f64;
    // Rows at one point are sorted by y, so each can only tie with its neighbour, which lies about this far away.
    let chance = resolution(&data.y) / robust_sd(steps);
    let is_beyond_chance =
        (copies.len() as f64).partial_cmp(&(BEYOND_CHANCE * chance * replicates)) == Some(Ordering::Greater);
    if is_beyond_chance { copies } else { Vec::new() }
}

/// The least difference between two readings. It is infinite if all are equal.
pub(crate) fn resolution(y: &[f64]) -> f64 {
    levels(y).array_windows().map(|[a, b]| b - a).fold(f64::INFINITY, f64::min)
}

/// The distinct values of some of the rows, ascending.
pub(crate) fn levels(y: &[f64]) -> Vec<f64> {
    let mut levels: Vec<f64> = y.iter().step_by(y.len() / SAMPLE + 1).copied().collect();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    levels
}
