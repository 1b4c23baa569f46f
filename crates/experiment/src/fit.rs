//! The posterior of a config's model.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use gp_inference::{Caution, Inference, Model};

use crate::{Config, Data, Predictor, Progress, Reading, Residuals, Response, Result};

/// The engine's [`gp_inference::Fit`], with the config and the file that it came from.
pub struct Fit {
    config: Arc<Config>,
    posterior: gp_inference::Fit,
    pub(crate) reading: Reading,
    /// How long the inference took.
    pub(crate) seconds: f64,
    checks: OnceLock<Checks>,
}

/// A fit's residuals, and what they warn of.
pub(crate) struct Checks {
    pub residuals: Arc<Residuals>,
    pub cautions: Vec<Caution>,
}

impl Deref for Fit {
    type Target = gp_inference::Fit;

    fn deref(&self) -> &Self::Target {
        &self.posterior
    }
}

impl Fit {
    /// Integrates over the config's kernels and their hyperparameters.
    pub fn new(config: impl Into<Arc<Config>>, data: Data, progress: &dyn Progress) -> Result<Self> {
        Self::by(config.into(), data, |model, inference, data| {
            gp_inference::Fit::new(model, inference, data, progress)
        })
    }

    /// Infers the config's `[field]` by MGVI, where each complete row of the data saw it through `response`.
    pub fn with_response(
        config: impl Into<Arc<Config>>,
        data: Data,
        response: &dyn Response,
        progress: &dyn Progress,
    ) -> Result<Self> {
        Self::by(config.into(), data, |model, inference, data| {
            gp_inference::Fit::with_response(model, inference, data, response, progress)
        })
    }

    fn by(
        config: Arc<Config>,
        Data { checked, reading }: Data,
        infer: impl FnOnce(Arc<Model>, Inference, gp_inference::Data) -> gp_inference::Result<gp_inference::Fit>,
    ) -> Result<Self> {
        let start = Instant::now();
        let posterior = config.located(infer(config.model.clone(), config.inference.clone(), checked))?;
        Ok(Self {
            config,
            posterior,
            reading,
            seconds: start.elapsed().as_secs_f64(),
            checks: OnceLock::new(),
        })
    }

    /// What was asked for.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Its predictions, as the config asks for them.
    pub fn predictor(&self) -> Predictor<'_> {
        Predictor { config: &self.config, ensemble: self.ensemble() }
    }

    /// They are made once.
    pub(crate) fn checks(&self, progress: &dyn Progress) -> Result<&Checks> {
        if let Some(checks) = self.checks.get() {
            return Ok(checks);
        }
        let residuals = self.config.located(self.ensemble().residuals(progress))?;
        let mut cautions = self.residual_cautions(&residuals, progress);
        if !self.config.predict.is_brief {
            cautions.extend(self.better_scale(&residuals));
        }
        Ok(self.checks.get_or_init(|| Checks { residuals: Arc::new(residuals), cautions }))
    }
}
