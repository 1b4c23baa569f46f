//! The likelihood averaged over a normal distribution of the function, which is what expectation propagation needs.

use linalg_core::{Block, LANES, Real, Vector, with_lanes};

use crate::instance::Instance;
use crate::likelihood::Likelihood;

/// Across less than this share of its own width, a likelihood is close to a Gaussian.
const NARROW: f64 = 0.35;
/// The nodes for a product that is close to a Gaussian.
const FEW_NODES: usize = 12;
/// The nodes for any other.
const MANY_NODES: usize = 64;
/// The standard deviations that the few nodes cover on each side, at a step of one.
const NARROW_REACH: f64 = 5.5;
/// Nodes that crowd over this many standard deviations are as good as even.
const EVEN: f64 = 30.0;
/// A log-concave likelihood leaves no mass beyond this many of the normal's standard deviations from the mode.
const WIDE_REACH: f64 = 6.5;
/// The same under heavy tails, from either of the two modes.
const HEAVY_REACH: f64 = 7.0;
/// A mode whose log height is this far under the other's has no mass.
const NEGLIGIBLE: f64 = 15.0;
/// Nodes crowd no further than this many widths from the mode, where the mass is.
const FURTHEST_BEND: f64 = 3.0;
/// They crowd over this many widths.
const CROWDED: f64 = 1.5;
/// A cap on log weights, so that a misplaced mode cannot overflow the sums.
const LARGEST_LOG_WEIGHT: f64 = 100.0;
/// An observation counts as weak until it narrows the normal by about this factor over [`NARROW`].
const NARROWING: f64 = 0.3;
/// Newton's method stops at this squared step in widths, since the mode only places the nodes.
const SETTLED: f64 = 0.01;
/// Enough bounded steps to cross from a far start.
const MOST_STEPS: usize = 200;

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

/// Fills up to [`LANES`] results. The columns are the values, the sizes, the means and the variances.
pub(crate) fn tilt<L: Likelihood>(instance: &Instance<L>, columns: &[Block; 4], out: &mut [Tilted]) {
    debug_assert!(out.len() <= LANES);
    let [y, sizes, means, variances] = columns;
    let likelihood = &instance.likelihood;
    let [log_mass, slope, precision, third] = with_lanes!(zero => {
        let size = instance.total(zero.load(sizes));
        let variance = zero.load(variances);
        Product { likelihood, y: zero.load(y), size, mean: zero.load(means), precision: variance.recip() }
            .integrate(variance)
    });
    for (k, out) in out.iter_mut().enumerate() {
        *out = Tilted {
            log_mass: log_mass.0[k] + likelihood.constant(y.0[k], instance.total(sizes.0[k])),
            slope: slope.0[k],
            precision: precision.0[k],
            third_cumulant: third.0[k],
        };
    }
}

/// The integrand, for one observation in each lane.
struct Product<'a, L, V> {
    likelihood: &'a L,
    y: V,
    size: V,
    mean: V,
    precision: V,
}

/// Nodes from `low` to `high` that are even in asinh((f − centre) / core).
struct Nodes<V> {
    count: usize,
    centre: V,
    core: V,
    low: V,
    high: V,
}

