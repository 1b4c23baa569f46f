//! Gibbs's non-stationary kernel, written only against the public API of `kernels`.
//!
//! ```
//! let registry = kernels::Registry::builtin().with::<kernel_gibbs::Gibbs>();
//! kernels::conformance::check::<kernel_gibbs::Gibbs>().unwrap();
//! ```

use kernels::{Formula, Pair, Parameter, Real};

/// A squared exponential whose scale changes geometrically along x.
///
/// `scale` is the scale in the middle of the data, and `stretch` is the scale at the last x over that at the
/// first. With local scales a and b, the correlation is √(2ab/(a² + b²))·exp(−r²/(a² + b²)).
pub struct Gibbs;

impl Formula for Gibbs {
    const NAME: &'static str = "gibbs";
    const ABOUT: &'static str = "infinitely smooth, with a scale that changes along x";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE, Parameter::number("stretch", 0.05, 20.0)];
    const INPUTS: usize = 1;

    #[inline(always)]
    fn correlation<R: Real>(parameters: &[R], pair: &impl Pair<R>) -> R {
        let (left, right) = pair.coordinates(0);
        let a = relative_scale(left / pair.span(0), parameters[1]);
        let b = relative_scale(right / pair.span(0), parameters[1]);
        let inverse = (a * a + b * b).recip();
        (a * b * inverse * 2.0).sqrt() * (-pair.squared_distance() * inverse).exp()
    }
}

/// The local scale over `scale`, a `fraction` of the way through the data. It stays constant beyond them.
#[inline(always)]
fn relative_scale<R: Real>(fraction: R, stretch: R) -> R {
    let inside = fraction.max(fraction.constant(0.0)).min(fraction.constant(1.0));
    ((inside - 0.5) * stretch.ln()).exp()
}

#[test]
fn conforms() {
    kernels::conformance::check::<Gibbs>().unwrap();
}
