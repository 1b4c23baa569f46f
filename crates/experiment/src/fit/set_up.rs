//! Prepares models whose solver or likelihood is approximate.

use std::sync::Arc;

use gp_posterior::{Dataset, MAX_JOINT_ROWS};

use super::density::Prepared;
use super::{approximate, ladder, latent};
use crate::model::Candidate;
use crate::{Fit, Progress, Result};

impl Fit {
    /// Whether the function is sampled together with the hyperparameters.
    pub(super) fn is_joint(&self) -> bool {
        self.config.inference.method.name() == "nuts" && !self.config.likelihood.is_gaussian()
    }

    pub(super) fn check_method(&self) -> Result<()> {
        let (config, rows) = (&self.config, self.data.dataset.count());
        if self.is_joint() && rows > MAX_JOINT_ROWS {
            let problem = format!(
                "under this likelihood `nuts` takes up to {MAX_JOINT_ROWS} rows, and there are {rows}. Leave the key out"
            );
            Err(config.source.fault("inference.method", problem))
        } else if config.inference.joint_map && !config.likelihood.is_gaussian() {
            Err(config.source.fault("inference.joint_map", "it needs the gaussian likelihood, or `mgvi`"))
        } else {
            Ok(())
        }
    }

    /// Models whose solver or likelihood is approximate, and is fitted to their peaks.
    pub(super) fn set_up(
        &self,
        candidates: Vec<Candidate>,
        is_approximate: bool,
        pilots: &[Arc<Dataset>],
        progress: &dyn Progress,
    ) -> Result<Vec<Prepared>> {
        let (config, data) = (self.config.for_search(), &*self.data);
        let search = |candidate| {
            Prepared::new(candidate, &config, data, pilots).map(|mut model| {
                model.search(progress);
                model
            })
        };
        let mut models = match is_approximate {
            true => approximate::Tuner::new(&config, data, progress).prepare(candidates)?,
            false => candidates.into_iter().map(search).collect::<Result<_>>()?,
        };
        let observed = (!config.likelihood.is_gaussian()).then(|| data.observed());
        let mut sites = Vec::new();
        for (model, observed) in models.iter_mut().zip(observed.iter().cycle()) {
            sites.push(latent::improve_stand_ins(model, observed, progress)?);
        }
        if is_approximate {
            ladder::refine(&mut models, &config, progress);
        }
        let mut rival = f64::NEG_INFINITY;
        for ((model, sites), observed) in models.iter_mut().zip(sites).zip(observed.iter().cycle()) {
            latent::make_real(model, observed, sites, rival, progress)?;
            rival = rival.max(model.height());
        }
        models.into_iter().map(|model| model.for_method(&self.config, data)).collect()
    }
}
