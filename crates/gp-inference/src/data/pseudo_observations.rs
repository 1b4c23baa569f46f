//! Observations that are not Gaussian, recast as Gaussian ones on the scale of the function.
//!
//! These pseudo-observations set the default priors and guide the first search for peaks. No result rests on them.

use gp_posterior::Dataset;
use likelihoods::{Family, Link, Size};

use crate::quantile::median;

/// Below this information in an average row, a row says too little to be placed by itself.
const FAINT: f64 = 3.0;
/// The spread of a function on the scale of log odds, as the default priors take it.
const LOGIT_SPREAD: f64 = 1.5;
/// The least spread of a log rate that they take. Sparse counts show less than they have.
const LOG_SPREAD: f64 = 1.0;
/// One row in this many, at either end, may be an outlier.
const TAIL: usize = 10;

/// The rows as the Gaussian solvers take them. `sizes` are error bars, exposures or trials.
pub(super) fn dataset(inputs: &[&[f64]], family: Family, y: &[f64], sizes: Option<&[f64]>) -> Dataset {
    if family.size() != Size::ErrorBar {
        of_counts(inputs, family, y, sizes.unwrap_or(&vec![1.0; y.len()]))
    } else if family.has_heavy_tails() {
        Dataset::new(inputs, &without_outliers(y), sizes)
    } else {
        Dataset::new(inputs, y, sizes)
    }
}

fn of_counts(inputs: &[&[f64]], family: Family, y: &[f64], sizes: &[f64]) -> Dataset {
    // The family's own parameters are not known yet, so the simplest one with its link serves.
    let simplest = Family::canonical(family.link()).at(&[], 0.0);
    let sum = |values: &[f64]| sorted(values).iter().sum::<f64>();
    let (level, width) = family.pseudo_observation(sum(y), sum(sizes));
    let is_faint = width.powi(-2) < FAINT * y.len() as f64;
    let recast = |(&y, &size): (&f64, &f64)| {
        if !is_faint {
            return family.pseudo_observation(y, size);
        }
        let [_, slope, bend] = simplest.terms(y, size, level);
        (level - slope / bend, (-bend).sqrt().recip())
    };
    let (values, errors): (Vec<f64>, Vec<f64>) = y.iter().zip(sizes).map(recast).unzip();
    let dataset = Dataset::new(inputs, &values, Some(&errors));
    let (mean, spread) = match family.link() {
        Link::Logit => (level, LOGIT_SPREAD),
        _ if is_faint || values.iter().all(|&value| value == values[0]) => (level, LOG_SPREAD),
        _ => (dataset.mean, dataset.spread.max(LOG_SPREAD)),
    };
    Dataset { mean, spread, ..dataset }
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

/// The values with gross outliers pulled in, so that those do not set the scale of the priors.
fn without_outliers(y: &[f64]) -> Vec<f64> {
    let sorted = sorted(y);
    let tail = y.len().div_ceil(TAIL).min(y.len() / 3);
    let low = sorted[tail];
    let high = sorted[y.len() - 1 - tail];
    y.iter()
        .map(|&value| if high > low { value.clamp(2.0 * low - high, 2.0 * high - low) } else { value })
        .collect()
}

/// The size of a row that states none: no error bar, or one unit of exposure, or one trial.
pub(super) fn unstated_size(family: Family) -> f64 {
    f64::from(family.size() != Size::ErrorBar)
}

/// The error bar, exposure or number of trials of a new observation.
pub(super) fn usual_size(family: Family, sizes: Option<&[f64]>) -> f64 {
    let size = sizes.map_or(unstated_size(family), |sizes| median(&mut sizes.to_vec()));
    if family.size() == Size::Trials { size.floor() } else { size }
}
