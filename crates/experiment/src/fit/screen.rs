//! Decides cheaply whether the default model needs a sum of a slow and a fast kernel.
//!
//! One scale has to choose between a trend and the faster structure on it. So climbs start from the best single
//! kernel, read as either half of the sum, and Laplace's estimate judges where they end.

use gp_posterior::Dataset;
use grid_inference::{LogDensity, Peak, Posterior, find_peaks, peaks_near};
use ndarray::{Array1, Axis, array};

use super::density::{Objective, Prepared};
use crate::Progress;
use crate::model::Kind;

/// The log evidence by which a sum must beat every single kernel. Below it the sum would change little.
const MARGIN: f64 = 1.0;

/// The best of the single kernels.
pub(super) struct Champion<'a> {
    model: &'a Prepared,
    log_evidence: f64,
    top: Array1<f64>,
}

impl<'a> Champion<'a> {
    pub fn of(models: &'a [Prepared], posteriors: &[Option<Posterior>]) -> Option<Self> {
        let fitted =
            models.iter().zip(posteriors).filter_map(|(model, posterior)| Some((model, posterior.as_ref()?)));
        let (model, best) = fitted.max_by(|a, b| a.1.log_evidence.total_cmp(&b.1.log_evidence))?;
        Some(Self {
            model,
            log_evidence: best.log_evidence,
            top: best.nodes.points.row(best.modes[0].top).to_owned(),
        })
    }

    /// Its scale, amplitude and noise.
    fn setting(&self) -> [f64; 3] {
        let setting = self.model.coordinates.settings(self.top.view().insert_axis(Axis(0)));
        [0, 1, 2].map(|k| setting[(0, k)])
    }

    /// Whether it has spent its scale on fast structure although the data have a trend.
    ///
    /// A clean season does that: the squared exponential fits it so much better that a sum of Matérns loses.
    pub fn hides_trend(&self, data: &Dataset) -> bool {
        let (x, count) = (data.x.along(0), data.count() as f64);
        let mean = x.iter().sum::<f64>() / count;
        let spread = (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt();
        let products =
            x.iter().zip(&data.y).map(|(x, y)| (x - mean) / spread * (y - data.mean) / data.spread);
        self.setting()[0] < data.spans[0] / 15.0 && (products.sum::<f64>() / count).abs() > 0.5
    }

    pub fn loses_to(&self, sum: &Prepared, data: &Dataset, progress: &dyn Progress) -> bool {
        let (own, summed) =
            (self.model.density(Objective::Posterior, progress), sum.density(Objective::Posterior, progress));
        let highest = |peaks: Vec<Peak>| peaks.first().map_or(f64::NEG_INFINITY, Peak::log_mass);
        let (summed, to_beat) = match (summed.pilot(), own.pilot()) {
            (Some(summed), Some(own)) => (
                summed.cheapest(),
                highest(peaks_near(own.cheapest(), vec![self.top.clone()], f64::NEG_INFINITY)),
            ),
            _ => (&summed as &dyn LogDensity, self.log_evidence),
        };
        let peaks = if let Kind::Period(_) = sum.candidate().parameters[0].kind {
            find_peaks(summed)
        } else {
            let starts = self.starts(sum, data).map(|setting| sum.coordinates.point(setting.view()));
            peaks_near(summed, starts.into(), to_beat + 20.0)
        };
        highest(peaks) > to_beat + MARGIN
    }

    /// Settings of the sum: the fast scale and amplitude, the slow ones, and the noise.
    fn starts(&self, sum: &Prepared, data: &Dataset) -> [Array1<f64>; 3] {
        let ([scale, amplitude, noise], span) = (self.setting(), data.spans[0]);
        let shortest = 2.5 * sum.coordinates.axes[0].prior.support().0;
        let jumps =
            data.y.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f64>() / data.count() as f64;
        let (jump, trend) = (jumps.sqrt().max(10.0 * data.noise_floor()), 2.0 * data.spread);
        [
            array![(0.5 * scale).max(shortest), 0.5 * amplitude, span, trend, noise],
            array![shortest, jump, span, trend, 0.4 * jump],
            array![
                (shortest * scale).sqrt().max(shortest),
                0.5 * jump,
                scale.max(shortest),
                amplitude,
                0.6 * jump
            ],
        ]
    }
}
