//! The half-integer Matérn kernels.
//!
//! With z = √(2ν)·u, the state is the function and its derivatives with respect to z, so no unit of time
//! appears in any matrix.

use linalg_core::polynomial;

use super::identity;
use crate::{Formula, Markov, MarkovForm, Pair, Parameter, Real, Step};

const SQRT_3: f64 = 1.732_050_807_568_877_2;
const SQRT_5: f64 = 2.236_067_977_499_79;
/// exp(−z) is zero long before this, and powers of it cannot overflow.
const FAR: f64 = 1e3;

/// exp(−u).
pub struct Matern12;

impl Formula for Matern12 {
    const NAME: &'static str = "matern12";
    const ABOUT: &'static str = "rough: a damped random walk";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE];

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        (-pair.distance()).exp()
    }

    fn markov() -> Option<MarkovForm> {
        Some(MarkovForm::of::<Self, 1>())
    }
}

impl Markov<1> for Matern12 {
    #[inline(always)]
    fn step<R: Real>(parameters: &[R], gap: R) -> Step<R, 1> {
        let change = (gap * -parameters[0].recip()).exp_m1();
        Step { transition: [[change + 1.0]], noise: [[-change * (change + 2.0)]] }
    }

    #[inline(always)]
    fn marginal<R: Real>(_: &[R], x: R) -> [[R; 1]; 1] {
        identity(x)
    }
}

/// (1 + z)·exp(−z), with z = √3·u.
pub struct Matern32;

impl Formula for Matern32 {
    const NAME: &'static str = "matern32";
    const ABOUT: &'static str = "has a slope everywhere";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE];

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        let z = reduced(pair.distance() * SQRT_3);
        (z + 1.0) * (-z).exp()
    }

    fn markov() -> Option<MarkovForm> {
        Some(MarkovForm::of::<Self, 2>())
    }
}

impl Markov<2> for Matern32 {
    #[inline(always)]
    fn step<R: Real>(parameters: &[R], gap: R) -> Step<R, 2> {
        let z = reduced(gap * (parameters[0].recip() * SQRT_3));
        let decay = (-z).exp();
        let drift = z * decay;
        let value = poisson_tail::<R, 3>(z * 2.0, decay * decay);
        let cross = drift * drift * 2.0;
        Step {
            transition: [[decay + drift, drift], [-drift, decay - drift]],
            noise: [[value, cross], [cross, (drift * 4.0).mul_add(decay, value)]],
        }
    }

    #[inline(always)]
    fn marginal<R: Real>(_: &[R], x: R) -> [[R; 2]; 2] {
        identity(x)
    }
}

/// (1 + z + z²/3)·exp(−z), with z = √5·u.
pub struct Matern52;

impl Formula for Matern52 {
    const NAME: &'static str = "matern52";
    const ABOUT: &'static str = "has a slope and a curvature everywhere";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE];

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        let z = reduced(pair.distance() * SQRT_5);
        polynomial(z, &[1.0, 1.0, 1.0 / 3.0]) * (-z).exp()
    }

    fn markov() -> Option<MarkovForm> {
        Some(MarkovForm::of::<Self, 3>())
    }
}

impl Markov<3> for Matern52 {
    #[inline(always)]
    fn step<R: Real>(parameters: &[R], gap: R) -> Step<R, 3> {
        let z = reduced(gap * (parameters[0].recip() * SQRT_5));
        let decay = (-z).exp();
        // The response of each state to an impulse in the last.
        let first = z * decay;
        let g0 = z * z * decay * 0.5;
        let g1 = first - g0;
        let g2 = decay - first * 2.0 + g0;
        let q00 = poisson_tail::<R, 5>(z * 2.0, decay * decay);
        let q01 = g0 * g0 * (8.0 / 3.0);
        let q12 = g1 * g1 * (8.0 / 3.0);
        let q11 = (g0 * (first * 2.0 - g0)).mul_add(z.constant(16.0 / 9.0), q00 * (1.0 / 3.0));
        let q02 = g0 * g1 * (16.0 / 3.0) - q11;
        let q22 = (first * decay).mul_add(polynomial(z, &[16.0 / 3.0, -16.0 / 3.0, 16.0 / 3.0]), q00);
        Step {
            transition: [
                [decay + first + g0, first + g0 * 2.0, g0],
                [-g0, decay + first - g0 * 2.0, g1],
                [-g1, g0 * 2.0 - first * 3.0, g2],
            ],
            noise: [[q00, q01, q02], [q01, q11, q12], [q02, q12, q22]],
        }
    }

    #[inline(always)]
    fn marginal<R: Real>(_: &[R], x: R) -> [[R; 3]; 3] {
        let zero = x.constant(0.0);
        let third = x.constant(1.0 / 3.0);
        let one = x.constant(1.0);
        [[one, zero, -third], [zero, third, zero], [-third, zero, one]]
    }
}

#[inline(always)]
fn reduced<R: Real>(z: R) -> R {
    z.min(z.constant(FAR))
}

/// `1/k!` for k from `first`.
const fn inverse_factorials<const N: usize>(first: usize) -> [f64; N] {
    let mut values = [0.0; N];
    let mut value = 1.0;
    let mut k = 0;
    while k < first + N {
        if k >= first {
            values[k - first] = value;
        }
        k += 1;
        value /= k as f64;
    }
    values
}

/// 1 − e⁻ʷ·Σ wᵏ/k! over k < `K`, given `decay` = e⁻ʷ. A series takes over where that would cancel.
#[inline(always)]
fn poisson_tail<R: Real, const K: usize>(w: R, decay: R) -> R {
    let mut power = decay;
    for _ in 0..K {
        power = power * w;
    }
    let series = power * polynomial(w, &const { inverse_factorials::<9>(K) });
    let direct = (-decay).mul_add(polynomial(w, &const { inverse_factorials::<K>(0) }), w.constant(1.0));
    w.if_below(w.constant(0.25), series, direct)
}
