//! Picks a method, and moves on to the next if its diagnostics fail.

use grid_inference::{AdaptiveGrid, Context, Integrator, LogDensity, Posterior};

use crate::{Importance, Nuts, emulator};

/// The adaptive grid where it applies, then importance sampling, then NUTS. A dear density is emulated if it can be.
#[derive(Clone, Copy, Debug)]
pub struct Auto;

/// A model with less than this share changes no result by enough to be integrated twice.
const MINOR: f64 = 0.01;

impl Integrator for Auto {
    fn name(&self) -> &'static str {
        "auto"
    }

    fn about(&self) -> &'static str {
        "the adaptive grid, importance sampling or NUTS: the first that passes its own checks"
    }

    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior> {
        let methods: [&dyn Integrator; 3] = [&AdaptiveGrid, &Importance, &Nuts];
        if density.is_dear() {
            return emulator::integrate(density, context).or_else(|| Importance.integrate(density, context));
        }
        // A density that found its own peaks is approximate, and too rough for NUTS's differences.
        let (mut first, count) = (None, if density.peaks().is_some() { 2 } else { 3 });
        for method in
            methods.into_iter().take(count).filter(|method| density.dimension() <= method.max_dimension())
        {
            match method.integrate(density, context) {
                Some(posterior) if posterior.warnings.is_empty() || context.share < MINOR => {
                    return Some(posterior);
                }
                doubtful => first = first.or(doubtful),
            }
        }
        first
    }
}
