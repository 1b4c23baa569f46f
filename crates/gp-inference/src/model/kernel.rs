//! A tree of sums and products of kernels, with alternatives at any node.

use kernels::{Formula, KernelType};
use likelihoods::Domain;
use series::{Column, suggestion};

use super::choice::Choice;
use crate::{Error, Result};

/// The kernels that are averaged over when none is named.
const USUAL_TYPES: [&str; 4] = ["matern12", "matern32", "matern52", "squared-exponential"];
/// The types that stand for a fast kernel plus a slow one: the name, the fast kernel, and what it is.
const SUMS: [(&str, &str, &str); 2] = [
    ("two-scale", "matern52", "a fast matern52 plus a slow one"),
    ("trend-and-season", "oscillator", "an oscillator plus a slow matern52"),
];
const SLOW_TYPE: &str = "matern52";
/// The name of the slow half of such a sum.
pub const SLOW: &str = "slow";

/// One of the kernels that a node averages over.
#[derive(Clone, Copy, Debug)]
pub struct Alternative {
    /// Its name in results.
    pub name: &'static str,
    /// Its formula.
    pub kind: KernelType,
    /// The slow kernel that it adds, if it is a ready-made sum.
    pub slow: Option<KernelType>,
    /// Whether it only joins the average where a quick search shows that it would lead.
    pub is_on_trial: bool,
}

impl From<KernelType> for Alternative {
    fn from(kind: KernelType) -> Self {
        Self { name: kind.name, kind, slow: None, is_on_trial: false }
    }
}

impl Alternative {
    /// Each of these kernels, and the ready-made sums of them.
    pub fn all(kernels: &kernels::Registry) -> Vec<Self> {
        let sum = |(name, fast, about)| {
            let mut kind = kernels.get(fast)?;
            kind.about = about;
            Some(Self { name, slow: kernels.get(SLOW_TYPE), ..kind.into() })
        };
        kernels.all().iter().map(|&kind| kind.into()).chain(SUMS.into_iter().filter_map(sum)).collect()
    }

    /// The kernels from rough to smooth, for a model that names none.
    pub fn usual(kernels: &kernels::Registry) -> Vec<Self> {
        USUAL_TYPES.into_iter().filter_map(|name| kernels.get(name)).map(Self::from).collect()
    }
}

/// What is assumed of a hyperparameter that each input may have its own of.
#[derive(Clone, Debug)]
pub enum Given {
    /// The same for all.
    Every(Choice),
    /// A scale for each of the named inputs.
    ByInput(Vec<(String, Choice)>),
    /// A scale for each input, in order.
    InOrder(Vec<Choice>),
}

/// Its own kernel plus its terms, all multiplied by another.
///
/// ```
/// use gp_inference::model::Kernel;
/// use kernels::builtin::{Matern32, Matern52, Periodic};
///
/// let season = Kernel::of::<Periodic>().with("period", 1.0).times(Kernel::of::<Matern52>());
/// let kernel = Kernel::sum([("trend", Kernel::of::<Matern32>()), ("season", season)]);
/// assert_eq!(kernel.term_names(), ["trend", "season"]);
/// ```
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The alternatives for its own kernel, equally likely. Empty if it is only the sum of `terms`.
    pub alternatives: Vec<Alternative>,
    /// What is assumed of their hyperparameters, by name.
    pub given: Vec<(String, Given)>,
    /// Whether all inputs share one scale.
    pub isotropic: bool,
    /// The inputs that it acts on, if not all.
    pub inputs: Option<Vec<Column>>,
    /// The column for each of whose values it has an independent copy.
    pub group: Option<Column>,
    /// What is assumed of the slow half of a ready-made sum.
    pub slow: Option<Box<Self>>,
    /// The terms that are added, by name.
    pub terms: Vec<(String, Self)>,
    /// What it is multiplied by. That has no amplitude of its own.
    pub times: Option<Box<Self>>,
}

impl Default for Kernel {
    fn default() -> Self {
        Self::default_among(&kernels::Registry::builtin())
    }
}

/// What results call the term at this key.
pub(crate) fn term_name(key: &str) -> &str {
    key.strip_prefix("kernel.").unwrap_or(key)
}

