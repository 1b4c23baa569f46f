//! From a config and its data to the rival models, each with every hyperparameter fixed or given a prior.

mod checks;
mod defaults;
mod expand;
pub(crate) mod parts;
pub(crate) mod spacing;

use gp_posterior::{Field, FieldAxis, Model};
use spacing::Spacings;

use crate::config::kernel::Member;
use crate::config::{Choice, KernelConfig};
use crate::{Config, Data, Result};
pub(crate) use checks::{check_before_fitting, check_inside_field};
use defaults::Defaults;
use expand::Expansion;

/// The most combinations of the alternatives in a kernel's `type` lists.
const MAX_CANDIDATES: usize = 64;

/// What a hyperparameter does to the likelihood. Those that change the most work come first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Kind {
    /// A period along this input.
    Period(usize),
    Length,
    Number,
    Noise,
    Amplitude,
}

#[derive(Clone, Debug)]
pub(crate) struct Hyperparameter {
    /// The keys that lead to it in a config.
    pub path: Vec<String>,
    pub kind: Kind,
    pub choice: Choice,
    /// Whether the config left it out.
    pub is_default: bool,
    /// A value that the data suggest, to start searching from.
    pub guess: Option<f64>,
}

impl Hyperparameter {
    pub fn name(&self) -> String {
        self.path.join(".")
    }
}

/// One of the rival models.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub name: String,
    pub model: Model,
    /// In the order of a setting: the kernel's, then any nu, then the noise.
    pub parameters: Vec<Hyperparameter>,
    /// Runs of interchangeable hyperparameters that are kept in descending order.
    pub ordered: Vec<Vec<usize>>,
    /// For each of the kernel's products, the columns of groups that have their own copy of it.
    groups: Vec<Vec<usize>>,
}

impl Candidate {
    /// The indices of the hyperparameters that have a prior.
    pub fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.parameters.len()).filter(|&k| self.parameters[k].choice.prior().is_some())
    }

    /// Whether a part of its kernel keeps its phase over any number of periods.
    pub fn repeats(&self) -> bool {
        self.model.kernel.factors().any(|factor| factor.kind.repeats)
    }

    /// Numbers that tell its priors and fixed values from those of another model.
    pub fn landmarks(&self) -> impl Iterator<Item = f64> {
        let of_choice = |parameter: &Hyperparameter| match &parameter.choice {
            Choice::Fixed(value) => [*value; 3],
            Choice::Free(prior) => prior.bulk().map(|coordinate| prior.value(coordinate)),
        };
        self.parameters.iter().flat_map(of_choice).chain([self.model.level.mu, self.model.level.sigma])
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name() == name)
    }

    /// A setting from the priors, given uniform random numbers.
    pub fn draw_setting(&self, mut uniform: impl FnMut() -> f64) -> Vec<f64> {
        let draw = |parameter: &Hyperparameter| match &parameter.choice {
            Choice::Fixed(value) => *value,
            Choice::Free(prior) => prior.quantile(uniform()),
        };
        let mut setting: Vec<f64> = self.parameters.iter().map(draw).collect();
        for run in &self.ordered {
            let mut values: Vec<f64> = run.iter().map(|&k| setting[k]).collect();
            values.sort_by(|a, b| b.total_cmp(a));
            run.iter().zip(values).for_each(|(&k, value)| setting[k] = value);
        }
        setting
    }
}

/// Each node of the tree that has a `type`, in the order in which it is expanded.
fn typed_nodes(node: &KernelConfig) -> Vec<&KernelConfig> {
    let own = (!node.members.is_empty()).then_some(node);
    own.into_iter().chain(node.terms.iter().chain(node.times.as_deref()).flat_map(typed_nodes)).collect()
}

/// How many combinations the alternatives in a kernel's lists make.
pub(crate) fn candidate_count(kernel: &KernelConfig) -> usize {
    typed_nodes(kernel).iter().fold(1, |count, node| count.saturating_mul(node.members.len()))
}

/// Every combination of the alternatives in the config.
pub(crate) fn candidates(config: &Config, data: &Data) -> Result<Vec<Candidate>> {
    let nodes = typed_nodes(&config.kernel);
    let count = candidate_count(&config.kernel);
    if count > MAX_CANDIDATES {
        let problem =
            format!("its lists of types make {count} combinations, and the limit is {MAX_CANDIDATES}");
        return Err(config.source.fault("kernel", problem));
    }
    checks::check_repeats(config, data)?;
    let (spacings, defaults) = (
        Spacings::of(&data.dataset, data.inputs.len()),
        Defaults::new(&config.families, &data.dataset, data.family.link()),
    );
    let field = field(config, data)?;
    let mut candidates = Vec::new();
    for mut index in 0..count {
        let mut picks: Vec<Member> = Vec::new();
        for node in nodes.iter().rev() {
            picks.insert(0, node.members[index % node.members.len()]);
            index /= node.members.len();
        }
        if config.is_default_kernel && picks[0].slow.is_some() && data.inputs.len() > 1 {
            continue;
        }
        candidates.push(Expansion::new(config, data, &spacings, &defaults, picks).candidate(field.clone())?);
    }
    Ok(candidates)
}

fn field(config: &Config, data: &Data) -> Result<Option<Field>> {
    let Some(axes) = config.field.as_ref().map(|field| &field.axes) else { return Ok(None) };
    if axes.len() != data.inputs.len() {
        let problem =
            format!("it needs an axis for each of the {} inputs, and has {}", data.inputs.len(), axes.len());
        return Err(config.source.fault("field.grid", problem));
    }
    check_inside_field(config, data, &data.dataset.x, "the data")?;
    let axes = axes.iter().zip(&data.dataset.origin).map(|(axis, origin)| FieldAxis {
        from: axis.steps.from - origin,
        to: axis.steps.to - origin,
        points: axis.steps.points,
    });
    Ok(Some(Field(axes.collect())))
}
