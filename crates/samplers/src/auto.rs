//! Picks a method, and moves on to the next if its diagnostics fail.

use grid_inference::{AdaptiveGrid, Context, Convergence, Cost, Integrator, LogDensity, Posterior};

use crate::scan::Scan;
use crate::weighted::Checked;
use crate::{Importance, Nuts, surrogate};

/// The adaptive grid where it applies, then importance sampling, then NUTS.
///
/// A density of prohibitive cost is replaced by a surrogate if it can be.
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

    fn is_automatic(&self) -> bool {
        true
    }

    fn integrate(&self, density: &dyn LogDensity, context: Context) -> Option<Posterior> {
        if let Some(scan) = Scan::of(density, context.peaks) {
            // Neither a lattice nor a chain can cross between so many peaks.
            return Some(Importance.sample(density, context, Some(&scan))?.posterior);
        }
        let sample = || Importance.sample(density, context, None);
        if density.profile().cost == Cost::Prohibitive {
            return surrogate::integrate(density, context).or_else(|| Some(sample()?.posterior));
        }
        let lattice = || {
            let fits = density.dimension() <= AdaptiveGrid.max_dimension();
            let posterior = fits.then(|| AdaptiveGrid.integrate(density, context))??;
            Some(Checked { passes: posterior.convergence == Convergence::Converged, posterior })
        };
        let chains = || (!density.profile().is_approximate).then(|| Nuts.sample(density, context))?;
        let methods: [&dyn Fn() -> Option<Checked>; 3] = [&lattice, &sample, &chains];
        let mut first = None;
        let mut convergence = Convergence::Doubtful;
        for method in methods {
            if first.is_some() && density.budget() == 0 {
                convergence = Convergence::OutOfBudget;
                break;
            }
            let Some(Checked { posterior, passes }) = method() else { continue };
            if passes || context.share < MINOR {
                return Some(posterior);
            }
            if posterior.convergence == Convergence::OutOfBudget {
                convergence = Convergence::OutOfBudget;
            }
            first = first.or(Some(posterior));
        }
        first.map(|first| Posterior { convergence, ..first })
    }
}
