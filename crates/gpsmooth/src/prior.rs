//! The usual priors for a positive hyperparameter. [`priors::Spec`] has every family, with cuts and powers.

use priors::{Prior, Registry, Spec};

use crate::{Error, Result};

fn builtin(name: &str, values: &[f64]) -> Result<Prior> {
    let invalid = |problem: &dyn std::fmt::Display| Error::Input(format!("the {name} prior: {problem}"));
    let family = Registry::builtin().get(name).ok_or_else(|| invalid(&"there is none"))?;
    Prior::new(Spec::new(family, values)).map_err(|error| invalid(&error))
}

/// The natural log of the value is normal, with mean `mu` and standard deviation `sigma`.
pub fn log_normal(mu: f64, sigma: f64) -> Result<Prior> {
    builtin("log-normal", &[mu, sigma])
}

/// Each decade between these ends is equally likely.
pub fn log_uniform(low: f64, high: f64) -> Result<Prior> {
    builtin("log-uniform", &[low, high])
}

/// The size of a normal number with standard deviation `sigma`.
pub fn half_normal(sigma: f64) -> Result<Prior> {
    builtin("half-normal", &[sigma])
}
