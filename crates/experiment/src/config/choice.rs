//! A hyperparameter as a config states it: a number or a prior.

use gp_inference::Level;
use gp_inference::model::Choice;
use likelihoods::Domain;
use priors::{Prior, Spec};
use toml::{Table, Value};

use super::entry::Entry;
use crate::Result;

pub(super) fn read(entry: &Entry, families: &priors::Registry, domain: Domain) -> Result<Choice> {
    let choice = if entry.value.is_table() {
        Prior::new(read_spec(entry, families, domain)?).map_err(|error| entry.fault(error))?.into()
    } else {
        Choice::Fixed(entry.length().map_err(|_| entry.expected("a number or a table with a `prior`"))?)
    };
    choice.mismatch(domain).map_or(Ok(choice), |wanted| Err(entry.expected(wanted)))
}

/// The value that [`read`] reads back.
pub(crate) fn to_toml(choice: &Choice) -> Value {
    let Spec { family, values, power, low, high, is_signed } = match choice {
        Choice::Fixed(value) => return Value::Float(*value),
        Choice::Free(prior) => prior.spec(),
    };
    let lowest = if *is_signed { f64::NEG_INFINITY } else { 0.0 };
    let extras = [("power", *power, 1.0), ("low", *low, lowest), ("high", *high, f64::INFINITY)];
    let extras =
        extras.into_iter().filter(|(_, value, usual)| value != usual).map(|(key, value, _)| (key, value));
    prior_table(family.name, family.keys.iter().copied().zip(values.iter().copied()).chain(extras))
}

fn prior_table<'a>(name: &str, values: impl IntoIterator<Item = (&'a str, f64)>) -> Value {
    let values = values.into_iter().map(|(key, value)| (key.to_string(), Value::Float(value)));
    Value::Table([("prior".to_string(), name.into())].into_iter().chain(values).collect::<Table>())
}

fn read_spec(entry: &Entry, families: &priors::Registry, domain: Domain) -> Result<Spec> {
    let section = entry.section()?;
    if section.get("prior").is_none() {
        let keys = families.all().iter().flat_map(|family| family.keys.iter().copied());
        section.clone().allow(&["prior", "power"].into_iter().chain(keys).collect::<Vec<_>>())?;
    }
    let family =
        section.require("prior")?.choice(families.all().iter().map(|family| (family.name, *family)))?;
    let mut known = [&["prior"], family.keys].concat();
    known.extend(["power", "low", "high"].iter().filter(|key| !family.keys.contains(key)));
    let section = section.allow(&known)?;
    let values = family.keys.iter().map(|key| section.require(key)?.length()).collect::<Result<Vec<_>>>()?;
    if let Some(entry) = section.get("mu").filter(|entry| family.name == "log-normal" && entry.value.is_str())
    {
        return Err(entry.expected("the natural log of a number of days"));
    }
    let mut spec =
        if domain == Domain::Signed { Spec::signed(family, &values) } else { Spec::new(family, &values) };
    for (key, slot) in [("power", &mut spec.power), ("low", &mut spec.low), ("high", &mut spec.high)] {
        *slot = section.read(key, Entry::length)?.unwrap_or(*slot);
    }
    Ok(spec)
}

/// The level is integrated out exactly, which takes a normal prior without cuts.
pub(crate) fn read_level(entry: &Entry) -> Result<Level> {
    if !entry.value.is_table() {
        return Ok(Level { mu: entry.number()?, sigma: 0.0 });
    }
    let section = entry.section()?;
    section.require("prior")?.choice([("normal", ())])?;
    let section = section.allow(&["prior", "mu", "sigma"])?;
    let sigma = section.require("sigma")?;
    if Choice::Fixed(sigma.number()?).mismatch(Domain::Positive).is_some() {
        return Err(sigma.expected("a number above zero"));
    }
    Ok(Level { mu: section.require("mu")?.number()?, sigma: sigma.number()? })
}

pub(crate) fn level_to_toml(Level { mu, sigma }: Level) -> Value {
    if sigma == 0.0 { mu.into() } else { prior_table("normal", [("mu", mu), ("sigma", sigma)]) }
}
