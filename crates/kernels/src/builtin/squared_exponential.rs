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
        let square = pair.squared_distance();
        // At a short scale most pairs are so far apart that the result is below 1e-100.
        if square.any_below(461.0) { (square * -0.5).exp() } else { square.constant(0.0) }
    }
}
