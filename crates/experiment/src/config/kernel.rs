//! The `[kernel]` table: a tree of sums and products, with alternatives at any node.

use kernels::{KernelType, Role};
use tables::Column;

use super::{Choice, Entry, Section};
use crate::{Registry, Result};

/// The kernels that are averaged over when a config names none.
pub(crate) const DEFAULT_TYPES: [&str; 4] = ["matern12", "matern32", "matern52", "squared-exponential"];
/// The types that stand for a fast kernel plus a slow one: the name, the fast kernel, and a line for `gpsmooth list`.
pub(crate) const SUMS: [(&str, &str, &str); 2] = [
    ("two-scale", "matern52", "a fast matern52 plus a slow one"),
    ("trend-and-season", "oscillator", "an oscillator plus a slow matern52"),
];
/// The table that holds the slow one's keys.
pub(crate) const SLOW: &str = "slow";
const SLOW_TYPE: &str = "matern52";
const MAX_DEPTH: usize = 8;

/// One of the alternatives in a `type`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub name: &'static str,
    pub kind: KernelType,
    /// The kernel that one of the [`SUMS`] adds.
    pub slow: Option<KernelType>,
}

/// What a config says of one hyperparameter key.
#[derive(Clone, Debug)]
pub(crate) enum Given {
    Every(Choice),
    /// A scale for each of the named inputs.
    ByInput(Vec<(String, Choice)>),
    /// A scale for each input, in order.
    InOrder(Vec<Choice>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct KernelConfig {
    /// The keys that lead to it, from `kernel`.
    pub path: Vec<String>,
    /// The alternatives for its own term. Empty if it is only the sum of `terms`.
    pub members: Vec<Member>,
    pub given: Vec<(String, Given)>,
    pub isotropic: bool,
    pub inputs: Option<Vec<Column>>,
    /// The column for each of whose values it has an independent copy.
    pub group: Option<Column>,
    pub slow: Option<Box<Self>>,
    /// Whether it is the slow half of one of the [`SUMS`].
    pub is_slow: bool,
    pub terms: Vec<Self>,
    pub times: Option<Box<Self>>,
}

pub(crate) fn members(registry: &Registry) -> Vec<Member> {
    let plain = registry.kernels.all().iter().map(|&kind| Member { name: kind.name, kind, slow: None });
    let sum = |(name, fast, about)| {
        let mut kind = registry.kernels.get(fast)?;
        kind.about = about;
        Some(Member { name, kind, slow: registry.kernels.get(SLOW_TYPE) })
    };
    plain.chain(SUMS.into_iter().filter_map(sum)).collect()
}

/// What results call the term at this key.
pub(crate) fn term_name(key: &str) -> &str {
    key.strip_prefix("kernel.").unwrap_or(key)
}

/// Whether a table, or one nested in it, names a kernel.
fn is_term(value: &toml::Value) -> bool {
    value.as_table().is_some_and(|table| {
        table.get("type").is_some_and(|name| !name.is_table())
            || table.iter().any(|(key, inner)| key != "times" && is_term(inner))
    })
}

impl KernelConfig {
    /// Reads `[kernel]`. Without a `type` or terms, its alternatives are those named in `fallback`.
    pub fn read(section: Section, registry: &Registry, fallback: &[&str]) -> Result<Self> {
        let known = members(registry);
        let fallback = fallback.iter().filter_map(|name| known.iter().find(|member| member.name == *name));
        Reader { known: &known, registry }.node(
            section,
            vec!["kernel".into()],
            fallback.copied().collect(),
            true,
        )
    }

    /// The distinct columns that it and the kernels inside it are grouped by.
    pub fn groups(&self) -> Vec<Column> {
        let inner =
            self.terms.iter().chain(self.times.as_deref()).chain(self.slow.as_deref()).flat_map(Self::groups);
        self.group.clone().into_iter().chain(inner).fold(Vec::new(), |mut distinct, column| {
            distinct.extend((!distinct.contains(&column)).then_some(column));
            distinct
        })
    }

    /// The names of the terms that every alternative and every group has, if it is a sum.
    pub fn term_names(&self) -> Vec<String> {
        fn collect(node: &KernelConfig, names: &mut Vec<String>) {
            if node.group.is_none() {
                names.extend((!node.members.is_empty()).then(|| term_name(&node.key()).into()));
                let slow =
                    node.slow.as_deref().filter(|_| node.members.iter().all(|member| member.slow.is_some()));
                node.terms.iter().chain(slow).for_each(|term| collect(term, names));
            }
        }
        let mut names = Vec::new();
        collect(self, &mut names);
        if names.len() > 1 { names } else { Vec::new() }
    }

    pub fn key(&self) -> String {
        self.path.join(".")
    }

    pub fn given(&self, name: &str) -> Option<&Given> {
        self.given.iter().find(|(key, _)| key == name).map(|(_, given)| given)
    }
}

struct Reader<'a> {
    known: &'a [Member],
    registry: &'a Registry,
}

impl Reader<'_> {
    fn node(
        &self,
        section: Section,
        path: Vec<String>,
        fallback: Vec<Member>,
        has_amplitude: bool,
    ) -> Result<KernelConfig> {
        if path.len() > MAX_DEPTH {
            return Err(section.fault(format!("kernels may be nested at most {MAX_DEPTH} deep")));
        }
        let below = |name: &str| [&path[..], &[name.to_string()]].concat();
        let (mut terms, mut allowed) = (Vec::new(), vec!["type", "times", "inputs", "isotropic", "group"]);
        for (name, entry) in
            section.entries().filter(|(name, entry)| *name != "times" && is_term(entry.value))
        {
            terms.push(self.node(entry.section()?, below(name), Vec::new(), true)?);
            allowed.push(name);
        }
        let fallback = if terms.is_empty() { fallback } else { Vec::new() };
        let members = section.read("type", |entry| self.members(entry))?.unwrap_or(fallback);
        if members.is_empty() && terms.is_empty() {
            return Err(section.fault("it needs the key `type`"));
        }
        let mut names: Vec<&str> = members
            .iter()
            .flat_map(|member| member.kind.parameters)
            .map(|parameter| parameter.name)
            .collect();
        names.extend((!members.is_empty() && has_amplitude).then_some("amplitude"));
        names.sort_unstable();
        names.dedup();
        if let Some(entry) = section.get("amplitude").filter(|_| !names.contains(&"amplitude")) {
            let owner = if has_amplitude { "each term of a sum" } else { "the kernel that it multiplies" };
            return Err(entry.fault(format!("the amplitude belongs to {owner}")));
        }
        if let Some(entry) =
            ["inputs", "isotropic"].iter().find_map(|key| section.get(key)).filter(|_| members.is_empty())
        {
            return Err(entry.fault("it belongs to each term of a sum"));
        }
        let slow = members.iter().find_map(|member| member.slow).map(|kind| {
            allowed.push(SLOW);
            let member = Member { name: kind.name, kind, slow: None };
            self.node(section.section(SLOW)?, below(SLOW), vec![member], true)
                .map(|node| Box::new(KernelConfig { is_slow: true, ..node }))
        });
        let section = section.allow(&[allowed, names.clone()].concat())?;
        let is_scale = |name: &str| {
            let mut parameters = members.iter().flat_map(|member| member.kind.parameters);
            parameters.any(|parameter| parameter.name == name && parameter.role == Role::Scale)
        };
        let given = section.entries().filter(|(name, _)| names.contains(name));
        let given = given.map(|(name, entry)| Ok((name.to_string(), self.given(&entry, is_scale(name))?)));
        let times =
            |entry: &Entry| self.node(entry.section()?, below("times"), Vec::new(), false).map(Box::new);
        Ok(KernelConfig {
            given: given.collect::<Result<_>>()?,
            isotropic: section.read("isotropic", Entry::boolean)?.unwrap_or(false),
            inputs: section.read("inputs", |entry| entry.each(Entry::column))?,
            group: section.read("group", Entry::column)?,
            times: section.read("times", times)?,
            slow: slow.transpose()?,
            is_slow: false,
            path,
            members,
            terms,
        })
    }

    fn members(&self, entry: &Entry) -> Result<Vec<Member>> {
        let members =
            entry.each(|name| name.choice(self.known.iter().map(|member| (member.name, *member))))?;
        match (1..members.len()).find(|&k| members[..k].iter().any(|other| other.name == members[k].name)) {
            Some(k) => Err(entry.fault(format!("`{}` is listed twice", members[k].name))),
            None => Ok(members),
        }
    }

    fn given(&self, entry: &Entry, is_scale: bool) -> Result<Given> {
        let read = |entry: &Entry| Choice::read(entry, &self.registry.priors, false);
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
