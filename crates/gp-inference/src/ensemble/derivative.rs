//! The part of a posterior whose function has a derivative.

use indexmap::IndexSet;
use ndarray::Axis;
use series::figures;

use super::Ensemble;
use crate::conditioned::Thinned;
use crate::{Error, Result};

/// With less of the posterior than this, a derivative would not describe the data.
const LEAST_DIFFERENTIABLE: f64 = 0.05;

/// Where a derivative comes from.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Differentiability {
    /// The kernels that have one.
    pub kernels: Vec<String>,
    /// Their share of the posterior.
    pub weight: f64,
}

/// The settings of a kernel at which the function has a derivative, with their steps.
pub(super) struct Differentiable {
    pub part: Thinned,
    pub steps: Vec<f64>,
}

impl Ensemble {
    /// Which kernels give the derivative of the function that all groups share.
    pub fn differentiability(&self) -> Result<Differentiability> {
        let smooth = self.differentiable(&[])?;
        Ok(Differentiability {
            kernels: IndexSet::<_>::from_iter(smooth.iter().map(|kept| kept.part.candidate.name.clone()))
                .into_iter()
                .collect(),
            weight: if smooth.is_empty() {
                1.0
            } else {
                smooth.iter().flat_map(|kept| &kept.part.weights).sum()
            },
        })
    }

    /// Those of the posterior's settings that have a derivative, at points whose groups are `known`.
    pub(super) fn differentiable(&self, known: &[usize]) -> Result<Vec<Differentiable>> {
        self.data().check_one_input("predict.derivative")?;
        let keep = |part: &Thinned| {
            let step = |(row, setting): (usize, ndarray::ArrayView1<f64>)| {
                Some((row, part.candidate.derivative_step(setting.to_slice()?, known)?))
            };
            let (rows, steps): (Vec<usize>, Vec<f64>) =
                part.settings.rows().into_iter().enumerate().filter_map(step).unzip();
            let weights = rows.iter().map(|&row| part.weights[row]).collect();
            let part = part.with_settings(part.settings.select(Axis(0), &rows), weights);
            (!rows.is_empty()).then_some(Differentiable { part, steps })
        };
        let kept: Vec<Differentiable> = self.active().filter_map(keep).collect();
        let share: f64 = kept.iter().flat_map(|kept| &kept.part.weights).sum();
        if share < LEAST_DIFFERENTIABLE && !self.parts.is_empty() {
            let problem = format!(
                "the curve is too rough to have one: kernels with a derivative hold {} of the posterior. \
                 To smooth it regardless, choose such a kernel, for instance matern32",
                figures::percent(share)
            );
            return Err(Error::at("predict.derivative", problem));
        }
        Ok(kept)
    }
}
