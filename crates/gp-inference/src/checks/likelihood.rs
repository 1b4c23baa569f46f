//! Whether another likelihood would suit the data better.

use super::caution::Caution;
use super::outliers::has_lone_outliers;
use crate::{Data, Family, Residuals};

/// Counts that never fall this low may as well be measurements, unless they scatter as counts do.
const SMALL_COUNT: f64 = 10.0;
/// Counts whose variance is this many times their mean are not Poisson's.
const OVERDISPERSED: f64 = 1.6;
/// Whole numbers whose variance is under this share of their mean are no counts.
const UNDERDISPERSED: f64 = 0.4;
/// A variance must exceed its bound by this many of its standard errors.
const SIGNIFICANT: f64 = 4.0;
/// A smaller excess of variance than this changes a band too little to mention.
const NOTABLE_EXCESS: f64 = 0.3;

pub(super) fn better(data: &Data, residuals: &Residuals) -> Option<Caution> {
    let rows = || data.dataset.order.iter().map(|&row| row as usize);
    let y = &data.given.y.values;
    let count = data.dataset.count() as f64;
    if data.family == Family::POISSON {
        let variance = rows().map(|row| residuals.loo_z[row].powi(2)).sum::<f64>() / count;
        return (variance > 1.0 + (SIGNIFICANT * (2.0 / count).sqrt()).max(NOTABLE_EXCESS))
            .then_some(Caution::Overdispersed);
    } else if !data.family.is_gaussian() || data.dataset.spread == 0.0 {
        return None;
    }
    if data.given.err.is_none() && !data.log_y && rows().all(|row| y[row] >= 0.0 && y[row].fract() == 0.0) {
        let errors = rows().map(|row| (y[row] - residuals.loo_mean[row]).powi(2));
        let ratio = errors.sum::<f64>() / rows().map(|row| y[row]).sum::<f64>();
        let is_small = rows().any(|row| y[row] <= SMALL_COUNT);
        if rows().all(|row| y[row] <= 1.0) {
            return Some(Caution::YesOrNo);
        } else if ratio > UNDERDISPERSED && (is_small || ratio < OVERDISPERSED) {
            let is_poisson = ratio < OVERDISPERSED * (1.0 + SIGNIFICANT / count.sqrt());
            return Some(Caution::Counts(if is_poisson {
                Family::POISSON
            } else {
                Family::NEGATIVE_BINOMIAL
            }));
        }
    }
    has_lone_outliers(data, residuals).then_some(Caution::LoneOutliers)
}
