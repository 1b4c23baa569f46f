//! A likelihood with its noise, and the defaults for what it leaves out.

use linalg_core::Real;

use crate::likelihood::Likelihood;
use crate::link::Link;
use crate::quadrature::whole_line;

/// The step and the reach in asinh(y) that give a smooth density's Fisher information to about 1e-6.
const INFORMATION_STEP: f64 = 0.1;
const INFORMATION_REACH: f64 = 8.0;

/// A likelihood at given parameters and noise.
pub(crate) struct Instance<L> {
    pub likelihood: L,
    noise: f64,
    /// Fisher's information at a size of 1, for a continuous likelihood that has no closed form for it.
    unit_information: f64,
}

impl<L: Likelihood> Instance<L> {
    const IS_CONTINUOUS: bool = matches!(L::LINK, Link::Identity);

    pub fn new(parameters: &[f64], noise: f64) -> Self {
        let likelihood = L::new(parameters);
        let mut unit_information = f64::NAN;
        if Self::IS_CONTINUOUS && likelihood.information(1.0, 0.0).is_none() {
            let squared_score = |(y, weight): (f64, f64)| {
                let [value, slope, _] = likelihood.terms(y, 1.0, 0.0);
                let mass = weight * (value + likelihood.constant(y, 1.0)).exp();
                if mass > 0.0 { mass * slope * slope } else { 0.0 }
            };
            unit_information = whole_line(INFORMATION_STEP, INFORMATION_REACH).map(squared_score).sum();
        }
        Self { likelihood, noise, unit_information }
    }

    /// The size that the likelihood sees.
    #[inline(always)]
    pub fn total<R: Real>(&self, size: R) -> R {
        if Self::IS_CONTINUOUS { (size * size + self.noise * self.noise).sqrt() } else { size }
    }

    /// Fisher's information, at a size from [`Instance::total`].
    #[inline(always)]
    pub fn fisher<R: Real>(&self, total: R, f: R) -> R {
        match self.likelihood.information(total, f) {
            Some(information) => information,
            None if Self::IS_CONTINUOUS => (total * total).recip() * self.unit_information,
            None => -self.likelihood.terms(L::LINK.expected(total, f), total, f)[2],
        }
    }
}
