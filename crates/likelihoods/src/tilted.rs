//! The likelihood averaged over a normal distribution of the function, which is what expectation propagation needs.

use linalg_core::{Block, LANES, Real, Vector, with_lanes};
use rayon::prelude::*;

use crate::{Family, Observed, Scatter};

/// Across less than this share of its own width, a likelihood is close to a Gaussian.
const NARROW: f64 = 0.35;
/// The nodes where all is narrow, and elsewhere.
const NODES: (usize, usize) = (12, 64);

/// A normal distribution times one observation's likelihood.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tilted {
    /// The log of its integral, with all constants.
    pub log_mass: f64,
    /// The derivative of that by the normal's mean. Times the variance, it is the shift of the mean.
    pub slope: f64,
    /// What the likelihood adds to the precision. An outlier makes it negative.
    pub precision: f64,
    /// Its third cumulant.
    pub third_cumulant: f64,
}

impl Scatter {
    /// Each observation's likelihood, times a normal distribution of its function.
    pub fn tilted(&self, observed: &Observed, means: &[f64], variances: &[f64]) -> Vec<Tilted> {
        let mut out = vec![Tilted::default(); means.len()];
        out.par_chunks_mut(LANES).enumerate().with_min_len(256).for_each(|(block, out)| {
            let rows = block * LANES..block * LANES + out.len();
            let [y, sizes, means, variances] = [&observed.y[..], &observed.sizes, means, variances]
                .map(|column| Block::padded(column[rows.clone()].iter().copied()));
            let [log_mass, slope, precision, third] = with_lanes!(zero => {
                let data = (zero.load(&y), zero.load(&sizes));
                self.integrate(data, zero.load(&means), zero.load(&variances))
            });
            for (k, out) in out.iter_mut().enumerate() {
                let log_mass = log_mass.0[k] + self.constant(y.0[k], sizes.0[k]);
                *out = Tilted {
                    log_mass,
                    slope: slope.0[k],
                    precision: precision.0[k],
                    third_cumulant: third.0[k],
                };
            }
        });
        out
    }

    /// The peak nearest to `at` and its width, by Newton's method with steps that shrink when they turn back.
    #[inline(always)]
    fn peak<V: Vector>(&self, (y, size): (V, V), mean: V, precision: V, mut at: V, mut longest: V) -> (V, V) {
        let zero = y.constant(0.0);
        let (mut previous, mut curvature) = (zero, precision);
        for _ in 0..200 {
            let [_, slope, bend] = self.terms(y, size, at);
            curvature = precision - bend.min(zero);
            let step = (slope - (at - mean) * precision) / curvature;
            longest = (step * previous).if_below(zero, longest * 0.5, longest);
            previous = step.min(longest).max(-longest);
            at = at + previous;
            if !(-previous * previous * curvature).any_below(-0.01) {
                break;
            }
        }
        (at, curvature.sqrt().recip())
    }

    /// The trapezoid rule, on nodes that crowd where the likelihood bends and thin out away from there.
    #[inline(always)]
    fn integrate<V: Vector>(&self, (y, size): (V, V), mean: V, variance: V) -> [Block; 4] {
        let (zero, precision, sd) = (y.constant(0.0), variance.recip(), variance.sqrt());
        let is_robust = self.family == Family::StudentT;
        // Where the likelihood bends, and over what distance.
        let (bend, unit) = match self.family {
            Family::Gaussian | Family::StudentT => (y, (size * size + self.noise * self.noise).sqrt()),
            Family::Bernoulli => (((y + 0.5) / (size - y + 0.5)).ln(), zero + 1.0),
            _ => (((y + 0.5) / size).ln(), zero + 1.0),
        };
        let start = if is_robust { mean } else { mean + (bend - mean) * variance / (variance + unit * unit) };
        let (peak, width) = self.peak((y, size), mean, precision, start, unit * 2.0 + sd);
        macro_rules! height {
            ($f:expr) => {
                self.terms(y, size, $f)[0] - ($f - mean) * ($f - mean) * precision * 0.5
            };
        }
        let is_wide = (-(if is_robust { sd } else { width }) / unit).any_below(-NARROW);
        let (count, mut top) = (if is_wide { NODES.1 } else { NODES.0 }, height!(peak));
        let (centre, core, low, high) = if !is_wide {
            (peak, width * 30.0, peak - width * 5.5, peak + width * 5.5)
        } else if is_robust {
            // The observation has a peak of its own, unless it is too far out to have any mass.
            let own = height!(y).if_below(top - 15.0, peak, y);
            let (low, high) = (
                (mean - sd * 7.0).min(own - unit.min(sd) * 7.0),
                (mean + sd * 7.0).max(own + unit.min(sd) * 7.0),
            );
            top = top.max(height!(own));
            (own, height!(y).if_below(top - 15.0, sd, unit.min(sd)), low, high)
        } else {
            (
                bend.max(peak - width * 3.0).min(peak + width * 3.0),
                width.min(unit) * 1.5,
                peak - sd * 6.5,
                peak + sd * 6.5,
            )
        };
        let (first, last) = (asinh((low - centre) / core), asinh((high - centre) / core));
        let step = (last - first) / (count - 1) as f64;
        let (mut rising, mut falling, ratios) =
            (first.exp() * 0.5, (-first).exp() * 0.5, (step.exp(), (-step).exp()));
        let mut sums = [zero; 6];
        for _ in 0..count {
            let f = (rising - falling).mul_add(core, centre);
            let ([value, slope, bend], offset) = (self.terms(y, size, f), f - peak);
            let weight = (value - (f - mean) * (f - mean) * precision * 0.5 - top).min(zero + 100.0).exp()
                * (rising + falling);
            let (pull, moment) = (weight * slope, weight * offset);
            sums = [
                sums[0] + weight,
                sums[1] + moment,
                moment.mul_add(offset, sums[2]),
                sums[3] + pull,
                pull.mul_add(slope, weight.mul_add(bend, sums[4])),
                (moment * offset).mul_add(offset, sums[5]),
            ];
            (rising, falling) = (rising * ratios.0, falling * ratios.1);
        }
        let (offset, slope) = (sums[1] / sums[0], sums[3] / sums[0]);
        let (spread, bend) = (sums[2] / sums[0] - offset * offset, sums[4] / sums[0] - slope * slope);
        // A weak observation changes the moments by less than their error, but its derivatives are smooth.
        let strength = (sd / unit).max(sd / width * 0.3);
        [
            (top + (sums[0] * step * core / sd).ln() - 0.5 * std::f64::consts::TAU.ln()).block(),
            strength.if_below(zero + NARROW, slope, (peak - mean + offset) * precision).block(),
            strength
                .if_below(zero + NARROW, -bend / (variance * bend + 1.0), spread.recip() - precision)
                .block(),
            (sums[5] / sums[0] - offset * (spread * 3.0 + offset * offset)).block(),
        ]
    }
}

#[inline(always)]
fn asinh<R: Real>(x: R) -> R {
    let magnitude = (x.abs() + (x * x + 1.0).sqrt()).ln();
    x.if_below(x.constant(0.0), -magnitude, magnitude)
}
