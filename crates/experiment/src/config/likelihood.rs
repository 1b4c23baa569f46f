//! The `[likelihood]` table, and the keys of `[data]` that belong with it.

use gp_inference::model::Observation;
use likelihoods::{Domain, Family, Size};

use super::choice;
use super::entry::{Entry, Section};
use crate::{Registry, Result};

/// The keys of a likelihood whose scatter has a free scale.
const NOISE_KEYS: [&str; 2] = ["noise", "noise_by"];

/// The keys that a family takes, beside `type`.
pub(crate) fn keys(family: Family) -> Vec<&'static str> {
    let noise = NOISE_KEYS.into_iter().filter(|_| Observation::from(family).has_noise());
    family.parameters().iter().map(|parameter| parameter.name).chain(noise).collect()
}

pub(super) fn read_family(entry: &Entry, registry: &Registry) -> Result<Family> {
    entry.choice(registry.likelihoods.iter().map(|&family| (family.name(), family)))
}

/// The names of the families that pass a test.
fn named(registry: &Registry, test: impl Fn(Family) -> bool) -> String {
    let families = registry.likelihoods.iter().filter(|family| test(**family));
    families.map(|family| family.name()).collect::<Vec<_>>().join(" and ")
}

pub(super) fn read(section: Section, data: &Section, registry: &Registry) -> Result<Observation> {
    let mut known = vec!["type"];
    for key in registry.likelihoods.iter().flat_map(|&family| keys(family)) {
        known.extend((!known.contains(&key)).then_some(key));
    }
    let family = section.read("type", |entry| read_family(entry, registry))?.unwrap_or(Family::GAUSSIAN);
    let section = section.allow(&known)?;
    let own = keys(family);
    if let Some((key, entry)) = section.entries().find(|(key, _)| *key != "type" && !own.contains(key)) {
        let owners = named(registry, |other| keys(other).contains(&key));
        return Err(entry
            .fault(format!("the {} likelihood has no `{key}`, which belongs to {owners}", family.name())));
    }
    check_data_keys(family, data, registry)?;
    let choice = |key: &str, domain| section.read(key, |entry| choice::read(entry, &registry.priors, domain));
    let mut given = Vec::new();
    for parameter in family.parameters() {
        given.extend(choice(parameter.name, parameter.domain)?.map(|choice| (parameter.name.into(), choice)));
    }
    Ok(Observation {
        family,
        is_stated: section.get("type").is_some(),
        given,
        noise: choice("noise", Domain::NonNegative)?,
        noise_by: section.read("noise_by", Entry::column)?,
        size: data.read(size_key(family), Entry::column)?,
    })
}

/// The key of `[data]` for the column of a discrete family's sizes.
pub(super) fn size_key(family: Family) -> &'static str {
    if family.size() == Size::Trials { "trials" } else { "exposure" }
}

fn check_data_keys(family: Family, data: &Section, registry: &Registry) -> Result<()> {
    let is_logged = data.read("log_y", Entry::boolean)? == Some(true);
    let taking = |size: Size| named(registry, |other| other.size() == size);
    let why = |key: &str| match key {
        "exposure" if family.size() != Size::Exposure => {
            Some(format!("an exposure is for the {} likelihoods", taking(Size::Exposure)))
        }
        "trials" if family.size() != Size::Trials => {
            Some(format!("trials are for the {} likelihood", taking(Size::Trials)))
        }
        "err" if family.is_discrete() => {
            Some("counts and yes/no data bring their own scatter, and take no error bars".into())
        }
        "log_y" if family.is_discrete() && is_logged => {
            Some("counts and yes/no data are fitted as they are, through the likelihood's own link".into())
        }
        _ => None,
    };
    match data.entries().find_map(|(key, entry)| Some((entry, why(key)?))) {
        Some((entry, why)) => Err(entry.fault(format!("{why}. The likelihood here is {}", family.name()))),
        None => Ok(()),
    }
}
