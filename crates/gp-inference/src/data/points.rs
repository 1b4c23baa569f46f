//! New points to predict at, and the same in the numbers that solvers take.

use std::collections::HashMap;
use std::ops::Range;

use kernels::Points;
use ndarray::{Array2, ArrayView2, s};
use series::Series;

use super::Data;
use crate::model::Role;
use crate::{Error, Result};

/// Points to predict at, in the units of the data.
#[derive(Clone, Debug, Default)]
pub struct NewPoints {
    /// A row for each point and a column for each input.
    pub x: Array2<f64>,
    /// Groups and covariates, under the names that they have in the data. Without its column a covariate is at its
    /// mean, and the function is what the groups share.
    pub others: Vec<Series>,
}

impl From<Array2<f64>> for NewPoints {
    fn from(x: Array2<f64>) -> Self {
        Self { x, ..Self::default() }
    }
}

impl From<ArrayView2<'_, f64>> for NewPoints {
    fn from(x: ArrayView2<f64>) -> Self {
        x.to_owned().into()
    }
}

impl NewPoints {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.x.nrows()
    }
}

/// [`NewPoints`] matched with the data's groups and covariates.
pub(crate) struct Matched<'a> {
    data: &'a Data,
    x: ArrayView2<'a, f64>,
    /// The values of each of the data's groups and covariates, if the points have them.
    others: Vec<Option<Vec<f64>>>,
}

impl<'a> Matched<'a> {
    pub fn new(points: &'a NewPoints, data: &'a Data) -> Result<Self> {
        let fitted = &data.given.others[..data.usual.len()];
        for own in &points.others {
            if !fitted.iter().any(|fitted| fitted.name == own.name) {
                return Err(Error::Input(format!("the fit has no group or covariate `{}`", own.name)));
            } else if own.values.len() != points.count()
                || !own.values.iter().all(|value| value.abs() <= super::checks::LARGEST)
            {
                return Err(Error::Input(format!(
                    "`{}` needs a number under 1e100 for each point",
                    own.name
                )));
            }
        }
        let values = |(other, fitted): (usize, &Series)| {
            let suits = |own: &&Series| {
                own.name == fitted.name && (data.roles[other].is_label() || own.labels.is_none())
            };
            points.others.iter().find(suits).map(|own| coded(own, fitted)).transpose()
        };
        Ok(Self {
            data,
            x: points.x.view(),
            others: fitted.iter().enumerate().map(values).collect::<Result<_>>()?,
        })
    }

    /// The columns of groups that the points have.
    pub fn known_groups(&self) -> Vec<usize> {
        self.data.having(Role::Group).filter(|&group| self.others[group].is_some()).collect()
    }

    /// The place of a point's noise among the model's. `None` where its group is unknown or new.
    pub fn noise_of(&self, point: usize) -> Option<usize> {
        match self.data.noise_groups.as_ref().zip(self.data.having(Role::NoiseGroup).next()) {
            Some((groups, other)) => groups.find(self.others[other].as_ref()?[point]),
            None => Some(0),
        }
    }

    /// Some of the points as solvers take them, with or without their own covariates.
    pub fn locate(&self, rows: Range<usize>, has_covariates: bool) -> Points {
        let data = self.data;
        let usual = self.data.locate(self.x.slice(s![rows.clone(), ..]));
        let own = |input: usize| {
            let other = input
                .checked_sub(data.inputs.len())
                .filter(|&other| has_covariates || data.roles[other].is_label());
            self.others[other?].as_ref()
        };
        Points::from_fn(rows.len(), data.dataset.spans.len(), |k, input| {
            own(input)
                .map_or(usual.along(input)[k], |values| values[rows.start + k] - data.dataset.origin[input])
        })
    }
}

/// A column of the points in the numbers that the data have for it. Each new group gets a number of its own.
fn coded(own: &Series, fitted: &Series) -> Result<Vec<f64>> {
    let Some(labels) = &own.labels else { return Ok(own.values.clone()) };
    let known = fitted.labels.as_ref().ok_or_else(|| {
        Error::Input(format!(
            "this run does not hold the names of the groups in `{}`. Fit it again, or leave that column out of the points",
            fitted.name
        ))
    })?;
    let code = |(index, found): (usize, Option<usize>)| found.unwrap_or(known.len() + index) as f64;
    let codes: Vec<f64> = label_places(labels, known).into_iter().enumerate().map(code).collect();
    Ok(own.values.iter().map(|&index| codes[index as usize]).collect())
}

/// The place of each label among those `known`. Files and programs write `True` and `true`, or `1.0` and `1`, for the same.
pub fn label_places(labels: &[String], known: &[String]) -> Vec<Option<usize>> {
    let meaning = |label: &str| match label.parse::<f64>() {
        // A fraction may have passed through single precision.
        Ok(number) if number.fract() != 0.0 => (number as f32).to_string(),
        Ok(_) => label.trim_end_matches(".0").into(),
        Err(_) if ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(label)) => {
            label.to_lowercase()
        }
        Err(_) => label.into(),
    };
    let exact: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let mut alike: HashMap<String, Option<usize>> = HashMap::new();
    for (place, label) in known.iter().enumerate() {
        alike.entry(meaning(label)).and_modify(|shared| *shared = None).or_insert(Some(place));
    }
    labels.iter().map(|label| exact.get(label).copied().or_else(|| *alike.get(&meaning(label))?)).collect()
}
