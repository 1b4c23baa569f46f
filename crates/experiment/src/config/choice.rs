//! A hyperparameter as a config states it: a number or a prior.

use gp_posterior::Level;
use priors::{Prior, Spec};
use toml::{Table, Value};

use super::Entry;
use crate::Result;

/// Values beyond this would overflow once squared and summed.
const LARGEST: f64 = 1e120;

#[derive(Clone, Debug)]
pub(crate) enum Choice {
    Fixed(f64),
    Free(Prior),
}

impl PartialEq for Choice {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Fixed(a), Self::Fixed(b)) => a == b,
            (Self::Free(a), Self::Free(b)) => a.spec() == b.spec(),
            _ => false,
        }
    }
}

impl Choice {
    pub fn read(entry: &Entry, families: &priors::Registry, may_be_zero: bool) -> Result<Self> {
        if entry.value.is_table() {
            return Prior::new(read_spec(entry, families)?)
                .map(Self::Free)
                .map_err(|error| entry.fault(error));
        }
        match entry.length().map_err(|_| entry.expected("a number or a table with a `prior`"))? {
            0.0 if may_be_zero => Ok(Self::Fixed(0.0)),
            value if value <= 0.0 => {
                Err(entry.expected(if may_be_zero { "zero or more" } else { "a number above zero" }))
            }
            value if !(LARGEST.recip()..LARGEST).contains(&value) => {
                Err(entry.expected("a number between 1e-120 and 1e120"))
            }
            value => Ok(Self::Fixed(value)),
        }
    }

    pub fn prior(&self) -> Option<&Prior> {
        match self {
            Self::Fixed(_) => None,
            Self::Free(prior) => Some(prior),
        }
    }

    /// The value that [`Choice::read`] reads back.
    pub fn to_toml(&self) -> Value {
        let Spec { family, values, power, low, high } = match self {
            Self::Fixed(value) => return Value::Float(*value),
            Self::Free(prior) => prior.spec(),
        };
        let extras = [("power", *power, 1.0), ("low", *low, 0.0), ("high", *high, f64::INFINITY)];
        let extras =
            extras.into_iter().filter(|(_, value, usual)| value != usual).map(|(key, value, _)| (key, value));
        prior_table(family.name, family.keys.iter().copied().zip(values.iter().copied()).chain(extras))
    }
}

fn prior_table<'a>(name: &str, values: impl IntoIterator<Item = (&'a str, f64)>) -> Value {
    let values = values.into_iter().map(|(key, value)| (key.to_string(), Value::Float(value)));
    Value::Table([("prior".to_string(), name.into())].into_iter().chain(values).collect::<Table>())
}

fn read_spec(entry: &Entry, families: &priors::Registry) -> Result<Spec> {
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
    let mut spec = Spec::new(family, &values);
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
    if !(LARGEST.recip()..LARGEST).contains(&sigma.number()?) {
        return Err(sigma.expected("a number above zero"));
    }
    Ok(Level { mu: section.require("mu")?.number()?, sigma: sigma.number()? })
}

pub(crate) fn level_to_toml(Level { mu, sigma }: Level) -> Value {
    if sigma == 0.0 { mu.into() } else { prior_table("normal", [("mu", mu), ("sigma", sigma)]) }
}
