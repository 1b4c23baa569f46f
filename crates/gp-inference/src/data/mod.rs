//! Observations that have been checked against a model, and are ready to fit.

mod checks;
mod noise_groups;
mod points;
mod pseudo_observations;
mod repeats;
mod rounding;
mod truth;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use checks::LARGEST;
use gp_posterior::Dataset;
use kernels::Points;
use likelihoods::{Family, Link, Observed, Size};
use ndarray::ArrayView2;
use noise_groups::NoiseGroups;
pub(crate) use points::Matched;
pub use points::{NewPoints, label_places};
pub(crate) use repeats::resolution;
pub use rounding::Rounding;
pub(crate) use rounding::rounding_error;
use series::{Columns, Series, suggestion};
pub(crate) use truth::TrueCurve;
pub use truth::Truth;

use crate::model::{Allowance, Rival, Role};
use crate::{Error, Model, Result};

/// The code of a group that the data do not have.
const NEW_GROUP: f64 = -1.0;

/// Makes the error about a row of one of [`Columns::all`].
pub type Locate<'a> = &'a dyn Fn(usize, usize, &str) -> Error;

/// Checked observations.
#[derive(Clone, Debug)]
pub struct Data {
    /// The inputs' names.
    pub inputs: Vec<String>,
    /// The rows that have every value, in their own order and units. The others are those of
    /// [`Model::other_columns`].
    pub given: Columns,
    /// The rows that are fitted, after any logs. Its inputs are followed by the others, but for any sizes. Unless
    /// the likelihood is Gaussian, its values are pseudo-observations.
    pub dataset: Arc<Dataset>,
    /// The rows of `given` that are predicted but not fitted, ascending.
    pub excluded: Vec<u32>,
    /// How many rows were left out for a missing value.
    pub skipped: usize,
    /// The rows of `given` that are not fitted because they copy another, each with that other.
    pub copies: Vec<(u32, u32)>,
    /// How the readings were rounded, if they show it.
    pub rounding: Option<Rounding>,
    /// How many fitted rows lack an error bar that others have. It is NaN in `given`, and zero in the dataset.
    pub missing_errors: usize,
    /// Whether the fit works in the logs of the inputs.
    pub log_x: bool,
    /// Whether the fit works in the log of y.
    pub log_y: bool,
    /// How the values scatter.
    pub family: Family,
    /// The error bar, exposure or number of trials of a new observation: the data's median.
    pub usual_size: f64,
    /// The function that simulated data came from.
    pub truth: Option<Truth>,
    /// What each of the others is for.
    pub roles: Vec<Role>,
    /// What a new point has for each of the others, from the dataset's origin: a new group, or a covariate's mean.
    pub(crate) usual: Vec<f64>,
    pub(crate) noise_groups: Option<NoiseGroups>,
}

impl Data {
    /// Checks columns, among whose others the model finds its own by name.
    pub fn new(mut columns: Columns, model: &Model) -> Result<Self> {
        let others = std::mem::take(&mut columns.others);
        for (role, column) in model.other_columns() {
            let name = column.name();
            let Some(found) = others.iter().find(|other| other.name == name) else {
                let known: Vec<&str> = others.iter().map(|other| &*other.name).collect();
                let problem = format!("there is no column `{name}`. {}", suggestion(&name, &known));
                return Err(Error::at(role.key(), problem));
            };
            columns.others.push(found.clone());
        }
        Self::in_order(columns, model)
    }

    /// The same for columns whose others are [`Model::other_columns`], in that order.
    pub fn in_order(columns: Columns, model: &Model) -> Result<Self> {
        let names: Vec<String> = columns.all().map(|series| series.name.clone()).collect();
        let locate = |row, column: usize, problem: &str| {
            Error::Input(format!("`{}`, at index {row}: {problem}", names[column]))
        };
        Self::located(columns, model, "the data", &locate)
    }

