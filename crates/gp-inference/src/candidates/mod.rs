//! From a model and its data to the rival models, each with every hyperparameter fixed or given a prior.

mod candidate;
mod checks;
mod defaults;
mod expand;
mod line;
mod observation;
mod parts;
mod spacing;
mod texture;
mod variant;
mod variants;

pub(crate) use candidate::{Candidate, Hyperparameter, Kind};
pub(crate) use checks::{check_before_fitting, check_inside_field};
use defaults::Defaults;
use expand::Expansion;
use gp_posterior::{Field, FieldAxis};
pub(crate) use parts::Selection;
use spacing::Spacings;
pub(crate) use texture::sampled;
pub(crate) use variant::{Focus, Variant};
pub(crate) use variants::{ORDINARY_ROWS, PROFILES, Variants};

use crate::model::{Alternative, Kernel};
use crate::problem::Problem;
use crate::{Data, Error, Model, Result};

/// The most combinations of a kernel's alternatives. Each is a whole fit.
const MAX_CANDIDATES: usize = 64;

/// Each node of the tree that has alternatives, in the order in which it is expanded.
fn typed_nodes(node: &Kernel) -> Vec<&Kernel> {
    let own = (!node.alternatives.is_empty()).then_some(node);
    own.into_iter().chain(node.children().flat_map(typed_nodes)).collect()
}

/// How many combinations the alternatives in a kernel make.
pub(crate) fn candidate_count(kernel: &Kernel) -> usize {
    typed_nodes(kernel).iter().fold(1, |count, node| count.saturating_mul(node.alternatives.len()))
}

/// Every combination of the model's alternatives.
pub(crate) fn candidates(problem: &Problem) -> Result<Vec<Candidate>> {
    let Problem { model, data, inference } = problem;
    let nodes = typed_nodes(&model.kernel);
    let count = candidate_count(&model.kernel);
    if count > MAX_CANDIDATES {
        let problem =
            format!("its lists of types make {count} combinations, and the limit is {MAX_CANDIDATES}");
        return Err(Error::at("kernel", problem));
    }
    checks::check_repeats(model, data)?;
    let spacings = Spacings::of(&data.dataset, data.inputs.len());
    let defaults = Defaults::new(&model.families, &data.dataset, data.family.link());
    let field = field(model, data)?;
    // The trial of a sum is made for one plain curve. A fixed grid states the hyperparameters, and so the kernels.
    let has_trials = data.inputs.len() == 1
        && data.family.is_gaussian()
        && field.is_none()
        && inference.method.grid().is_none()
        && nodes.len() == 1
        && model.kernel.given.is_empty()
        && model.kernel.group.is_none();
    let mut candidates = Vec::new();
    for mut index in 0..count {
        let mut picks: Vec<Alternative> = Vec::new();
        for node in nodes.iter().rev() {
            picks.insert(0, node.alternatives[index % node.alternatives.len()]);
            index /= node.alternatives.len();
        }
        if has_trials || picks.iter().all(|pick| !pick.is_on_trial) {
            candidates.push(Expansion::new(problem, &spacings, &defaults, picks).candidate(field.clone())?);
        }
    }
    Ok(candidates)
}

fn field(model: &Model, data: &Data) -> Result<Option<Field>> {
    let Some(axes) = model.field.as_ref().map(|field| &field.axes) else { return Ok(None) };
    if axes.len() != data.inputs.len() {
        let problem =
            format!("it needs an axis for each of the {} inputs, and has {}", data.inputs.len(), axes.len());
        return Err(Error::at("field.grid", problem));
    }
    check_inside_field(model, data, &data.dataset.x, "the data")?;
    let axes = axes.iter().zip(&data.dataset.origin).map(|(axis, origin)| FieldAxis {
        from: axis.steps.from - origin,
        to: axis.steps.to - origin,
        points: axis.steps.points,
    });
    Ok(Some(Field(axes.collect())))
}
