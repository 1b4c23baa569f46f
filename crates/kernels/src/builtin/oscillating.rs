//! Kernels with a period.

use std::f64::consts::{PI, TAU};

use super::identity;
use crate::{Formula, Markov, MarkovForm, Pair, Parameter, Real, Step};

/// exp(−2·sin²(π·distance/`period`)/`width`²).
pub struct Periodic;

impl Formula for Periodic {
    const NAME: &'static str = "periodic";
    const ABOUT: &'static str = "any smooth shape that repeats exactly";
    // Any multiple of a period fits too, with a narrower width, so the usual range leans toward simple shapes.
    const PARAMETERS: &'static [Parameter] = &[Parameter::PERIOD, Parameter::number("width", 0.4, 5.0)];
    const INPUTS: usize = 1;
    const REPEATS: bool = true;

    #[inline(always)]
    fn correlation<R: Real>(parameters: &[R], pair: &impl Pair<R>) -> R {
        let ratio = (pair.distance() * (parameters[0].recip() * PI)).sin_cos().0 * parameters[1].recip();
        (ratio * ratio * -2.0).exp()
    }
}

/// cos(2π·distance/`period`).
pub struct Cosine;

impl Formula for Cosine {
    const NAME: &'static str = "cosine";
    const ABOUT: &'static str = "a pure sine wave of unknown phase";
    const PARAMETERS: &'static [Parameter] = &[Parameter::PERIOD];
    const INPUTS: usize = 1;
    const REPEATS: bool = true;

    #[inline(always)]
    fn correlation<R: Real>(parameters: &[R], pair: &impl Pair<R>) -> R {
        Self::step(parameters, pair.distance()).transition[0][0]
    }

    fn markov() -> Option<MarkovForm> {
        Some(MarkovForm::of::<Self, 2>())
    }
}

impl Markov<2> for Cosine {
    #[inline(always)]
    fn step<R: Real>(parameters: &[R], gap: R) -> Step<R, 2> {
        let (sine, cosine) = (gap * (parameters[0].recip() * TAU)).sin_cos();
        Step { transition: [[cosine, sine], [-sine, cosine]], noise: [[gap.constant(0.0); 2]; 2] }
    }

    #[inline(always)]
    fn marginal<R: Real>(_: &[R], x: R) -> [[R; 2]; 2] {
        identity(x)
    }
}

/// A noise-driven damped oscillator: e^(−ζz)·(cos ηz + ζ·sin(ηz)/η).
///
/// Here z = 2π·distance/`period`, ζ = 1/(2·`quality`) and η = √(1 − ζ²), which is imaginary when overdamped.
pub struct Oscillator;

impl Formula for Oscillator {
    const NAME: &'static str = "oscillator";
    const ABOUT: &'static str = "a damped oscillator driven by noise";
    const PARAMETERS: &'static [Parameter] = &[Parameter::PERIOD, Parameter::number("quality", 0.1, 100.0)];
    const INPUTS: usize = 1;

    #[inline(always)]
    fn correlation<R: Real>(parameters: &[R], pair: &impl Pair<R>) -> R {
        Self::step(parameters, pair.distance()).transition[0][0]
    }

    fn markov() -> Option<MarkovForm> {
        Some(MarkovForm::of::<Self, 2>())
    }
}

impl Markov<2> for Oscillator {
    #[inline(always)]
    fn step<R: Real>(parameters: &[R], gap: R) -> Step<R, 2> {
        let zero = gap.constant(0.0);
        let one = gap.constant(1.0);
        let z = gap * (parameters[0].recip() * TAU);
        let damping = parameters[1].recip() * 0.5;
        let excess = (damping - 1.0) * (damping + 1.0);
        // A tiny η in place of zero gives the critically damped limit by either branch.
        let eta = excess.abs().sqrt().max(gap.constant(1e-30));
        let change = (z * -excess.if_below(zero, damping, (damping + eta).recip())).exp_m1();
        let decay = change + 1.0;
        // `even` and `odd` are e^(−ζz) times cos ηz and sin(ηz)/η, and `lost` is 1 − e^(−2ζz).
        let mut even = zero;
        let mut odd = zero;
        let mut lost = -change * (change + 2.0);
        if excess.any_below(0.0) {
            let (sine, cosine) = (z * eta).sin_cos();
            (even, odd) = (decay * cosine, decay * sine * eta.recip());
        }
        if (-excess).any_below(f64::MIN_POSITIVE) {
            let fast = (z * (eta * -2.0)).exp_m1();
            even = excess.if_below(zero, even, decay * fast.mul_add(gap.constant(0.5), one));
            odd = excess.if_below(zero, odd, decay * fast * (eta.recip() * -0.5));
            lost = excess.if_below(zero, lost, lost - decay * decay * fast);
        }
        let drag = damping * odd;
        let value = even + drag;
        let slope = even - drag;
        let cross = drag * odd * 2.0;
        Step {
            transition: [[value, odd], [-odd, slope]],
            noise: [[(lost - drag * value * 2.0).max(zero), cross], [cross, lost + drag * slope * 2.0]],
        }
    }

    #[inline(always)]
    fn marginal<R: Real>(_: &[R], x: R) -> [[R; 2]; 2] {
        identity(x)
    }
}