impl<L: Likelihood, V: Vector> Product<'_, L, V> {
    #[inline(always)]
    fn log_height(&self, f: V) -> V {
        self.likelihood.terms(self.y, self.size, f)[0]
            - (f - self.mean) * (f - self.mean) * self.precision * 0.5
    }

    /// The mode nearest to `at` and its width, by Newton's method with steps that shrink when they turn back.
    #[inline(always)]
    fn mode(&self, mut at: V, mut longest: V) -> (V, V) {
        let zero = at.constant(0.0);
        let mut previous = zero;
        let mut curvature = self.precision;
        for _ in 0..MOST_STEPS {
            let [_, slope, bend] = self.likelihood.terms(self.y, self.size, at);
            curvature = self.precision - bend.min(zero);
            let step = (slope - (at - self.mean) * self.precision) / curvature;
            longest = (step * previous).if_below(zero, longest * 0.5, longest);
            previous = step.min(longest).max(-longest);
            at = at + previous;
            if !(-previous * previous * curvature).any_below(-SETTLED) {
                break;
            }
        }
        (at, curvature.sqrt().recip())
    }

    /// The trapezoid rule, on nodes that crowd where the likelihood bends and thin out away from there.
    #[inline(always)]
    fn integrate(&self, variance: V) -> [Block; 4] {
        let Self { likelihood, y, size, mean, precision } = *self;
        let zero = y.constant(0.0);
        let sd = variance.sqrt();
        let (bend, unit) = likelihood.bend(y, size);
        let start =
            if L::HEAVY_TAILS { mean } else { mean + (bend - mean) * variance / (variance + unit * unit) };
        let (mode, width) = self.mode(start, unit * 2.0 + sd);
        let is_wide = (-(if L::HEAVY_TAILS { sd } else { width }) / unit).any_below(-NARROW);
        let mut top = self.log_height(mode);
        let Nodes { count, centre, core, low, high } = if !is_wide {
            let reach = width * NARROW_REACH;
            Nodes {
                count: FEW_NODES,
                centre: mode,
                core: width * EVEN,
                low: mode - reach,
                high: mode + reach,
            }
        } else if L::HEAVY_TAILS {
            // The observation has a mode of its own, unless it is too far out to have any mass.
            let own_height = self.log_height(bend);
            let own_width = unit.min(sd);
            let centre = own_height.if_below(top - NEGLIGIBLE, mode, bend);
            top = top.max(own_height);
            Nodes {
                count: MANY_NODES,
                centre,
                core: own_height.if_below(top - NEGLIGIBLE, sd, own_width),
                low: (mean - sd * HEAVY_REACH).min(centre - own_width * HEAVY_REACH),
                high: (mean + sd * HEAVY_REACH).max(centre + own_width * HEAVY_REACH),
            }
        } else {
            Nodes {
                count: MANY_NODES,
                centre: bend.max(mode - width * FURTHEST_BEND).min(mode + width * FURTHEST_BEND),
                core: width.min(unit) * CROWDED,
                low: mode - sd * WIDE_REACH,
                high: mode + sd * WIDE_REACH,
            }
        };
        let first = asinh((low - centre) / core);
        let step = (asinh((high - centre) / core) - first) / (count - 1) as f64;
        // The halves of sinh and cosh, which advance by a product.
        let mut rising = first.exp() * 0.5;
        let mut falling = (-first).exp() * 0.5;
        let rise = step.exp();
        let fall = (-step).exp();
        let mut sums = [zero; 6];
        for _ in 0..count {
            let f = (rising - falling).mul_add(core, centre);
            let [value, slope, bend] = likelihood.terms(y, size, f);
            let offset = f - mode;
            let log_weight = value - (f - mean) * (f - mean) * precision * 0.5 - top;
            let weight = log_weight.min(zero + LARGEST_LOG_WEIGHT).exp() * (rising + falling);
            let pull = weight * slope;
            let moment = weight * offset;
            sums = [
                sums[0] + weight,
                sums[1] + moment,
                moment.mul_add(offset, sums[2]),
                sums[3] + pull,
                pull.mul_add(slope, weight.mul_add(bend, sums[4])),
                (moment * offset).mul_add(offset, sums[5]),
            ];
            rising = rising * rise;
            falling = falling * fall;
        }
        let offset = sums[1] / sums[0];
        let slope = sums[3] / sums[0];
        let spread = sums[2] / sums[0] - offset * offset;
        let curvature = sums[4] / sums[0] - slope * slope;
        // A weak observation changes the moments by less than their error, but its derivatives are smooth.
        let strength = (sd / unit).max(sd / width * NARROWING);
        [
            (top + (sums[0] * step * core / sd).ln() - 0.5 * std::f64::consts::TAU.ln()).block(),
            strength.if_below(zero + NARROW, slope, (mode - mean + offset) * precision).block(),
            strength
                .if_below(
                    zero + NARROW,
                    -curvature / (variance * curvature + 1.0),
                    spread.recip() - precision,
                )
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
