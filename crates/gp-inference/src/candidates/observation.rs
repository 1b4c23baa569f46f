//! The hyperparameters of the likelihood and of the noise.

use gp_posterior::Noise;
use likelihoods::Domain;

use super::candidate::{Hyperparameter, Kind};
use super::defaults::Defaults;
use crate::model::{Choice, Observation, Role};
use crate::{Data, Result, Rounding};

/// The name of the group of rows that lack an error bar.
const NO_ERROR_BAR: &str = "no_error_bar";

/// A search starts with this share of the data's spread put down to scatter.
const SCATTER_SHARE: f64 = 0.5;

fn hyperparameter(
    name: &str,
    given: Option<&Choice>,
    default: impl FnOnce() -> Result<Choice>,
    kind: Kind,
    guess: Option<f64>,
) -> Result<Hyperparameter> {
    Ok(Hyperparameter {
        path: vec!["likelihood".into(), name.into()],
        group: None,
        choice: given.cloned().map_or_else(default, Ok)?,
        is_default: given.is_none(),
        kind,
        guess,
    })
}

/// The block of the likelihood's own parameters.
pub(super) fn of_likelihood(
    stated: &Observation,
    data: &Data,
    defaults: &Defaults,
) -> Result<Vec<Hyperparameter>> {
    let own = |parameter: &likelihoods::Parameter| {
        let is_spread = parameter.domain == Domain::NonNegative;
        let kind = if is_spread { Kind::Noise } else { Kind::Number };
        let guess = parameter.start.or(is_spread.then_some(SCATTER_SHARE * data.dataset.spread));
        hyperparameter(
            parameter.name,
            stated.given(parameter.name),
            || defaults.of_likelihood(parameter),
            kind,
            guess,
        )
    };
    stated.family.parameters().iter().map(own).collect()
}

/// How each row finds its noise, and the block of those.
pub(super) fn of_noise(
    stated: &Observation,
    data: &Data,
    defaults: &Defaults,
) -> Result<(Noise, Vec<Hyperparameter>)> {
    if !stated.has_noise() {
        return Ok((Noise::None, Vec::new()));
    }
    let guess = Some(SCATTER_SHARE * data.dataset.spread);
    let least = data.rounding.map_or(0.0, Rounding::error);
    let noise = hyperparameter("noise", stated.noise.as_ref(), || defaults.noise(least), Kind::Noise, guess)?;
    Ok(match data.noise_groups.as_ref().zip(data.having(Role::NoiseGroup).next()) {
        None if data.missing_errors > 0 => {
            let choice = defaults.noise(least)?;
            let own = Hyperparameter { group: Some(NO_ERROR_BAR.into()), choice, ..noise.clone() };
            (Noise::ByErrorBar, vec![noise, own])
        }
        None => (Noise::Even, vec![noise]),
        Some((groups, other)) => {
            let each = groups
                .0
                .iter()
                .map(|group| Hyperparameter { group: Some(group.label.clone()), ..noise.clone() });
            (Noise::ByGroup { input: data.inputs.len() + other }, each.collect())
        }
    })
}
