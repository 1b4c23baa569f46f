//! Scatter that is normal in the log of y's distance from a limit.

use linalg_core::{Block, LANES, LogProduct, Real, Vector, with_lanes};
use serde::{Deserialize, Serialize};

/// A variance of the log beyond this counts no more toward a mean, which would else rest on the far tail alone.
const MOST_LOG_VARIANCE: f64 = 4.0;
/// A larger exponent would overflow once it is squared.
const LARGEST_EXPONENT: f64 = 100.0;

/// The data cannot pass a limit, which lies a gap beyond their `edge`. That gap is the parameter.
///
/// A wide gap is close to no skew, and a limit of zero is the log of y.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Skew {
    /// The least y, or the greatest if the limit lies above.
    pub edge: f64,
    /// Whether the limit lies above the data, so that their long tail points down.
    pub is_downward: bool,
}

/// The map from y to where its scatter is normal: centre + unit·ln((y − limit) / unit).
///
/// The unit is the rows' geometric mean distance from the limit. The map's Jacobian is then one over all rows, and a
/// noise or an amplitude means about the same whatever the gap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogScale<R = f64> {
    pub(crate) edge: R,
    /// This and the unit are negative where the limit lies above.
    pub(crate) gap: R,
    pub(crate) unit: R,
    pub(crate) centre: R,
}

impl Skew {
    /// The map for each of these gaps.
    pub(crate) fn log_scales(self, y: &[f64], centre: f64, gaps: &[f64]) -> Vec<LogScale> {
        let sign = if self.is_downward { -1.0 } else { 1.0 };
        let of_run = |gaps: &[f64]| {
            let lanes = Block::padded(gaps.iter().copied());
            let logs = with_lanes!(zero => self.log_distances(zero, y, &lanes));
            let scale = |(gap, log): (&f64, f64)| LogScale {
                edge: self.edge,
                gap: sign * gap,
                unit: sign * (log / y.len() as f64).exp(),
                centre,
            };
            gaps.iter().zip(logs.0).map(scale).collect::<Vec<_>>()
        };
        gaps.chunks(LANES).flat_map(of_run).collect()
    }

    #[inline(always)]
    fn log_distances<V: Vector>(self, zero: V, y: &[f64], gaps: &Block) -> Block {
        let gaps = zero.load(gaps);
        let mut product = LogProduct::new(zero);
        for &y in y {
            product.include(gaps + (y - self.edge).abs());
        }
        product.ln().block()
    }
}

impl<R: Real> LogScale<R> {
    /// The normal value of y. At and beyond the limit it is very far out, but finite.
    #[inline(always)]
    pub fn normal(self, y: R) -> R {
        let ratio = (y - self.edge + self.gap) / self.unit;
        ratio.max(y.constant(f64::MIN_POSITIVE)).ln().mul_add(self.unit, self.centre)
    }

    /// The derivative of [`LogScale::observed`], at the normal value of y.
    #[inline(always)]
    pub fn stretch(self, y: R) -> R {
        (y - self.edge + self.gap) / self.unit
    }

    /// The y of a normal value.
    #[inline(always)]
    pub fn observed(self, normal: R) -> R {
        let exponent = ((normal - self.centre) / self.unit).min(normal.constant(LARGEST_EXPONENT));
        exponent.exp().mul_add(self.unit, -self.gap) + self.edge
    }

    /// What to add to a normal mean so that [`LogScale::observed`] gives the expected y, for scatter of this variance.
    #[inline(always)]
    pub fn lift(self, variance: R) -> R {
        self.log_variance(variance) * self.unit * 0.5
    }

    #[inline(always)]
    fn log_variance(self, variance: R) -> R {
        (variance / (self.unit * self.unit)).min(variance.constant(MOST_LOG_VARIANCE))
    }

    /// The mean and the variance of y, given those of its normal value.
    #[inline(always)]
    pub fn moments(self, mean: R, variance: R) -> (R, R) {
        let expected = self.observed(mean + self.lift(variance));
        let distance = self.stretch(expected) * self.unit;
        (expected, distance * distance * self.log_variance(variance).exp_m1())
    }
}

impl LogScale {
    /// The value that y cannot pass.
    pub fn limit(self) -> f64 {
        self.edge - self.gap
    }

    /// The mean and the variance of the derivative of y, given those of its normal value, those of that value's
    /// derivative, and the covariance of the two.
    pub fn derivative_moments(self, value: (f64, f64), slope: (f64, f64), covariance: f64) -> (f64, f64) {
        let stretch = self.stretch(self.moments(value.0, value.1).0);
        let tilt = covariance / self.unit;
        let mean = slope.0 + tilt;
        let square = self.log_variance(value.1).exp() * ((mean + tilt).powi(2) + slope.1);
        (stretch * mean, stretch * stretch * (square - mean * mean).max(0.0))
    }

    /// The same map for values that are measured from its centre, in `unit`s.
    pub(crate) fn standardised(self, unit: f64) -> Self {
        Self {
            edge: (self.edge - self.centre) / unit,
            gap: self.gap / unit,
            unit: self.unit / unit,
            centre: 0.0,
        }
    }

    /// The same in every lane.
    #[inline(always)]
    pub(crate) fn splat<V: Vector>(self, zero: V) -> LogScale<V> {
        LogScale {
            edge: zero + self.edge,
            gap: zero + self.gap,
            unit: zero + self.unit,
            centre: zero + self.centre,
        }
    }
}

impl LogScale<Block> {
    /// One in each lane.
    pub(crate) fn of_lanes(scales: &[LogScale]) -> Self {
        let lanes = |part: fn(&LogScale) -> f64| Block::padded(scales.iter().map(part));
        Self {
            edge: lanes(|scale| scale.edge),
            gap: lanes(|scale| scale.gap),
            unit: lanes(|scale| scale.unit),
            centre: lanes(|scale| scale.centre),
        }
    }

    /// Writes the normal value of each y.
    #[inline(always)]
    pub(crate) fn fill<V: Vector>(&self, zero: V, y: &[f64], out: &mut [Block]) {
        let scale = LogScale {
            edge: zero.load(&self.edge),
            gap: zero.load(&self.gap),
            unit: zero.load(&self.unit),
            centre: zero.load(&self.centre),
        };
        for k in 0..y.len() {
            out[k] = scale.normal(zero + y[k]).block();
        }
    }
}
