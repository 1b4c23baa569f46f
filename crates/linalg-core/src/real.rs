//! The number type that formulas are generic over.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A float, or several side by side. Plain `f64` constants go on the right of an operator.
pub trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// `value` in the same number type as `self`.
    fn constant(self, value: f64) -> Self;
    /// `self * factor + addend`, fused where that is fast.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The smaller of the two.
    fn min(self, other: Self) -> Self;
    /// The larger of the two.
    fn max(self, other: Self) -> Self;
    /// The exponential. Results under 1e-100 may be returned as zero.
    fn exp(self) -> Self;
    /// `exp(self) - 1`, accurate near zero.
    fn exp_m1(self) -> Self;
    /// The natural logarithm of a positive number.
    fn ln(self) -> Self;
    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self);
    /// `then` where `self < bound`, else `otherwise`: the branch that works in lanes.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;
    /// Whether any lane is below `bound`, to skip work that no lane needs.
    fn any_below(self, bound: f64) -> bool;
    /// A positive number as a mantissa in [1, 2) and a power of two.
    fn split_exponent(self) -> (Self, Self);

    /// `1 / self`.
    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }
}

pub(crate) const MANTISSA_BITS: u32 = 52;
pub(crate) const MANTISSA_MASK: u64 = (1 << MANTISSA_BITS) - 1;
pub(crate) const EXPONENT_BIAS: f64 = 1023.0;

macro_rules! forward_to_std {
    ($($name:ident($($argument:ident)?) -> $output:ty),*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: f64)?) -> $output {
            f64::$name(self $(, $argument)?)
        }
    )*};
}

impl Real for f64 {
    forward_to_std!(sqrt() -> f64, abs() -> f64, min(other) -> f64, max(other) -> f64, exp() -> f64,
        exp_m1() -> f64, ln() -> f64, sin_cos() -> (f64, f64));

    #[inline(always)]
    fn constant(self, value: f64) -> f64 {
        value
    }

    // `f64::mul_add` is a slow library call in a build for the baseline instruction set.
    #[inline(always)]
    fn mul_add(self, factor: f64, addend: f64) -> f64 {
        self * factor + addend
    }

    #[inline(always)]
    fn if_below(self, bound: f64, then: f64, otherwise: f64) -> f64 {
        if self < bound { then } else { otherwise }
    }

    #[inline(always)]
    fn any_below(self, bound: f64) -> bool {
        self < bound
    }

    #[inline(always)]
    fn split_exponent(self) -> (f64, f64) {
        let bits = self.to_bits();
        let mantissa = f64::from_bits(bits & MANTISSA_MASK | 1f64.to_bits());
        (mantissa, (bits >> MANTISSA_BITS) as f64 - EXPONENT_BIAS)
    }
}
