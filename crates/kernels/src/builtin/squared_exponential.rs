use crate::{Formula, Pair, Parameter, Real};

/// exp(−u²/2).
pub struct SquaredExponential;

impl Formula for SquaredExponential {
    const NAME: &'static str = "squared-exponential";
    const ABOUT: &'static str = "infinitely smooth";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE];
    const GAUSSIAN: bool = true;

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        (pair.squared_distance() * -0.5).exp()
    }
}
