//! A fit's residuals, and what they warn of.

use std::sync::Arc;

use super::{likelihood, misfit, outliers};
use crate::{Fit, Progress, Residuals, Result};

#[derive(Clone)]
pub(crate) struct Checks {
    pub residuals: Arc<Residuals>,
    pub warnings: Vec<String>,
}

impl Fit {
    /// They are made once.
    pub(super) fn checks(&self, progress: &dyn Progress) -> Result<&Checks> {
        if let Some(checks) = self.checks.get() {
            return Ok(checks);
        }
        let residuals = self.residuals(progress)?;
        let mut warnings = misfit::of_residuals(&self.data, &residuals);
        warnings.extend(likelihood::better(&self.data, &residuals));
        // A log tames a spike too, which is no reason to take it.
        let may_try_logs =
            !self.config.predict.is_brief && !outliers::has_lone_outliers(&self.data, &residuals);
        warnings.extend(may_try_logs.then(|| misfit::of_scales(self)).flatten());
        Ok(self.checks.get_or_init(|| Checks { residuals: Arc::new(residuals), warnings }))
    }

    /// What to beware of in the data, the inference and the residuals. It needs no curve.
    pub fn warnings(&self, progress: &dyn Progress) -> Result<Vec<String>> {
        let checked = &rayon::scope(|_| self.checks(progress))?.warnings;
        Ok([&super::advice::warnings(self, &self.pooled())[..], checked].concat())
    }
}