impl Kernel {
    /// The usual alternatives, with the ready-made sums on trial.
    pub fn default_among(kernels: &kernels::Registry) -> Self {
        let sums = Alternative::all(kernels).into_iter().filter(|sum| sum.slow.is_some());
        let trials = sums.map(|sum| Alternative { is_on_trial: true, ..sum });
        Self::any_of(Alternative::usual(kernels).into_iter().chain(trials))
    }

    /// Whether anything sets it apart from the default.
    pub(crate) fn is_stated(&self) -> bool {
        self.alternatives.iter().all(|alternative| !alternative.is_on_trial)
            || !self.given.is_empty()
            || self.group.is_some()
            || self.children().next().is_some()
    }

    /// Whether it is one term with a scale for each input, or else one of the default sums.
    pub(crate) fn is_single(&self) -> bool {
        let has_scale = |own: &Alternative| {
            own.slow.is_some()
                || own.kind.parameters.iter().any(|parameter| parameter.role == kernels::Role::Scale)
        };
        self.alternatives.iter().all(has_scale)
            && self.children().next().is_none()
            && self.group.is_none()
            && self.inputs.is_none()
            && !self.isotropic
    }

    /// Whether it or any part of it has an amplitude that is not left to the default.
    pub(crate) fn states_amplitude(&self) -> bool {
        self.given("amplitude").is_some() || self.children().any(Self::states_amplitude)
    }

    /// The kernel of this formula.
    pub fn of<F: Formula>() -> Self {
        Self::any_of([KernelType::of::<F>().into()])
    }

    /// The average over these, each weighed by its evidence.
    pub fn any_of(alternatives: impl IntoIterator<Item = Alternative>) -> Self {
        let alternatives: Vec<Alternative> = alternatives.into_iter().collect();
        let slow = alternatives.iter().find_map(|alternative| alternative.slow);
        Self {
            slow: slow.map(|kind| Box::new(Self::any_of([kind.into()]))),
            alternatives,
            given: Vec::new(),
            isotropic: false,
            inputs: None,
            group: None,
            terms: Vec::new(),
            times: None,
        }
    }

