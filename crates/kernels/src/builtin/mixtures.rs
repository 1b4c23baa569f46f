//! Kernels that are mixtures of squared exponentials of many scales.

use linalg_core::polynomial;

use crate::{Formula, Pair, Parameter, Real};

/// (1 + u²/(2·`alpha`))^−`alpha`.
pub struct RationalQuadratic;

impl Formula for RationalQuadratic {
    const NAME: &'static str = "rational-quadratic";
    const ABOUT: &'static str = "infinitely smooth, with many scales at once";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE, Parameter::number("alpha", 0.1, 30.0)];

    #[inline(always)]
    fn correlation<R: Real>(parameters: &[R], pair: &impl Pair<R>) -> R {
        let excess = pair.squared_distance() * (parameters[1].recip() * 0.5);
        // The second term restores what rounding 1 + excess lost, which a large alpha would magnify.
        let sum = excess + 1.0;
        (-parameters[1] * (sum.ln() + (excess - (sum - 1.0)) / sum)).exp()
    }
}

/// The Matérn function of √(2ν)·u for any ν = `nu`.
///
/// It is the mean of exp(−u²/(2s)) over a gamma distribution of s, with shape ν and mean 1. The trapezoid rule in
/// ln s gives that to rounding, and being a sum of squared exponentials it is positive definite as it stands.
pub struct Matern;

impl Formula for Matern {
    const NAME: &'static str = "matern";
    // It is a quadrature over squared exponentials.
    const COST: f64 = 60.0;
    const ABOUT: &'static str = "as smooth as nu says, which can be inferred; slower than the others";
    const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE, Parameter::number("nu", 0.4, 6.0)];

    #[inline(always)]
    fn correlation<R: Real>(parameters: &[R], pair: &impl Pair<R>) -> R {
        /// Terms below exp(−this) are rounding.
        const TAIL: f64 = 38.0;
        let nu = parameters[1];
        let half_square = pair.squared_distance() * 0.5;
        let one = nu.constant(1.0);
        let coincident = nu.constant(1e-200);
        let step = (nu * 2.0 + 13.0).sqrt().recip();
        let log_weight = log_gamma_peak(nu) + step.ln();
        let ratio = step.exp();
        let mut log_s = (nu.recip() * TAIL + (nu.recip() * (2.0 * TAIL)).sqrt() + 1.0).ln();
        let mut decay = half_square.if_below(coincident, one, half_square) * (-log_s).exp();
        let mut sum = nu.constant(0.0);
        loop {
            let exponent = nu * (log_s - log_s.exp_m1()) + log_weight - decay;
            sum = sum + exponent.exp();
            (log_s, decay) = (log_s - step, (decay * ratio).min(one * 1e6));
            // Below the mean, terms only shrink.
            if !((-log_s).any_below(0.0) || (-exponent).any_below(TAIL)) {
                return half_square.if_below(coincident, one, sum);
            }
        }
    }
}

/// ν·ln ν − ν − ln Γ(ν), by Stirling's series for a shifted ν, arranged so that a large ν cancels nothing.
#[inline(always)]
fn log_gamma_peak<R: Real>(nu: R) -> R {
    const SHIFT: usize = 10;
    const SERIES: [f64; 7] =
        [1. / 12., -1. / 360., 1. / 1260., -1. / 1680., 1. / 1188., -691. / 360_360., 1. / 156.];
    let shifted = nu + SHIFT as f64;
    let inverse = shifted.recip();
    let mut product = nu.constant(1.0);
    for k in 0..SHIFT {
        product = product * (nu + k as f64) * inverse;
    }
    let ratio = nu * inverse;
    let log_ratio = ratio.ln() - ((ratio - 1.0) + inverse * SHIFT as f64) / ratio;
    nu * log_ratio + (product * (shifted / std::f64::consts::TAU).sqrt()).ln() + SHIFT as f64
        - inverse * polynomial(inverse * inverse, &SERIES)
}
