//! The mean, spread and quantiles of a mixture of normal or log-normal predictions.

use linalg_core::{Block, LANES, Vector, normal_cdf_and_density, with_lanes};
use rayon::prelude::*;

use crate::{LogScale, Prediction};

/// One setting's prediction in a mixture.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    /// Its weight. Weights need not add up to one.
    pub weight: f64,
    /// Its means and variances.
    pub prediction: &'a Prediction,
    /// A variance to add at every point, such as that of a new observation's noise.
    pub extra_variance: f64,
    /// The map that leads back from its normal values, if it is skewed.
    pub log_scale: Option<LogScale>,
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
/// So many components at so many points make a task that is worth another thread.
const COMPONENTS_A_TASK: usize = 2000;

/// A component at eight points.
#[derive(Clone, Copy, Default)]
struct Lane {
    weight: f64,
    log_scale: Option<LogScale>,
    /// Those of its normal values.
    mean: Block,
    variance: Block,
    inverse_sd: Block,
}

impl Lane {
    #[inline(always)]
    fn moments<V: Vector>(&self, zero: V) -> (V, V) {
        match self.log_scale {
            Some(scale) => scale.splat(zero).moments(zero.load(&self.mean), zero.load(&self.variance)),
            None => (zero.load(&self.mean), zero.load(&self.variance)),
        }
    }

    /// Its probability beyond `origin + offset` on the side opposite to `sign`, and its density there.
    #[inline(always)]
    fn cdf_and_density<V: Vector>(&self, origin: V, offset: V, sign: f64) -> (V, V) {
        /// This close to a limit, and beyond it, there is no density.
        const LEAST_STRETCH: f64 = 1e-12;
        let mean = origin.load(&self.mean);
        let inverse_sd = origin.load(&self.inverse_sd);
        let Some(scale) = self.log_scale else {
            let (cdf, density) = normal_cdf_and_density((origin - mean + offset) * inverse_sd * sign);
            return (cdf, density * inverse_sd);
        };
        let scale = scale.splat(origin.constant(0.0));
        let (cdf, density) =
            normal_cdf_and_density((scale.normal(origin + offset) - mean) * inverse_sd * sign);
        let stretch = scale.stretch(origin + offset);
        let least = origin.constant(LEAST_STRETCH);
        (cdf, stretch.if_below(least, origin.constant(0.0), density * inverse_sd / stretch.max(least)))
    }
}

/// The mixture at each point. There must be at least one component.
pub fn mix(components: &[Component]) -> Vec<Band> {
    let mut bands = vec![Band::default(); components[0].prediction.mean.len()];
    let total: f64 = components.iter().map(|component| component.weight).sum();
    let lane =
        |own: &Component| Lane { weight: own.weight / total, log_scale: own.log_scale, ..Lane::default() };
    let scratch = || components.iter().map(lane).collect::<Vec<_>>();
    let blocks =
        bands.par_chunks_mut(LANES).enumerate().with_min_len(COMPONENTS_A_TASK / components.len() + 1);
    blocks.for_each_init(scratch, |lanes, (block, bands)| {
        let points = block * LANES..block * LANES + bands.len();
        for (lane, Component { prediction, extra_variance, .. }) in lanes.iter_mut().zip(components) {
            lane.mean = Block::padded(prediction.mean[points.clone()].iter().copied());
            lane.variance =
                Block::padded(prediction.variance[points.clone()].iter().map(|own| own + extra_variance));
        }
        let [mean, sd, low, high] = with_lanes!(zero => summarise(zero, lanes));
        for (k, band) in bands.iter_mut().enumerate() {
            *band = Band { mean: mean.0[k], sd: sd.0[k], q025: low.0[k], q975: high.0[k] };
        }
    });
    bands
}

#[inline(always)]
fn summarise<V: Vector>(zero: V, lanes: &mut [Lane]) -> [Block; 4] {
    /// A narrower component, as a share of the mixture's width, is a step to the search for a quantile.
    const NARROWEST: f64 = 1e-9;
    /// The width of a mixture that has none, whose square is still a normal number.
    const NO_WIDTH: f64 = 1e-150;
    let (first, _) = lanes[0].moments(zero);
    let mut shift = zero;
    let mut variance = zero;
    for lane in lanes.iter() {
        shift = shift + (lane.moments(zero).0 - first) * lane.weight;
    }
    for lane in lanes.iter() {
        let (own, spread) = lane.moments(zero);
        let offset = own - first - shift;
        variance = variance + offset.mul_add(offset, spread) * lane.weight;
    }
    let mean = first + shift;
    let sd = variance.sqrt();
    let unit = sd.max(zero + NO_WIDTH);
    for lane in lanes.iter_mut() {
        lane.inverse_sd = zero.load(&lane.variance).sqrt().max(unit * NARROWEST).recip().block();
    }
    let low = quantile(zero, lanes, mean, unit, -1.0);
    let high = quantile(zero, lanes, mean, unit, 1.0);
    [mean.block(), sd.block(), (mean - low * sd).block(), (mean + high * sd).block()]
}

/// How many `unit`s from the mean the quantile on the side of `sign` lies: Newton's method in a shrinking bracket.
#[inline(always)]
fn quantile<V: Vector>(zero: V, lanes: &[Lane], mean: V, unit: V, sign: f64) -> V {
    /// By Cantelli's inequality, a quantile lies no further than this on the wrong side of the mean.
    const NEAREST_QUANTILE: f64 = -0.2;
    /// A last step from a probability this close leaves an error of about its square.
    const CONVERGED: f64 = 1e-6;
    /// Halving alone takes this many to close the bracket.
    const MOST_STEPS: usize = 40;
    let mut low = zero + NEAREST_QUANTILE;
    let mut high = zero + FARTHEST_QUANTILE;
    let mut x = zero + GAUSSIAN_QUANTILE;
    // How far each lane was off. A lane that has converged stays put, so other points cannot affect it.
    let mut miss = zero + 1.0;
    for _ in 0..MOST_STEPS {
        let mut excess = zero - (1.0 - TAIL);
        let mut slope = zero;
        let offset = x * unit * sign;
        for lane in lanes {
            let (cdf, density) = lane.cdf_and_density(mean, offset, sign);
            excess = excess + cdf * lane.weight;
            slope = slope + density * lane.weight;
        }
        (low, high) = (excess.if_below(zero, x, low), excess.if_below(zero, high, x));
        let newton = x - excess / (slope * unit).max(zero + 1e-30);
        let middle = (low + high) * 0.5;
        let next =
            (high - low).mul_add(zero + 0.5, zero + 1e-12).if_below((newton - middle).abs(), middle, newton);
        x = miss.if_below(zero + CONVERGED, x, next);
        miss = miss.if_below(zero + CONVERGED, miss, excess.abs());
        if !(-miss).any_below(-CONVERGED) {
            break;
        }
    }
    x
}
