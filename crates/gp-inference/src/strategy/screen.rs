//! Decides cheaply whether the default model needs a sum of a slow and a fast kernel.
//!
//! One scale has to choose between a trend and the faster structure on it. So climbs start from the best single
//! kernel, read as either half of the sum, and Laplace's estimate judges where they end.

use gp_posterior::Dataset;
use grid_inference::{LogDensity, Peak, find_peaks, log_sum_exp, peaks_near};
use ndarray::Array1;

use crate::Progress;
use crate::candidates::Kind;
use crate::search::{Objective, Prepared};

/// The log evidence by which a sum must beat every single kernel. Below it the sum would change little.
const MARGIN: f64 = 1.0;
/// A climb stops once it cannot come this far above the leader's evidence. Its height is what it is judged by, and
/// the volume around a peak of five hyperparameters takes about that much away.
const VOLUME: f64 = 20.0;
/// A scale that fits this many times into the data's span describes no trend.
const FAST_SCALES_A_SPAN: f64 = 15.0;
/// The correlation of x and y above which the data have a trend.
const TRENDING: f64 = 0.5;
/// The shortest scale to start from, in median gaps: inside the prior's cut, where a climb can move.
const SHORTEST_START: f64 = 2.5;
/// The least step between neighbours to start from, in noise floors.
const LEAST_STEP: f64 = 10.0;
/// A trend's amplitude to start from, in spreads of the data.
const TREND: f64 = 2.0;
/// The noise to start from, in steps between neighbours, where the fast half is to take most of those.
const QUIET: f64 = 0.4;
/// The same where the noise is to take most. Pure noise would be 0.71.
const LOUD: f64 = 0.6;

/// Laplace's estimate of the log evidence of a model with these peaks.
pub(super) fn log_mass(peaks: &[Peak]) -> f64 {
    log_sum_exp(peaks.iter().map(Peak::log_mass))
}

pub(super) fn is_trending(data: &Dataset) -> bool {
    let x = data.x.along(0);
    let count = data.count() as f64;
    let mean = x.iter().sum::<f64>() / count;
    let spread = (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt();
    let products = x.iter().zip(&data.y).map(|(x, y)| (x - mean) / spread * (y - data.mean) / data.spread);
    (products.sum::<f64>() / count).abs() > TRENDING
}

/// The best of the single kernels.
pub(super) struct Leader<'a> {
    model: &'a Prepared,
    log_evidence: f64,
    top: Array1<f64>,
}

impl<'a> Leader<'a> {
    pub fn of(models: &'a [Prepared], peaks: &[Vec<Peak>]) -> Option<Self> {
        let leader = |(model, peaks): (&'a Prepared, &Vec<Peak>)| {
            Some(Self { model, log_evidence: log_mass(peaks), top: peaks.first()?.summit() })
        };
        models.iter().zip(peaks).filter_map(leader).max_by(|a, b| a.log_evidence.total_cmp(&b.log_evidence))
    }

    fn setting(&self) -> Vec<f64> {
        self.model.coordinates.setting(self.top.view()).to_vec()
    }

    /// Its scale, or the data's span if it has none.
    fn scale(&self) -> f64 {
        let kernel = &self.model.candidate().model.kernel;
        kernel.terms[0].factors[0].scales.first().map_or(kernel.spans[0], |&scale| self.setting()[scale])
    }

    /// Whether it has spent its scale on fast structure although the data have a trend.
    ///
    /// A clean season does that: the squared exponential fits it so much better that a sum of Matérns loses.
    pub fn hides_trend(&self, data: &Dataset) -> bool {
        self.scale() < data.spans[0] / FAST_SCALES_A_SPAN && is_trending(data)
    }

    pub fn loses_to(&self, sum: &Prepared, data: &Dataset, progress: &dyn Progress) -> bool {
        let own = self.model.density(Objective::Posterior, progress);
        let summed = sum.density(Objective::Posterior, progress);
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
            peaks_near(summed, starts.into(), to_beat + VOLUME)
        };
        highest(peaks) > to_beat + MARGIN
    }

    /// Settings of the sum: the leader as its fast half, a fast half as short as can be, and the leader as its slow half.
    fn starts(&self, sum: &Prepared, data: &Dataset) -> [Array1<f64>; 3] {
        let setting = self.setting();
        let model = &self.model.candidate().model;
        let scale = self.scale();
        let amplitude = setting[model.kernel.terms[0].amplitude];
        let noises = &setting[model.layout.noise.clone()];
        let span = data.spans[0];
        let shortest = SHORTEST_START * sum.coordinates.axes[0].prior.support().0;
        let steps = data.y.array_windows().map(|[a, b]| (b - a).powi(2)).sum::<f64>() / data.count() as f64;
        let step = steps.sqrt().max(LEAST_STEP * data.noise_floor());
        let trend = TREND * data.spread;
        // Each half is a scale and an amplitude.
        let start = |fast: [f64; 2], slow: [f64; 2], noise: Option<f64>| {
            fast.into_iter().chain(slow).chain(noises.iter().map(|&own| noise.unwrap_or(own))).collect()
        };
        [
            start([(0.5 * scale).max(shortest), 0.5 * amplitude], [span, trend], None),
            start([shortest, step], [span, trend], Some(QUIET * step)),
            start(
                [(shortest * scale).sqrt().max(shortest), 0.5 * step],
                [scale.max(shortest), amplitude],
                Some(LOUD * step),
            ),
        ]
    }
}
