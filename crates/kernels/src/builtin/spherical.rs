use crate::{Formula, Pair, Parameter, Real};

/// 1 − 1.5u + 0.5u³ for u < 1, else 0.
pub struct Spherical;

impl Formula for Spherical {
    const NAME: &'static str = "spherical";
    const ABOUT: &'static str = "rough, and independent beyond the scale; up to three inputs";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE];
    const INPUTS: usize = 3;

    #[inline(always)]
    fn correlation<R: Real>(parameters: &[R], pair: &impl Pair<R>) -> R {
        let u = pair.distance().min(parameters[0].constant(1.0));
        (u - 1.0) * (u - 1.0) * (u * 0.5 + 1.0)
    }
}
