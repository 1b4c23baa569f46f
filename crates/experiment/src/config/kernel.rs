//! The `[kernel]` table: a tree of sums and products, with alternatives at any node.

use gp_inference::model::{Alternative, Given, Kernel, SLOW};
use kernels::Role;
use likelihoods::Domain;

use super::choice;
use super::entry::{Entry, Section};
use crate::{Registry, Result};

/// Deeper than any model that can be read, and shallow enough for any stack.
const MAX_DEPTH: usize = 8;

/// Whether a table, or one nested in it, names a kernel.
fn is_term(value: &toml::Value) -> bool {
    value.as_table().is_some_and(|table| {
        table.get("type").is_some_and(|name| !name.is_table())
            || table.iter().any(|(key, inner)| key != "times" && is_term(inner))
    })
}

/// Reads `[kernel]`. The ready-made sums are only tried where it is empty, since they give its keys other meanings.
pub(super) fn read(section: Section, registry: &Registry) -> Result<Kernel> {
    if section.entries().next().is_none() {
        return Ok(Kernel::default_among(&registry.kernels));
    }
    let reader = Reader { known: &Alternative::all(&registry.kernels), registry };
    reader.node(section, 1, Alternative::usual(&registry.kernels), true)
}

struct Reader<'a> {
    known: &'a [Alternative],
    registry: &'a Registry,
}

impl Reader<'_> {
    /// Without a `type` or terms, its alternatives are `fallback`.
    fn node(
        &self,
        section: Section,
        depth: usize,
        fallback: Vec<Alternative>,
        has_amplitude: bool,
    ) -> Result<Kernel> {
        if depth > MAX_DEPTH {
            return Err(section.fault(format!("kernels may be nested at most {MAX_DEPTH} deep")));
        }
        let mut terms = Vec::new();
        let mut allowed = vec!["type", "times", "inputs", "isotropic", "group"];
        for (name, entry) in
            section.entries().filter(|(name, entry)| *name != "times" && is_term(entry.value))
        {
            terms.push((name.to_string(), self.node(entry.section()?, depth + 1, Vec::new(), true)?));
            allowed.push(name);
        }
        let fallback = if terms.is_empty() { fallback } else { Vec::new() };
        let types =
            |entry: &Entry| entry.each(|name| name.choice(self.known.iter().map(|own| (own.name, *own))));
        let own = Kernel::any_of(section.read("type", types)?.unwrap_or(fallback));
        if own.alternatives.is_empty() && terms.is_empty() {
            return Err(section.fault("it needs the key `type`"));
        }
        let names = own.keys(has_amplitude);
        if let Some(entry) = section.get("amplitude").filter(|_| !names.contains(&"amplitude")) {
            let owner = if has_amplitude { "each term of a sum" } else { "the kernel that it multiplies" };
            return Err(entry.fault(format!("the amplitude belongs to {owner}")));
        }
        if let Some(entry) = ["inputs", "isotropic"]
            .iter()
            .find_map(|key| section.get(key))
            .filter(|_| own.alternatives.is_empty())
        {
            return Err(entry.fault("it belongs to each term of a sum"));
        }
        let slow = own.slow.as_ref().map(|slow| {
            allowed.push(SLOW);
            self.node(section.section(SLOW)?, depth + 1, slow.alternatives.clone(), true).map(Box::new)
        });
        let section = section.allow(&[allowed, names.clone()].concat())?;
        let is_scale = |name: &str| {
            let mut parameters = own.alternatives.iter().flat_map(|alternative| alternative.kind.parameters);
            parameters.any(|parameter| parameter.name == name && parameter.role == Role::Scale)
        };
        let given = section.entries().filter(|(name, _)| names.contains(name));
        let given = given.map(|(name, entry)| Ok((name.to_string(), self.given(&entry, is_scale(name))?)));
        let times = |entry: &Entry| self.node(entry.section()?, depth + 1, Vec::new(), false).map(Box::new);
        Ok(Kernel {
            given: given.collect::<Result<_>>()?,
            isotropic: section.read("isotropic", Entry::boolean)?.unwrap_or(false),
            inputs: section.read("inputs", |entry| entry.each(Entry::column))?,
            group: section.read("group", Entry::column)?,
            times: section.read("times", times)?,
            slow: slow.transpose()?,
            terms,
            ..own
        })
    }

    fn given(&self, entry: &Entry, is_scale: bool) -> Result<Given> {
        let read = |entry: &Entry| choice::read(entry, &self.registry.priors, Domain::Positive);
        let is_prior = |table: &toml::Table| {
            let mut keys = self.registry.priors.all().iter().flat_map(|family| family.keys);
            table.contains_key("prior") || table.is_empty() || keys.any(|key| table.contains_key(*key))
        };
        match entry.value {
            toml::Value::Array(_) if is_scale => entry.each(read).map(Given::InOrder),
            toml::Value::Table(table) if is_scale && !is_prior(table) => {
                let section = entry.section()?;
                let scales = section.entries().map(|(input, entry)| Ok((input.to_string(), read(&entry)?)));
                scales.collect::<Result<_>>().map(Given::ByInput)
            }
            _ => read(entry).map(Given::Every),
        }
    }
}
