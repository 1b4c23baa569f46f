//! Names a likelihood that would suit the data better.

use likelihoods::Family;

use super::outliers::has_lone_outliers;
use crate::{Data, Residuals};

/// Counts that never fall this low may as well be measurements, unless they scatter as counts do.
const SMALL_COUNT: f64 = 10.0;
/// Counts whose variance is this many times their mean are not Poisson's. Far below its inverse they are not counts.
const OVERDISPERSED: f64 = 1.6;

pub(super) fn better(data: &Data, residuals: &Residuals) -> Option<String> {
    let rows = || data.dataset.order.iter().map(|&row| row as usize);
    let (y, count) = (&data.given.y.values, data.dataset.count() as f64);
    let moment = |power: i32| rows().map(|row| residuals.loo_z[row].powi(power)).sum::<f64>() / count;
    let advice =
        |finding: &str, family: Family| Some(format!("{finding} Add --likelihood {}.", family.name()));
    if data.family == Family::Poisson && moment(2) > 1.0 + (4.0 * (2.0 / count).sqrt()).max(0.3) {
        return advice(
            "The counts scatter more than Poisson's, so the band is too narrow or the curve too rough.",
            Family::NegativeBinomial,
        );
    } else if data.family != Family::Gaussian || data.dataset.spread == 0.0 {
        return None;
    }
    if data.given.err.is_none() && !data.log_y && rows().all(|row| y[row] >= 0.0 && y[row].fract() == 0.0) {
        let errors = rows().map(|row| (y[row] - residuals.loo_mean[row]).powi(2));
        let ratio = errors.sum::<f64>() / rows().map(|row| y[row]).sum::<f64>();
        let is_small = rows().any(|row| y[row] <= SMALL_COUNT);
        if rows().all(|row| y[row] <= 1.0) {
            return advice(
                "Every value is 0 or 1, which normal scatter does not describe.",
                Family::Bernoulli,
            );
        } else if ratio > 0.4 && (is_small || ratio < OVERDISPERSED) {
            let family = if ratio < OVERDISPERSED * (1.0 + 4.0 / count.sqrt()) {
                Family::Poisson
            } else {
                Family::NegativeBinomial
            };
            let also = if family == Family::Poisson { "" } else { ", and more scattered than poisson ones" };
            return advice(&format!("The values look like counts{also}."), family);
        }
    }
    has_lone_outliers(data, residuals).then(|| {
        advice("There are clear outliers, which pull the curve and widen its band.", Family::StudentT)
    })?
}
