//! A number with its derivative, so that one formula also gives its gradient.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::Real;

/// `value + slope·ε`, where ε² = 0.
#[derive(Clone, Copy, Debug)]
pub struct Dual<R> {
    /// The number itself.
    pub value: R,
    /// Its derivative.
    pub slope: R,
}

impl<R: Real> Dual<R> {
    /// A function's value, given its derivative at `self`.
    #[inline(always)]
    fn chain(self, value: R, derivative: R) -> Self {
        Self { value, slope: self.slope * derivative }
    }
}

macro_rules! operator {
    ($operator:ident $method:ident, |$a:ident, $b:ident| $both:expr, $constant:expr) => {
        impl<R: Real> $operator for Dual<R> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let $a = self;
                let $b = other;
                Self { value: $a.value.$method($b.value), slope: $both }
            }
        }

        impl<R: Real> $operator<f64> for Dual<R> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                let $a = self;
                let $b = other;
                Self { value: $a.value.$method($b), slope: $constant }
            }
        }
    };
}
operator!(Add add, |a, b| a.slope + b.slope, a.slope);
operator!(Sub sub, |a, b| a.slope - b.slope, a.slope);
operator!(Mul mul, |a, b| a.slope.mul_add(b.value, a.value * b.slope), a.slope * b);
operator!(Div div, |a, b| (a.slope - a.value / b.value * b.slope) / b.value, a.slope / b);

impl<R: Real> Neg for Dual<R> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self { value: -self.value, slope: -self.slope }
    }
}

impl<R: Real> Real for Dual<R> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self { value: self.value.constant(value), slope: self.value.constant(0.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        let slope = self.slope.mul_add(factor.value, self.value.mul_add(factor.slope, addend.slope));
        Self { value: self.value.mul_add(factor.value, addend.value), slope }
    }

    // A distance of zero stays zero, so its derivative is zero too, and not 0/0.
    #[inline(always)]
    fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        self.chain(root, root.max(root.constant(1e-150)).recip() * 0.5)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.if_below(self.constant(0.0), -self, self)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        other.if_below(self, other, self)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.if_below(other, other, self)
    }

    #[inline(always)]
    fn exp(self) -> Self {
        let value = self.value.exp();
        self.chain(value, value)
    }

    #[inline(always)]
    fn exp_m1(self) -> Self {
        let value = self.value.exp_m1();
        self.chain(value, value + 1.0)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        self.chain(self.value.ln(), self.value.recip())
    }

    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        let (sine, cosine) = self.value.sin_cos();
        (self.chain(sine, cosine), self.chain(cosine, -sine))
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self {
            value: self.value.if_below(bound.value, then.value, otherwise.value),
            slope: self.value.if_below(bound.value, then.slope, otherwise.slope),
        }
    }

    #[inline(always)]
    fn any_below(self, bound: f64) -> bool {
        self.value.any_below(bound)
    }

    #[inline(always)]
    fn split_exponent(self) -> (Self, Self) {
        let (mantissa, exponent) = self.value.split_exponent();
        (self.chain(mantissa, mantissa / self.value), self.chain(exponent, exponent.constant(0.0)))
    }
}