    /// The same, with errors that call the data `name` and say where a bad value stands.
    pub fn located(mut given: Columns, model: &Model, name: &str, locate: Locate) -> Result<Self> {
        model.check()?;
        let roles: Vec<Role> = model.other_columns().into_iter().map(|(role, _)| role).collect();
        if roles.len() != given.others.len() {
            return Err(Error::Input(format!("the columns of {name} do not match the model")));
        }
        let keep = checks::complete_rows(&given, model, name, locate)?;
        let is_complete = !keep.contains(&false);
        for series in given.all_mut().filter(|_| !is_complete) {
            let mut kept = keep.iter();
            series.values.retain(|_| kept.next() == Some(&true));
        }
        let count = given.y.values.len();
        let view = &model.view;
        let is_excluded = |row: &u32| {
            view.exclude.iter().any(|(from, to)| (from..=to).contains(&&given.x[0].values[*row as usize]))
        };
        let excluded: Vec<u32> =
            (0..count as u32).filter(|_| !view.exclude.is_empty()).filter(is_excluded).collect();
        let fitted = count - excluded.len();
        checks::enough_rows(name, fitted, excluded.len(), keep.len() - count)?;
        let (dataset, noise_groups) = if excluded.is_empty() {
            fitted_rows(&given, model, &roles)?
        } else {
            let rows: Vec<u32> = (0..count as u32).filter(|row| !is_excluded(row)).collect();
            let (mut dataset, noise_groups) = fitted_rows(&given.select(&rows), model, &roles)?;
            dataset.order.iter_mut().for_each(|row| *row = rows[*row as usize]);
            (dataset, noise_groups)
        };
        checks::enough_spread(name, &given, &dataset)?;
        let (mut dataset, copies) = without_copies(dataset, model);
        let may_be_rounded = model.weighs_rows(Rival::Rounding) && given.err.is_none() && !view.log_y;
        let rounding = may_be_rounded.then(|| Rounding::of(&dataset, given.x.len())).flatten();
        let lacks_error =
            |row: &&u32| given.err.as_ref().is_some_and(|err| err.values[**row as usize].is_nan());
        let missing_errors = dataset.order.iter().filter(lacks_error).count();
        let family = model.likelihood.family;
        let sizes =
            if model.likelihood.has_noise() { dataset.err.as_deref() } else { checks::sizes(&given, model) };
        let mut usual_size = pseudo_observations::usual_size(family, sizes);
        if let Some(bars) = sizes.filter(|_| missing_errors > 0) {
            let bars: Vec<f64> = bars.iter().copied().filter(|&bar| bar > 0.0).collect();
            usual_size =
                pseudo_observations::usual_size(family, Some(&bars[..]).filter(|bars| !bars.is_empty()));
        }
        if let Some(rounding) = rounding.filter(|rounding| rounding.is_staircase) {
            dataset.err = Some(rounding.error_bars(&dataset));
            usual_size = rounding.error();
        }
        let usual = |(input, role): (usize, &Role)| match role.is_label() {
            true => NEW_GROUP,
            false => dataset.x.along(input).iter().sum::<f64>() / dataset.count() as f64,
        };
        Ok(Self {
            inputs: given.x.iter().map(|series| series.name.clone()).collect(),
            usual_size,
            rounding,
            missing_errors,
            usual: (given.x.len()..dataset.spans.len()).zip(&roles).map(usual).collect(),
            dataset: Arc::new(dataset),
            skipped: keep.len() - count,
            log_x: view.log_x,
            log_y: view.log_y,
            truth: None,
            family,
            given,
            excluded,
            copies,
            roles,
            noise_groups,
        })
    }

    /// Whether they are as this model would have prepared them.
    pub(crate) fn suits(&self, model: &Model) -> bool {
        (self.family, self.log_x, self.log_y) == (model.likelihood.family, model.view.log_x, model.view.log_y)
            && model.other_columns().iter().map(|(role, _)| role).eq(&self.roles)
    }

    /// The places among the others of those that have this role.
    pub(crate) fn having(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(move |&other| self.roles[other] == role)
    }

    /// The place among the noises of a row of `given`. `None` if no fitted row shares its group.
    pub(crate) fn noise_of(&self, row: usize) -> Option<usize> {
        match self.noise_groups.as_ref().zip(self.having(Role::NoiseGroup).next()) {
            Some((groups, other)) => groups.find(self.given.others[other].values[row]),
            None => Some(usize::from(self.missing_errors > 0 && self.observation(row).1 == 0.0)),
        }
    }

