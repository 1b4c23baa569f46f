//! The mean, spread and quantiles of a mixture of Gaussian predictions.

use linalg_core::{Block, LANES, Vector, normal_cdf_and_density, with_lanes};
use rayon::prelude::*;

use crate::Prediction;

/// One setting's prediction in a mixture.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    /// Its weight. Weights need not add up to one.
    pub weight: f64,
    /// Its means and variances.
    pub prediction: &'a Prediction,
    /// A variance to add at every point, such as that of a new observation's noise.
    pub extra_variance: f64,
}

/// The mixture at one point.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Band {
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    /// Its 2.5% quantile.
    pub q025: f64,
    /// Its 97.5% quantile.
    pub q975: f64,
}

const TAIL: f64 = 0.025;
const GAUSSIAN_QUANTILE: f64 = 1.959_963_984_540_054;
/// By Cantelli's inequality, no distribution has its quantile more standard deviations out than this.
const FARTHEST_QUANTILE: f64 = 6.25;

/// The mixture at each point. There must be at least one component.
pub fn mix(components: &[Component]) -> Vec<Band> {
    let mut bands = vec![Band::default(); components[0].prediction.mean.len()];
    let total: f64 = components.iter().map(|component| component.weight).sum();
    let weights: Vec<f64> = components.iter().map(|component| component.weight / total).collect();
    let scratch = || vec![[Block::default(); 2]; components.len()];
    let blocks = bands.par_chunks_mut(LANES).enumerate().with_min_len(2000 / components.len() + 1);
    blocks.for_each_init(scratch, |lanes, (block, bands)| {
        let points = block * LANES..block * LANES + bands.len();
        for (lanes, Component { prediction, extra_variance, .. }) in lanes.iter_mut().zip(components) {
            let variances =
                prediction.variance[points.clone()].iter().map(|variance| variance + extra_variance);
            *lanes =
                [Block::padded(prediction.mean[points.clone()].iter().copied()), Block::padded(variances)];
        }
        let [mean, sd, low, high] = with_lanes!(zero => summarise(zero, &weights, lanes));
        for (k, band) in bands.iter_mut().enumerate() {
            *band = Band { mean: mean.0[k], sd: sd.0[k], q025: low.0[k], q975: high.0[k] };
        }
    });
    bands
}

/// Takes each component's means and variances, and leaves its offsets and inverse widths in the mixture's units.
#[inline(always)]
fn summarise<V: Vector>(zero: V, weights: &[f64], lanes: &mut [[Block; 2]]) -> [Block; 4] {
    let first = zero.load(&lanes[0][0]);
    let mut shift = zero;
    let mut variance = zero;
    for k in 0..weights.len() {
        shift = shift + (zero.load(&lanes[k][0]) - first) * weights[k];
    }
    for k in 0..weights.len() {
        let offset = zero.load(&lanes[k][0]) - first - shift;
        variance = variance + offset.mul_add(offset, zero.load(&lanes[k][1])) * weights[k];
    }
    let mean = first + shift;
    let sd = variance.sqrt();
    let inverse = sd.max(zero + 1e-150).recip();
    for [centre, width] in lanes.iter_mut() {
        *centre = ((zero.load(centre) - first - shift) * inverse).block();
        *width = (zero.load(width).sqrt() * inverse).max(zero + 1e-9).recip().block();
    }
    let low = upper_quantile(zero, weights, lanes, -1.0);
    let high = upper_quantile(zero, weights, lanes, 1.0);
    [mean.block(), sd.block(), (mean - low * sd).block(), (mean + high * sd).block()]
}

/// Newton's method inside a shrinking bracket, on the mixture or its mirror image.
#[inline(always)]
fn upper_quantile<V: Vector>(zero: V, weights: &[f64], lanes: &[[Block; 2]], sign: f64) -> V {
    let mut low = zero - 0.2;
    let mut high = zero + FARTHEST_QUANTILE;
    let mut x = zero + GAUSSIAN_QUANTILE;
    // The last step of each lane. A lane that has converged stays put, so other points cannot affect it.
    let mut step = zero + 1.0;
    const CONVERGED: f64 = 1e-5;
    for _ in 0..60 {
        let mut excess = zero - (1.0 - TAIL);
        let mut slope = zero;
        for k in 0..weights.len() {
            let inverse_width = zero.load(&lanes[k][1]);
            let (cdf, density) = normal_cdf_and_density((x - zero.load(&lanes[k][0]) * sign) * inverse_width);
            excess = excess + cdf * weights[k];
            slope = slope + density * inverse_width * weights[k];
        }
        (low, high) = (excess.if_below(zero, x, low), excess.if_below(zero, high, x));
        let newton = x - excess / slope.max(zero + 1e-30);
        let middle = (low + high) * 0.5;
        let next =
            (high - low).mul_add(zero + 0.5, zero + 1e-12).if_below((newton - middle).abs(), middle, newton);
        let next = step.if_below(zero + CONVERGED, x, next);
        (step, x) = ((next - x).abs(), next);
        if !(-step).any_below(-CONVERGED) {
            break;
        }
    }
    x
}
