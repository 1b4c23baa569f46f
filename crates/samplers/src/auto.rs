//! Picks a method, and moves on to the next if its diagnostics fail.

use grid_inference::{AdaptiveGrid, Context, Integrator, LogDensity, Posterior};

use crate::scan::Scan;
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
        if let Some(scan) = Scan::of(density, context.peaks) {
            // Neither a lattice nor a chain can cross between so many peaks.
            return Importance.sample(density, context, Some(&scan));
        }
        let sample = || Importance.sample(density, context, None);
        if density.is_dear() {
            return emulator::integrate(density, context).or_else(sample);
        }
        let lattice = || {
            (density.dimension() <= AdaptiveGrid.max_dimension())
                .then(|| AdaptiveGrid.integrate(density, context))?
        };
        // A density that found its own peaks is approximate, and too rough for NUTS's differences.
        let chains = || density.peaks().is_none().then(|| Nuts.integrate(density, context))?;
        let methods: [&dyn Fn() -> Option<Posterior>; 3] = [&lattice, &sample, &chains];
        let (mut first, mut is_cut_short) = (None, false);
        for method in methods {
            if first.is_some() && density.budget() == 0 {
                is_cut_short = true;
                break;
            }
            let Some(posterior) = method() else { continue };
            if posterior.warnings.is_empty() || context.share < MINOR {
                return Some(posterior);
            }
            is_cut_short |= posterior.is_cut_short;
            first = first.or(Some(posterior));
        }
        first.map(|first| Posterior { is_cut_short, ..first })
    }
}