    /// The noises that a row may have, each with its odds: its own, or else each by its number of rows.
    pub(crate) fn possible_noises(&self, own: Option<usize>) -> Vec<(usize, usize)> {
        match (own, &self.noise_groups) {
            (None, Some(groups)) => groups.0.iter().map(|group| group.rows).enumerate().collect(),
            _ => vec![(own.unwrap_or(0), 1)],
        }
    }

    /// The variance of a Gaussian observation with this noise and error bar.
    pub(crate) fn noise_variance(&self, noise: f64, err: f64) -> f64 {
        noise.hypot(err).max(self.dataset.noise_floor()).powi(2)
    }

    /// Whether a row's size is an exposure or a number of trials, which multiplies its expected value.
    pub fn has_sizes(&self) -> bool {
        self.family.size() != Size::ErrorBar
    }

    /// The same with one more of the dataset's rows left out of the fit. The default priors keep their units.
    pub(crate) fn without(&self, row: usize) -> Self {
        let rest: Vec<usize> = (0..self.dataset.count()).filter(|&other| other != row).collect();
        Self {
            dataset: Arc::new(self.dataset.subset(&rest)),
            excluded: vec![self.dataset.order[row]],
            ..self.clone()
        }
    }

    /// The input that a covariate is a copy of. Its effect is then a trend, which follows that input.
    pub fn input_behind(&self, other: usize) -> Option<usize> {
        let own = &self.given.others[other];
        let is_same = |input: &Series| input.name == own.name && input.values == own.values;
        self.given.x.iter().position(is_same).filter(|_| self.roles[other] == Role::Covariate && !self.log_x)
    }

    /// An input's value as the fit sees it.
    pub(crate) fn working(&self, x: f64) -> f64 {
        if self.log_x { x.ln() } else { x }
    }

    /// An error about the question with this name, unless there is only one input.
    pub fn check_one_input(&self, question: &str) -> Result<()> {
        match self.inputs.len() {
            1 => Ok(()),
            inputs => Err(Error::at(question, format!("it takes one input, and the data have {inputs}"))),
        }
    }

    /// The range of the fitted rows along the first input.
    pub fn range(&self) -> (f64, f64) {
        let origin = self.dataset.origin[0];
        (self.restored(origin), self.restored(origin + self.dataset.spans[0]))
    }

    /// The user's value of an input, from the fit's.
    pub(crate) fn restored(&self, x: f64) -> f64 {
        if self.log_x { x.exp() } else { x }
    }

    /// What leads from the function to y, or to its rate or probability.
    pub fn link(&self) -> Link {
        if self.log_y { Link::Log } else { self.family.link() }
    }

    /// A value of the function in the units of y, or as a rate or a probability.
    pub fn response(&self, function: f64) -> f64 {
        self.link().response(function)
    }

    /// The same for an observation of some size.
    pub(crate) fn expected(&self, size: f64, function: f64) -> f64 {
        self.response(function) * if self.has_sizes() { size } else { 1.0 }
    }

    /// A row of `given` as the likelihood sees it: its value, and its error bar, exposure or trials.
    pub(crate) fn observation(&self, row: usize) -> (f64, f64) {
        let y = self.given.y.values[row];
        let has_column = matches!(self.roles.last(), Some(Role::Size(_)));
        let sizes = if has_column { self.given.others.last() } else { self.given.err.as_ref() };
        let size =
            sizes.map_or(pseudo_observations::unstated_size(self.family), |sizes| sizes.values[row].max(0.0));
        if self.log_y { (y.ln(), size / y) } else { (y, size) }
    }

    /// A row of `given` in the units of [`Data::response`].
    pub fn shown(&self, row: usize) -> f64 {
        self.given.y.values[row] / if self.has_sizes() { self.observation(row).1 } else { 1.0 }
    }

    /// The fitted rows, in the dataset's order.
    pub(crate) fn observed(&self) -> Arc<Observed> {
        let (y, sizes) = self.dataset.order.iter().map(|&row| self.observation(row as usize)).unzip();
        Arc::new(Observed { family: self.family, y, sizes })
    }