    /// The sum of these terms.
    pub fn sum<'a>(terms: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self {
            terms: terms.into_iter().map(|(name, term)| (name.into(), term.stated())).collect(),
            ..Self::any_of([])
        }
    }

    /// The same without any sums on trial, in which what is stated of it would mean something else.
    fn stated(mut self) -> Self {
        self.alternatives.retain(|alternative| !alternative.is_on_trial);
        self.slow.take_if(|_| self.alternatives.iter().all(|alternative| alternative.slow.is_none()));
        self
    }

    /// Adds an alternative to its own kernel.
    #[must_use]
    pub fn or<F: Formula>(mut self) -> Self {
        self.alternatives.push(KernelType::of::<F>().into());
        self.stated()
    }

    /// Fixes a hyperparameter, or gives it a prior.
    #[must_use]
    pub fn with(mut self, name: &str, choice: impl Into<Choice>) -> Self {
        self.given.retain(|(other, _)| other != name);
        self.given.push((name.into(), Given::Every(choice.into())));
        self.stated()
    }

    /// Multiplies it by another.
    #[must_use]
    pub fn times(mut self, other: Self) -> Self {
        let product = match self.times.take() {
            Some(earlier) => earlier.times(other),
            None => other.stated(),
        };
        Self { times: Some(Box::new(product)), ..self.stated() }
    }

    /// Confines it to the inputs of these names.
    #[must_use]
    pub fn on<'a>(self, inputs: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            inputs: Some(inputs.into_iter().map(|name| Column::Name(name.into())).collect()),
            ..self.stated()
        }
    }

    /// Gives all inputs one scale.
    #[must_use]
    pub fn isotropic(self) -> Self {
        Self { isotropic: true, ..self.stated() }
    }

    /// Gives each value of a column an independent copy of it.
    #[must_use]
    pub fn by_group(self, column: &str) -> Self {
        Self { group: Some(Column::Name(column.into())), ..self.stated() }
    }

    /// The names of the hyperparameters of its own kernel, in alphabetical order.
    pub fn keys(&self, has_amplitude: bool) -> Vec<&'static str> {
        let own = self.alternatives.iter().flat_map(|alternative| alternative.kind.parameters);
        let mut names: Vec<&str> = own.map(|parameter| parameter.name).collect();
        names.extend((has_amplitude && !self.alternatives.is_empty()).then_some("amplitude"));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The names of the terms that every alternative and every group has, if it is a sum.
    pub fn term_names(&self) -> Vec<String> {
        fn collect(node: &Kernel, key: &str, names: &mut Vec<String>) {
            if node.group.is_some() {
                return;
            }
            names.extend((!node.alternatives.is_empty()).then(|| term_name(key).into()));
            for (name, term) in &node.terms {
                collect(term, &format!("{key}.{name}"), names);
            }
            if let Some(slow) =
                node.slow.as_deref().filter(|_| node.alternatives.iter().all(|own| own.slow.is_some()))
            {
                collect(slow, &format!("{key}.{SLOW}"), names);
            }
        }
        let mut names = Vec::new();
        collect(self, "kernel", &mut names);
        if names.len() > 1 { names } else { Vec::new() }
    }

    /// Its terms, and then what it is multiplied by.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Self> {
        self.terms.iter().map(|(_, term)| term).chain(self.times.as_deref())
    }

    /// The distinct columns that it and the kernels inside it are grouped by.
    pub(crate) fn groups(&self) -> Vec<Column> {
        let inner = self.children().chain(self.slow.as_deref()).flat_map(Self::groups);
        self.group.clone().into_iter().chain(inner).fold(Vec::new(), |mut distinct, column| {
            distinct.extend((!distinct.contains(&column)).then_some(column));
            distinct
        })
    }

    pub(crate) fn given(&self, name: &str) -> Option<&Given> {
        self.given.iter().find(|(key, _)| key == name).map(|(_, given)| given)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.check_node("kernel", true)
    }

    fn check_node(&self, key: &str, has_amplitude: bool) -> Result<()> {
        if self.alternatives.is_empty() && self.terms.is_empty() {
            return Err(Error::at(key, "it needs a type, or terms"));
        } else if self.alternatives.is_empty() && (self.isotropic || self.inputs.is_some()) {
            return Err(Error::at(key, "`inputs` and `isotropic` belong to each term of a sum"));
        } else if self.inputs.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::at(format!("{key}.inputs"), "the list is empty"));
        }
        let names: Vec<&str> = self.alternatives.iter().map(|alternative| alternative.name).collect();
        if let Some(name) = repeated(&names) {
            return Err(Error::at(format!("{key}.type"), format!("`{name}` is listed twice")));
        }
        let known = self.keys(has_amplitude);
        for (name, given) in &self.given {
            let key = format!("{key}.{name}");
            if !known.contains(&&**name) {
                return Err(Error::at(
                    key,
                    format!("there is no such hyperparameter. {}", suggestion(name, &known)),
                ));
            }
            let choices: Vec<&Choice> = match given {
                Given::Every(choice) => vec![choice],
                Given::ByInput(choices) => choices.iter().map(|(_, choice)| choice).collect(),
                Given::InOrder(choices) => choices.iter().collect(),
            };
            choices.into_iter().try_for_each(|choice| choice.check(key.clone(), Domain::Positive))?;
        }
        let terms = self.terms.iter().map(|(name, term)| (&**name, term, true));
        let inner: Vec<(&str, &Self, bool)> = terms
            .chain(self.slow.as_deref().map(|slow| (SLOW, slow, true)))
            .chain(self.times.as_deref().map(|times| ("times", times, false)))
            .collect();
        if let Some(name) = repeated(&inner.iter().map(|(name, ..)| *name).collect::<Vec<_>>()) {
            return Err(Error::at(key, format!("two of its parts are called `{name}`")));
        }
        inner.into_iter().try_for_each(|(name, node, has_amplitude)| {
            node.check_node(&format!("{key}.{name}"), has_amplitude)
        })
    }
}

fn repeated<'a>(names: &[&'a str]) -> Option<&'a str> {
    (1..names.len()).find(|&k| names[..k].contains(&names[k])).map(|k| names[k])
}
