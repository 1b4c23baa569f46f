//! The `[likelihood]` table, and the keys of `[data]` that belong with it.

use likelihoods::{Family, Link};
use tables::Column;

use super::{Choice, Entry, Section};
use crate::Result;

#[derive(Clone, Debug)]
pub(crate) struct LikelihoodConfig {
    pub family: Family,
    /// The noise or the dispersion. It is fixed at zero for a family that has neither.
    pub noise: Option<Choice>,
    pub nu: Option<Choice>,
    /// The key and the column of the exposures or trials.
    pub size: Option<(&'static str, Column)>,
}

impl LikelihoodConfig {
    pub fn read(section: Section, data: &Section, priors: &priors::Registry) -> Result<Self> {
        let section = section.allow(&["type", "noise", "nu", "dispersion"])?;
        let family = section.read("type", |entry| entry.choice(Family::ALL))?.unwrap_or(Family::Gaussian);
        let (name, keys) = (family.name(), family.keys());
        if let Some((key, entry)) = section.entries().find(|(key, _)| *key != "type" && !keys.contains(key)) {
            let owners: Vec<&str> = Family::ALL
                .iter()
                .filter(|(_, other)| other.keys().contains(&key))
                .map(|(name, _)| *name)
                .collect();
            return Err(entry.fault(format!(
                "the {name} likelihood has no `{key}`, which belongs to {}",
                owners.join(" and ")
            )));
        }
        let is_logged = data.read("log_y", Entry::boolean)? == Some(true);
        let unsuited = [
            (
                "exposure",
                family.link() != Link::Log,
                "an exposure is for the poisson and negative-binomial likelihoods",
            ),
            ("trials", family.link() != Link::Logit, "trials are for the bernoulli likelihood"),
            (
                "err",
                family.is_discrete(),
                "counts and yes/no data bring their own scatter, and take no error bars",
            ),
            (
                "log_y",
                family.is_discrete() && is_logged,
                "counts and yes/no data are fitted as they are, through the likelihood's own link",
            ),
        ];
        if let Some((entry, why)) = unsuited
            .into_iter()
            .find_map(|(key, is_unsuited, why)| Some((data.get(key).filter(|_| is_unsuited)?, why)))
        {
            return Err(entry.fault(format!("{why}. The likelihood here is {name}")));
        }
        let size = match family.link() {
            Link::Logit => data.read("trials", Entry::column)?.map(|column| ("data.trials", column)),
            _ => data.read("exposure", Entry::column)?.map(|column| ("data.exposure", column)),
        };
        Ok(Self {
            noise: match keys.last() {
                Some(key) => section.read(key, |entry| Choice::read(entry, priors, true))?,
                None => Some(Choice::Fixed(0.0)),
            },
            nu: section.read("nu", |entry| Choice::read(entry, priors, false))?,
            family,
            size,
        })
    }

    pub fn is_gaussian(&self) -> bool {
        self.family == Family::Gaussian
    }

    /// Whether error bars are all the scatter that there may be.
    pub fn is_noiseless(&self) -> bool {
        !self.family.is_discrete() && self.noise == Some(Choice::Fixed(0.0))
    }
}
