//! How the data scatter around the function.

use likelihoods::{Domain, Family, Size};
use series::{Column, suggestion};

use super::choice::Choice;
use crate::{Error, Result};

/// A likelihood with its parameters, and the noise if it has error bars.
#[derive(Clone, Debug)]
pub struct Observation {
    /// The kind of likelihood.
    pub family: Family,
    /// Whether that was chosen, so that no rival takes its place.
    pub is_stated: bool,
    /// What is assumed of its parameters, by name.
    pub given: Vec<(String, Choice)>,
    /// The standard deviation that is added in quadrature to any error bars.
    pub noise: Option<Choice>,
    /// The column each of whose values has a noise of its own.
    pub noise_by: Option<Column>,
    /// The column of exposures or trials.
    pub size: Option<Column>,
}

impl From<Family> for Observation {
    fn from(family: Family) -> Self {
        Self { family, is_stated: true, given: Vec::new(), noise: None, noise_by: None, size: None }
    }
}

impl Default for Observation {
    fn default() -> Self {
        let family = Family::GAUSSIAN;
        Self { is_stated: false, ..family.into() }
    }
}

impl Observation {
    /// Whether its scatter has a free scale. That of counts follows from their mean.
    pub fn has_noise(&self) -> bool {
        self.family.size() == Size::ErrorBar
    }

    /// Whether error bars are all the scatter that there may be.
    pub fn is_noiseless(&self) -> bool {
        self.noise == Some(Choice::Fixed(0.0))
    }

    /// What is assumed of one of the family's parameters.
    pub fn given(&self, name: &str) -> Option<&Choice> {
        self.given.iter().find(|(key, _)| key == name).map(|(_, choice)| choice)
    }

    /// The name of a free parameter at whose zero the scatter vanishes or is least.
    pub(crate) fn free_spread(&self) -> Option<&'static str> {
        let own = self.family.parameters().iter().filter(|parameter| parameter.domain == Domain::NonNegative);
        let mut spreads = own
            .map(|parameter| (parameter.name, self.given(parameter.name)))
            .chain(self.has_noise().then_some(("noise", self.noise.as_ref())));
        spreads.find(|(_, choice)| !matches!(choice, Some(Choice::Fixed(_)))).map(|(name, _)| name)
    }

    pub(super) fn check(&self, log_y: bool) -> Result<()> {
        let parameters = self.family.parameters();
        let family = self.family.name();
        for (name, choice) in &self.given {
            let key = format!("likelihood.{name}");
            let Some(parameter) = parameters.iter().find(|parameter| parameter.name == name) else {
                let known: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
                return Err(Error::at(
                    key,
                    format!("the {family} likelihood lacks it. {}", suggestion(name, &known)),
                ));
            };
            choice.check(key, parameter.domain)?;
        }
        if let Some(noise) = &self.noise {
            noise.check("likelihood.noise".into(), Domain::NonNegative)?;
        }
        let unsuited = [
            ("likelihood.noise", self.noise.is_some() && !self.has_noise()),
            ("likelihood.noise_by", self.noise_by.is_some() && !self.has_noise()),
            ("data.log_y", log_y && !self.has_noise()),
            ("data.exposure", self.size.is_some() && self.has_noise()),
        ];
        match unsuited.into_iter().find(|(_, is_unsuited)| *is_unsuited) {
            Some((key, _)) => Err(Error::at(key, format!("the {family} likelihood does not take it"))),
            None => Ok(()),
        }
    }
}
