//! Elementary functions without branches or tables, so that they run in lanes.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI, SQRT_2};

use crate::Real;

/// What reducing an argument to a small range takes, beyond [`Real`].
pub(crate) trait WholeNumbers: Real {
    /// The nearest whole number, with ties going to the even one.
    fn round(self) -> Self;
    /// `2^self` for whole numbers in the range of normal floats.
    fn exp2_whole(self) -> Self;
}

/// The polynomial with these coefficients, constant term first.
#[inline(always)]
pub fn polynomial<R: Real, const N: usize>(x: R, coefficients: &[f64; N]) -> R {
    let mut sum = x.constant(coefficients[N - 1]);
    for k in 2..N + 1 {
        sum = sum.mul_add(x, x.constant(coefficients[N - k]));
    }
    sum
}

/// `sign^k / (first + stride·k)!` for each k.
const fn taylor<const N: usize>(first: usize, stride: usize, sign: f64) -> [f64; N] {
    let mut terms = [0.0; N];
    let mut term = 1.0;
    let mut order = 0;
    let mut k = 0;
    while k < N {
        while order < first + stride * k {
            order += 1;
            term /= order as f64;
        }
        terms[k] = term;
        term *= sign;
        k += 1;
    }
    terms
}

/// Below this `exp` gives zero, so that a product of three results is never subnormal.
const EXP_CUTOFF: f64 = -231.0;
const LN_2_LOW_BITS: f64 = 2.319_046_813_846_299_6e-17;

/// `exp(x)` as `power · (1 + excess)`.
#[inline(always)]
fn exp_parts<R: WholeNumbers>(x: R) -> (R, R) {
    let x = x.constant(709.0).min(x.constant(EXP_CUTOFF).max(x));
    let whole = (x * LOG2_E).round();
    let rest = whole.mul_add(x.constant(-LN_2_LOW_BITS), whole.mul_add(x.constant(-LN_2), x));
    (whole.exp2_whole(), rest * polynomial(rest, &const { taylor::<12>(1, 1, 1.0) }))
}

#[inline(always)]
pub(crate) fn exp<R: WholeNumbers>(x: R) -> R {
    let (power, excess) = exp_parts(x);
    x.if_below(x.constant(EXP_CUTOFF), x.constant(0.0), power.mul_add(excess, power))
}

#[inline(always)]
pub(crate) fn exp_m1<R: WholeNumbers>(x: R) -> R {
    let (power, excess) = exp_parts(x);
    power.mul_add(excess, power - 1.0)
}

#[inline(always)]
pub(crate) fn ln<R: WholeNumbers>(x: R) -> R {
    const ATANH: [f64; 11] =
        [1., 1. / 3., 1. / 5., 1. / 7., 1. / 9., 1. / 11., 1. / 13., 1. / 15., 1. / 17., 1. / 19., 1. / 21.];
    let (mantissa, exponent) = x.split_exponent();
    let exponent = mantissa.if_below(x.constant(SQRT_2), exponent, exponent + 1.0);
    let mantissa = mantissa.if_below(x.constant(SQRT_2), mantissa, mantissa * 0.5);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    (ratio * 2.0).mul_add(polynomial(ratio * ratio, &ATANH), exponent * LN_2)
}

#[inline(always)]
pub(crate) fn sin_cos<R: WholeNumbers>(x: R) -> (R, R) {
    let half_turns = x * FRAC_1_PI;
    let whole = half_turns.round();
    let angle = (half_turns - whole) * PI;
    let sign = (whole * 0.5 - (whole * 0.5).round()).abs().mul_add(x.constant(-4.0), x.constant(1.0));
    let square = angle * angle;
    let sine = angle * polynomial(square, &const { taylor::<11>(1, 2, -1.0) });
    (sign * sine, sign * polynomial(square, &const { taylor::<11>(0, 2, -1.0) }))
}

/// The standard normal distribution function, within 1e-14, and its density.
#[inline(always)]
pub fn normal_cdf_and_density<R: Real>(z: R) -> (R, R) {
    // Hart's rational approximation (Computer Approximations, 1968) of the tail divided by exp(−z²/2).
    const ABOVE: [f64; 7] = [
        220.206867912376,
        221.213596169931,
        112.079291497871,
        33.912866078383,
        6.37396220353165,
        0.700383064443688,
        0.0352624965998911,
    ];
    const BELOW: [f64; 8] = [
        440.413735824752,
        793.826512519948,
        637.333633378831,
        296.564248779674,
        86.7807322029461,
        16.064177579207,
        1.75566716318264,
        0.0883883476483184,
    ];
    let distance = z.abs().min(z.constant(40.0));
    let bell = (distance * distance * -0.5).exp();
    let tail = bell * polynomial(distance, &ABOVE) / polynomial(distance, &BELOW);
    (z.if_below(z.constant(0.0), tail, -tail + 1.0), bell * (2.0 * PI).sqrt().recip())
}

/// A sum of logarithms kept as a product, so that only one logarithm is taken.
#[derive(Clone, Copy)]
pub struct LogProduct<R> {
    mantissa: R,
    exponent: R,
    smallest: R,
}

impl<R: Real> LogProduct<R> {
    /// The empty product, in the number type of `like`.
    #[inline(always)]
    pub fn new(like: R) -> Self {
        Self { mantissa: like.constant(1.0), exponent: like.constant(0.0), smallest: like.constant(1.0) }
    }

    /// Multiplies by `factor`.
    #[inline(always)]
    pub fn include(&mut self, factor: R) {
        let (mantissa, exponent) = (self.mantissa * factor).split_exponent();
        self.mantissa = mantissa;
        self.exponent = self.exponent + exponent;
        self.smallest = self.smallest.min(factor);
    }

    /// The logarithm of the product, or NaN if a factor was not positive.
    #[inline(always)]
    pub fn ln(self) -> R {
        let like = self.mantissa;
        like.constant(0.0).if_below(self.smallest, like.ln() + self.exponent * LN_2, like.constant(f64::NAN))
    }
}
