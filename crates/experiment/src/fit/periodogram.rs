//! Periods that are worth a likelihood.

use gp_posterior::Dataset;

pub(super) fn promising_periods(data: &Dataset, input: usize, (shortest, longest): (f64, f64)) -> Vec<f64> {
    let count = (((shortest.recip() - longest.recip()) * 4.0 * data.spans[input]) as usize).clamp(2, 4000);
    (0..count).map(|k| (longest.recip() + (shortest.recip() - longest.recip()) * k as f64 / count as f64).recip()).collect()
}
