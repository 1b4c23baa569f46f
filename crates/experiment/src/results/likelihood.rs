//! Names a likelihood that would suit the data better.

use likelihoods::Family;

use crate::model::spacing::median;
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

/// Whether most large residuals stand alone among ordinary ones. Those of a step or a narrow peak have large
/// neighbours, those of changing noise a loud stretch, and those of skewed scatter one sign.
pub(super) fn has_lone_outliers(data: &Data, residuals: &Residuals) -> bool {
    /// The rows on either side that show the local scatter.
    const STRETCH: usize = 15;
    /// A lone outlier is this many times the median size there, which is five standard deviations.
    const ABOVE_STRETCH: f64 = 7.4;
    /// It pulls the curve from the next two rows on either side by at most half of its own size.
    const NEIGHBOURS: (usize, f64) = (2, 0.65);
    /// So many outliers on one side only are a skew.
    const ONE_SIDED: usize = 5;
    /// With more equal neighbours than this share, residuals show the rounding.
    const MOST_TIED: f64 = 0.2;
    let set = &data.dataset;
    let ties = set.y.windows(2).filter(|pair| pair[0] == pair[1]).count();
    // Only one input puts the rows in an order.
    if data.inputs.len() > 1 || ties as f64 > MOST_TIED * set.count() as f64 {
        return false;
    }
    let z: Vec<f64> = set.order.iter().map(|&row| residuals.loo_z[row as usize]).collect();
    let large: Vec<usize> = (0..z.len()).filter(|&row| z[row].abs() > residuals.threshold).collect();
    let sizes = |rows: &[f64]| rows.iter().map(|z| z.abs()).collect::<Vec<f64>>();
    let is_lone = |&&row: &&usize| {
        let sides =
            |reach: usize| [&z[row.saturating_sub(reach)..row], &z[row + 1..z.len().min(row + 1 + reach)]];
        let is_quiet = |side: &[f64]| ABOVE_STRETCH * median(&mut sizes(side)) < z[row].abs();
        let is_apart =
            |side: &[f64]| !side.is_empty() && side.iter().all(|own| own.abs() < NEIGHBOURS.1 * z[row].abs());
        sides(STRETCH).into_iter().all(is_quiet) && sides(NEIGHBOURS.0).into_iter().all(is_apart)
    };
    let lone = large.iter().filter(is_lone).count();
    let is_skew = large.len() >= ONE_SIDED && large.iter().all(|&row| z[row] * z[large[0]] > 0.0);
    lone > 0 && 2 * lone >= large.len() && !is_skew
}
