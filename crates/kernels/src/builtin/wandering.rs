//! Kernels that start from the first x and never return to a level.

use crate::{Formula, Markov, MarkovForm, Pair, Parameter, Real, Step};

/// The distances from the origin of the nearer and the farther point. The first is zero on opposite sides.
#[inline(always)]
fn shared_and_whole<R: Real>(pair: &impl Pair<R>) -> (R, R) {
    let (a, b) = pair.coordinates(0);
    (a.min(b).max(-a.max(b)).max(a.constant(0.0)), a.abs().max(b.abs()))
}

/// Brownian motion both ways from the first x: min(|x|, |x′|) on the same side, else 0.
pub struct Brownian;

impl Formula for Brownian {
    const NAME: &'static str = "brownian";
    const ABOUT: &'static str = "a random walk from the first x; amplitude in y per √x";
    const PARAMETERS: &'static [Parameter] = &[];
    const INPUTS: usize = 1;
    const AMPLITUDE_POWER: f64 = 0.5;

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        shared_and_whole(pair).0
    }

    fn markov() -> Option<MarkovForm> {
        Some(MarkovForm::of::<Self, 1>())
    }
}

impl Markov<1> for Brownian {
    #[inline(always)]
    fn step<R: Real>(_: &[R], gap: R) -> Step<R, 1> {
        Step { transition: [[gap.constant(1.0)]], noise: [[gap]] }
    }

    #[inline(always)]
    fn marginal<R: Real>(parameters: &[R], x: R) -> [[R; 1]; 1] {
        Self::step(parameters, x).noise
    }
}

/// The integral of [`Brownian`]: a²(3b − a)/6 for distances a ≤ b from the first x on the same side.
pub struct Spline;

impl Formula for Spline {
    const NAME: &'static str = "spline";
    const ABOUT: &'static str = "the cubic smoothing spline; amplitude in y per x^1.5";
    const PARAMETERS: &'static [Parameter] = &[];
    const INPUTS: usize = 1;
    const AMPLITUDE_POWER: f64 = 1.5;
    const FREE_SLOPE: bool = true;

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        let (near, far) = shared_and_whole(pair);
        near * near * (far * 3.0 - near) * (1.0 / 6.0)
    }

    fn markov() -> Option<MarkovForm> {
        Some(MarkovForm::of::<Self, 2>())
    }
}

impl Markov<2> for Spline {
    #[inline(always)]
    fn step<R: Real>(_: &[R], gap: R) -> Step<R, 2> {
        let zero = gap.constant(0.0);
        let one = gap.constant(1.0);
        let cross = gap * gap * 0.5;
        Step {
            transition: [[one, gap], [zero, one]],
            noise: [[cross * gap * (2.0 / 3.0), cross], [cross, gap]],
        }
    }

    #[inline(always)]
    fn marginal<R: Real>(parameters: &[R], x: R) -> [[R; 2]; 2] {
        Self::step(parameters, x).noise
    }
}
