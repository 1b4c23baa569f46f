//! A typed model as the tables that state it, so that a run's folder can hold it.

use gp_inference::model::{Given, Kernel, Observation, Rival, SLOW};
use gp_inference::{Inference, Method, Model};
use series::{Column, Series};
use toml::{Table, Value};

use super::{axis, choice, likelihood, rivals};

/// A table of the keys that have a value.
fn stated<'a>(keys: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Table {
    keys.into_iter().filter_map(|(key, value)| Some((key.to_string(), value?))).collect()
}

fn unless_empty(table: Table) -> Option<Value> {
    (!table.is_empty()).then(|| table.into())
}

fn list(values: impl IntoIterator<Item = Value>) -> Option<Value> {
    Some(Vec::from_iter(values)).filter(|values| !values.is_empty()).map(Value::Array)
}

fn if_set(is_set: bool) -> Option<Value> {
    is_set.then_some(true.into())
}

fn column(column: &Column) -> Value {
    match column {
        Column::Name(name) => name.as_str().into(),
        Column::Position(position) => (*position as i64).into(),
    }
}

/// A range along an input, as dates where it holds dates.
fn range(input: Option<&Series>, ends: [f64; 2]) -> Value {
    let format = input.and_then(|input| input.date_format(&ends));
    Value::Array(ends.map(|end| format.as_ref().map_or(end.into(), |format| format.text(end).into())).into())
}

pub(super) fn table(model: &Model, inference: &Inference, inputs: &[Series]) -> Table {
    let Model { mean, view, likelihood, .. } = model;
    let data = stated([
        ("log_x", if_set(view.log_x)),
        ("log_y", if_set(view.log_y)),
        ("exclude", list(view.exclude.iter().map(|&ends| range(inputs.first(), ends.into())))),
        (likelihood::size_key(likelihood.family), likelihood.size.as_ref().map(column)),
    ]);
    let mean = stated([
        ("level", mean.level.map(choice::level_to_toml)),
        ("covariates", list(mean.covariates.iter().map(column))),
        ("periods", list(mean.periods.iter().map(|&period| Value::from(period)))),
    ]);
    let field = model.field.as_ref().map(|field| {
        let axes = field.axes.iter().enumerate().map(|(input, &own)| {
            let mut keys = axis::to_toml(own);
            if let Some(ends) = keys.get_mut("range") {
                *ends = range(inputs.get(input), [own.steps.from, own.steps.to]);
            }
            keys
        });
        stated([("grid", list(axes)), ("blur", field.blur.clone().map(Value::from))]).into()
    });
    stated([
        ("data", unless_empty(data)),
        ("mean", unless_empty(mean)),
        ("kernel", unless_empty(kernel_table(&model.kernel))),
        ("likelihood", Some(likelihood_table(likelihood).into())),
        (
            "rivals",
            Some(
                stated(Rival::ALL.map(|own| (own.name(), Some(rivals::to_toml(model.allowance(own))))))
                    .into(),
            ),
        ),
        ("field", field),
        ("inference", Some(inference_table(inference).into())),
    ])
}

fn kernel_table(kernel: &Kernel) -> Table {
    // Which of those on trial belong to the model is only known after the fit.
    let is_settled = kernel.alternatives.iter().all(|alternative| !alternative.is_on_trial);
    let own = [
        ("type", list(kernel.alternatives.iter().filter(|_| is_settled).map(|own| own.name.into()))),
        ("inputs", list(kernel.inputs.iter().flatten().map(column))),
        ("isotropic", if_set(kernel.isotropic)),
        ("group", kernel.group.as_ref().map(column)),
    ];
    let given = kernel.given.iter().map(|(name, given)| {
        let value = match given {
            Given::Every(choice) => Some(choice::to_toml(choice)),
            Given::InOrder(choices) => list(choices.iter().map(choice::to_toml)),
            Given::ByInput(choices) => unless_empty(stated(
                choices.iter().map(|(input, choice)| (&**input, Some(choice::to_toml(choice)))),
            )),
        };
        (&**name, value)
    });
    let terms = kernel.terms.iter().map(|(name, term)| (&**name, Some(kernel_table(term).into())));
    // With a `type` it would be read as a term of its own.
    let slow =
        kernel.slow.as_deref().map(|slow| kernel_table(slow).into_iter().filter(|(key, _)| key != "type"));
    let times = kernel.times.as_deref().map(|times| kernel_table(times).into());
    let inner = [(SLOW, slow.and_then(|keys| unless_empty(keys.collect()))), ("times", times)];
    stated(own.into_iter().chain(given).chain(terms).chain(inner))
}

fn likelihood_table(likelihood: &Observation) -> Table {
    let own = [
        ("type", Some(likelihood.family.name().into())),
        ("noise", likelihood.noise.as_ref().map(choice::to_toml)),
        ("noise_by", likelihood.noise_by.as_ref().map(column)),
    ];
    stated(
        own.into_iter()
            .chain(likelihood.given.iter().map(|(name, own)| (&**name, Some(choice::to_toml(own))))),
    )
}

/// The keys that a run does not write out by itself.
fn inference_table(inference: &Inference) -> Table {
    let axes = if let Method::Grid(axes) = &inference.method { &axes[..] } else { &[] };
    stated([
        ("neighbours", inference.neighbours.map(|count| (count as i64).into())),
        ("budget", (inference.budget != Inference::default().budget).then(|| inference.budget.into())),
        ("grid", unless_empty(stated(axes.iter().map(|(name, own)| (&**name, Some(axis::to_toml(*own))))))),
    ])
}
