//! Signs that a fit cannot be trusted, or that another model would suit the data better.

mod caution;
mod dispersion;
mod inference;
mod likelihood;
mod misfit;
mod outliers;
mod scales;

pub use caution::Caution;

use crate::model::Rival;
use crate::strategy::Scope;
use crate::{Fit, Progress, Residuals};

impl Fit {
    /// Whether the search among rivals looked for this one, so that advice about it would come too late.
    fn has_weighed(&self, rival: Rival) -> bool {
        self.inferred.has_searched
            && Scope::of(&self.problem).is_ok_and(|scope| scope.open().any(|own| own == rival))
    }

    /// What its residuals show of the model's faults.
    pub fn residual_cautions(&self, residuals: &Residuals, progress: &dyn Progress) -> Vec<Caution> {
        let data = self.data();
        let is_outdated = |caution: &Caution| match caution {
            Caution::UnevenNoise { .. } => self.has_weighed(Rival::Noise),
            Caution::LoneOutliers => self.has_weighed(Rival::Outliers),
            Caution::Outliers { .. } => self.ensemble().shows(Rival::Outliers),
            _ => false,
        };
        let by_evidence = || self.loses_to_negative_binomial(progress)?.then_some(Caution::Overdispersed);
        let better = likelihood::better(data, residuals).or_else(by_evidence);
        let cautions = misfit::of_residuals(data, residuals).into_iter().chain(better);
        cautions.filter(|caution| !is_outdated(caution)).collect()
    }

    /// Whether a log of x or y would suit the data clearly better. It takes a few quick fits.
    pub fn better_scale(&self, residuals: &Residuals) -> Option<Caution> {
        let is_open = [Rival::Zoom, Rival::Skew].map(|rival| !self.has_weighed(rival));
        // A log tames a spike too, which is no reason to take it.
        (!outliers::has_lone_outliers(self.data(), residuals))
            .then(|| scales::better(self.data(), is_open))?
    }
}
