//! New points in the numbers that solvers take.

use std::collections::HashMap;
use std::ops::Range;

use kernels::Points;
use ndarray::{ArrayView2, s};

use super::{Data, NewPoints, Series};
use crate::{Error, Result};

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
            let suits =
                |own: &&Series| own.name == fitted.name && (other < data.groups || own.labels.is_none());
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
        (0..self.data.groups).filter(|&group| self.others[group].is_some()).collect()
    }

    /// Some of the points as solvers take them, with or without their own covariates.
    pub fn locate(&self, rows: Range<usize>, has_covariates: bool) -> Points {
        let (data, usual) = (self.data, self.data.locate(self.x.slice(s![rows.clone(), ..])));
        let own = |input: usize| {
            let other =
                input.checked_sub(data.inputs.len()).filter(|&other| has_covariates || other < data.groups);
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
    let codes: Vec<f64> = places(labels, known).into_iter().enumerate().map(code).collect();
    Ok(own.values.iter().map(|&index| codes[index as usize]).collect())
}

/// The place of each label among those `known`. Files and programs write `True` and `true`, or `1.0` and `1`, for the same.
pub(super) fn places(labels: &[String], known: &[String]) -> Vec<Option<usize>> {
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