    /// What turns the log density of the fitted values into that of y, at one of the dataset's rows.
    pub(crate) fn log_jacobian(&self, row: usize) -> f64 {
        if self.log_y { -self.observation(self.dataset.order[row] as usize).0 } else { 0.0 }
    }

    /// An input's value as text.
    pub fn position_text(&self, input: usize, x: f64) -> String {
        self.given.x[input].date_format(&[x]).map_or_else(|| x.to_string(), |format| format.text(x))
    }

    /// Points in the user's units, a row each, as solvers take them.
    pub(crate) fn locate(&self, points: ArrayView2<f64>) -> Points {
        Points::from_fn(points.nrows(), self.dataset.spans.len(), |row, input| {
            match input.checked_sub(self.inputs.len()) {
                Some(other) => self.usual[other],
                None => self.working(points[(row, input)]) - self.dataset.origin[input],
            }
        })
    }

    /// Rows of `given`, with their own groups and covariates, as solvers take them.
    pub(crate) fn locate_rows(&self, rows: &[u32]) -> Points {
        let value = |row: usize, input: usize| match input.checked_sub(self.inputs.len()) {
            Some(other) => self.given.others[other].values[row],
            None => self.working(self.given.x[input].values[row]),
        };
        Points::from_fn(rows.len(), self.dataset.spans.len(), |k, input| {
            value(rows[k] as usize, input) - self.dataset.origin[input]
        })
    }
}

fn without_copies(dataset: Dataset, model: &Model) -> (Dataset, Vec<(u32, u32)>) {
    /// A fit needs this many rows.
    const FEWEST: usize = 2;
    let allowance =
        if model.weighs_rows(Rival::Repeats) { model.allowance(Rival::Repeats) } else { Allowance::Never };
    let copies = repeats::copies(&dataset, allowance);
    if copies.is_empty() || dataset.count() - copies.len() < FEWEST {
        return (dataset, Vec::new());
    }
    let rest: Vec<usize> = (0..dataset.count()).filter(|row| copies.binary_search(row).is_err()).collect();
    let original = |copy: usize| rest[rest.partition_point(|&row| row < copy) - 1];
    (
        dataset.subset(&rest),
        copies.iter().map(|&copy| (dataset.order[copy], dataset.order[original(copy)])).collect(),
    )
}

fn logged(series: &Series, is_logged: bool) -> Cow<'_, [f64]> {
    if is_logged {
        series.values.iter().map(|value| value.ln()).collect()
    } else {
        Cow::Borrowed(&series.values)
    }
}

fn fitted_rows(columns: &Columns, model: &Model, roles: &[Role]) -> Result<(Dataset, Option<NoiseGroups>)> {
    let mut inputs: Vec<_> = columns.x.iter().map(|input| logged(input, model.view.log_x)).collect();
    let mut noise_groups = None;
    for (other, role) in columns.others.iter().zip(roles) {
        match role {
            Role::Group | Role::Covariate => inputs.push(Cow::Borrowed(&other.values)),
            Role::NoiseGroup => {
                let groups = noise_groups.insert(NoiseGroups::of(other)?);
                inputs.push(
                    other
                        .values
                        .iter()
                        .filter_map(|&value| groups.find(value))
                        .map(|place| place as f64)
                        .collect(),
                );
            }
            Role::Size(_) => {}
        }
    }
    // A missing error bar is NaN, which `max` turns into zero.
    let bar = |(err, y): (&f64, &f64)| err.max(0.0) / if model.view.log_y { *y } else { 1.0 };
    let err: Option<Vec<f64>> =
        columns.err.as_ref().map(|err| err.values.iter().zip(&columns.y.values).map(bar).collect());
    let inputs: Vec<&[f64]> = inputs.iter().map(|input| &**input).collect();
    let y = logged(&columns.y, model.view.log_y);
    let sizes = err.as_deref().or(checks::sizes(columns, model));
    Ok((pseudo_observations::dataset(&inputs, model.likelihood.family, &y, sizes), noise_groups))
}
