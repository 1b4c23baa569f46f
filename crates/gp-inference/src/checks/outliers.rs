//! Tells outliers from the other causes of large residuals.

use crate::quantile::median;
use crate::{Data, Residuals};

/// Whether so many neighbours are equal that residuals show the rounding or the repeats, and not the noise.
pub(super) fn is_tied(data: &Data) -> bool {
    /// Noise on a continuous scale ties none, and this many ties distort every test of it.
    const MOST_TIED: f64 = 0.2;
    let ties = data.dataset.y.array_windows().filter(|[a, b]| a == b).count();
    ties as f64 > MOST_TIED * data.dataset.count() as f64
}

/// Whether large residuals stand alone among ordinary ones. Those of a step or a narrow peak have large
/// neighbours, those of changing noise a loud stretch, and those of skewed scatter one sign.
pub(super) fn has_lone_outliers(data: &Data, residuals: &Residuals) -> bool {
    /// The rows on either side that show the local scatter.
    const STRETCH: usize = 15;
    /// A lone outlier is this many times the median size there, which is five standard deviations.
    const ABOVE_STRETCH: f64 = 7.4;
    /// It pulls the curve from this many rows on either side.
    const NEIGHBOURS: usize = 2;
    /// That pull is at most half of its own size, and their noise adds a little.
    const PULL: f64 = 0.65;
    /// It differs from both neighbours by at least this share of its residual.
    const STANDING_OUT: f64 = 0.5;
    /// So many outliers on one side only are a skew.
    const ONE_SIDED: usize = 5;
    /// Outliers may happen to lie together, so it is enough that one in this many is alone.
    const ALONE: usize = 3;
    let set = &data.dataset;
    // Only one input puts the rows in an order.
    if data.inputs.len() > 1 || is_tied(data) {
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
            |side: &[f64]| !side.is_empty() && side.iter().all(|own| own.abs() < PULL * z[row].abs());
        // The row beside a step is level with one of its neighbours.
        let error = set.y[row] - data.link().function(residuals.loo_mean[set.order[row] as usize]);
        let rise = |from: usize, to: usize| set.y.get(from).map_or(0.0, |from| (set.y[to] - from) / error);
        // Both flanks of a narrow peak rise toward its top row. Those on a slope cancel.
        let flanks = || rise(row.wrapping_sub(2), row - 1) + rise(row + 2, row + 1);
        sides(STRETCH).into_iter().all(is_quiet)
            && sides(NEIGHBOURS).into_iter().all(is_apart)
            && rise(row - 1, row).min(rise(row + 1, row)) > STANDING_OUT
            && flanks() < STANDING_OUT
    };
    let lone = large.iter().filter(is_lone).count();
    let is_skew = large.len() >= ONE_SIDED && large.iter().all(|&row| z[row] * z[large[0]] > 0.0);
    lone > 0 && ALONE * lone >= large.len() && !is_skew
}
