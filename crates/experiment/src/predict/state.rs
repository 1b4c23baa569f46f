//! The arrays that an engine stores beside its settings.

use std::sync::Arc;

use field_inference::FieldPosterior;
use gp_posterior::{LatentProcess, Process, Sites};
use serde::{Deserialize, Serialize};

use crate::engine::{Engine, Sampled};
use crate::model::Candidate;
use crate::{Data, Result};

/// What a kernel has in the file of the data, with the number of bytes of each part.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// The sites' values and then their variances.
    Sites { bytes: usize, is_frozen: bool },
    /// Two of [`FieldPosterior::write`]. The second may be empty.
    Field { posterior: usize, joint_map: usize },
}

impl State {
    pub fn write(engine: &Engine, out: &mut Vec<u8>) -> Option<Self> {
        let start = out.len();
        match engine {
            Engine::Gaussian(_) => None,
            Engine::Latent(latent) => {
                out.extend(
                    latent
                        .anchor()
                        .mean
                        .iter()
                        .chain(&latent.anchor().variance)
                        .flat_map(|value| value.to_le_bytes()),
                );
                Some(Self::Sites { bytes: out.len() - start, is_frozen: latent.is_frozen() })
            }
            Engine::Field(field) => {
                field.posterior.write(out);
                let posterior = out.len() - start;
                field.joint_map.iter().for_each(|map| map.write(out));
                Some(Self::Field { posterior, joint_map: out.len() - start - posterior })
            }
        }
    }

    pub fn length(self) -> usize {
        match self {
            Self::Sites { bytes, .. } => bytes,
            Self::Field { posterior, joint_map } => posterior.saturating_add(joint_map),
        }
    }

    /// The engine that was written. `None` if the bytes do not suit the model. `process` gives it on the stand-in data.
    pub fn read(
        self,
        bytes: &[u8],
        candidate: &Candidate,
        data: &Data,
        process: impl FnOnce() -> Result<Process>,
    ) -> Result<Option<Engine>> {
        let (model, rows) = (&candidate.model, data.dataset.count());
        match self {
            Self::Sites { .. } if bytes.len() != 16 * rows => Ok(None),
            Self::Sites { is_frozen, .. } => {
                let mut mean: Vec<f64> =
                    bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
                let sites = Sites { variance: mean.split_off(rows), mean };
                let mut latent = LatentProcess::restore(
                    model,
                    &process()?,
                    data.observed(),
                    candidate.parameters.len(),
                    sites,
                );
                latent.freeze(is_frozen);
                Ok(Some(Engine::Latent(Arc::new(latent))))
            }
            Self::Field { posterior, .. } => {
                let read = |bytes| FieldPosterior::read(model.field.clone()?, model.slopes.len(), bytes);
                let sampled = |(posterior, joint_map)| {
                    Some(Sampled {
                        posterior: read(posterior)?,
                        joint_map: read(joint_map),
                        slopes: model.slopes.clone(),
                        rows: None,
                    })
                };
                Ok(bytes
                    .split_at_checked(posterior)
                    .and_then(sampled)
                    .map(|sampled| Engine::Field(Arc::new(sampled))))
            }
        }
    }
}
