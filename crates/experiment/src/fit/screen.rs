//! Decides cheaply whether the default model needs its two-scale kernel.
//!
//! One scale has to choose between a trend and the faster structure on it. So climbs start from the best single
//! kernel, read once as the fast half and once as the slow half, and Laplace's estimate judges where they end.

use grid_inference::{LogDensity, Peak, Posterior, peaks_near};
use ndarray::{Array1, Axis, array};

use super::density::{Objective, Prepared};
use crate::{Data, Progress};

/// The log evidence by which the sum must beat every single kernel. Below it the sum would change little.
const MARGIN: f64 = 1.0;

pub(super) fn is_promising(
    sum: &Prepared,
    singles: &[Prepared],
    posteriors: &[Option<Posterior>],
    data: &Data,
    progress: &dyn Progress,
) -> bool {
    let fitted =
        singles.iter().zip(posteriors).filter_map(|(model, posterior)| Some((model, posterior.as_ref()?)));
    let Some((single, posterior)) = fitted.max_by(|a, b| a.1.log_evidence.total_cmp(&b.1.log_evidence))
    else {
        return false;
    };
    let top = posterior.nodes.points.row(posterior.modes[0].top);
    let (rival, summed) =
        (single.density(Objective::Posterior, progress), sum.density(Objective::Posterior, progress));
    let highest = |peaks: Vec<Peak>| peaks.first().map_or(f64::NEG_INFINITY, Peak::log_mass);
    let (summed, to_beat) = match (summed.pilot(), rival.pilot()) {
        (Some(summed), Some(rival)) => {
            (summed, highest(peaks_near(rival, vec![top.to_owned()], f64::NEG_INFINITY)))
        }
        _ => (&summed as &dyn LogDensity, posterior.log_evidence),
    };
    let setting = single.coordinates.settings(top.insert_axis(Axis(0))).row(0).to_vec();
    let starts =
        starts(&setting, sum, data).iter().map(|setting| sum.coordinates.point(setting.view())).collect();
    highest(peaks_near(summed, starts, to_beat + MARGIN + 25.0)) > to_beat + MARGIN
}

/// Settings of the sum: the fast scale and amplitude, the slow ones, and the noise.
fn starts(single: &[f64], sum: &Prepared, data: &Data) -> Vec<Array1<f64>> {
    let &[scale, amplitude, noise] = single else { return Vec::new() };
    let (span, spread) = (data.dataset.spans[0], data.dataset.spread);
    let gap = sum.coordinates.axes[0].prior.support().0;
    let as_fast =
        |shrink: f64| array![(scale * shrink).max(2.0 * gap), amplitude * shrink, span, spread, noise];
    let as_slow = |fast: f64| array![fast, 0.5 * noise, scale.max(2.0 * gap), amplitude, noise];
    vec![as_fast(0.7), as_fast(0.2), as_slow((gap * scale).sqrt().max(3.0 * gap))]
}
