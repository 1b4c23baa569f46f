//! Observations that are not Gaussian, recast as Gaussian ones on the scale of the function.
//!
//! These stand-ins set the default priors and guide the first search for peaks. No result rests on them.

use gp_posterior::Dataset;
use likelihoods::{Family, Link, Scatter};

use crate::model::spacing::median;

/// Below this information in an average row, a row says too little to be placed by itself.
const FAINT: f64 = 3.0;
/// The spread of a function on the scale of log odds, as the default priors take it.
const LOGIT_SPREAD: f64 = 1.5;

pub(super) fn of_counts(inputs: &[&[f64]], family: Family, y: &[f64], sizes: &[f64]) -> Dataset {
    let (scatter, sum) = (
        Scatter::of(if family.link() == Link::Log { Family::Poisson } else { family }, &[0.0], 0.0),
        |values: &[f64]| sorted(values).iter().sum::<f64>(),
    );
    let (level, width) = family.landmark(sum(y), sum(sizes));
    let is_faint = width.powi(-2) < FAINT * y.len() as f64;
    let stand_in = |(&y, &size): (&f64, &f64)| {
        let [_, slope, bend] = scatter.terms(y, size, level);
        if is_faint { (level - slope / bend, (-bend).sqrt().recip()) } else { family.landmark(y, size) }
    };
    let (values, errors): (Vec<f64>, Vec<f64>) = y.iter().zip(sizes).map(stand_in).unzip();
    let dataset = Dataset::new(inputs, &values, Some(&errors));
    let (mean, spread) = match family.link() {
        Link::Logit => (level, LOGIT_SPREAD),
        _ if is_faint || values.iter().all(|&value| value == values[0]) => (level, 1.0),
        _ => (dataset.mean, dataset.spread.max(1.0)),
    };
    Dataset { mean, spread, ..dataset }
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

/// The values with gross outliers pulled in, so that those do not set the scale of the priors.
pub(super) fn without_outliers(y: &[f64]) -> Vec<f64> {
    let (sorted, tail) = (sorted(y), y.len().div_ceil(10));
    let (low, high) = (sorted[tail.min(y.len() / 3)], sorted[y.len() - 1 - tail.min(y.len() / 3)]);
    y.iter()
        .map(|&value| if high > low { value.clamp(2.0 * low - high, 2.0 * high - low) } else { value })
        .collect()
}

/// The error bar, exposure or number of trials of a new observation.
pub(super) fn usual_size(family: Family, sizes: Option<&[f64]>) -> f64 {
    let size = sizes.map_or(f64::from(family.is_discrete()), |sizes| median(&mut sizes.to_vec()));
    if family.link() == Link::Logit { size.floor() } else { size }
}
