//! Conditioning for a solver that only evaluates.
//!
//! With the targets' covariances K\* as further columns, the Gram matrix holds the means K\*ᵀS⁻¹C and the explained
//! covariance K\*ᵀS⁻¹K\*.

use linalg_core::Matrix;
use ndarray::s;
use rayon::prelude::*;

use super::batch::Batch;
use super::covariances::{Wanted, correlated_draws};
use super::forms::QuadraticForms;
use super::request::{Conditional, Request};
use crate::failure::Failure;
use crate::packed;

/// More targets in one evaluation would share its factorisation, but their Gram matrix grows as their square.
const TARGETS_AT_ONCE: usize = 64;

type Evaluate<'a> = &'a (dyn Fn(Batch) -> QuadraticForms + Sync);

pub(super) fn condition(
    evaluate: Evaluate,
    batch: Batch,
    request: Request,
) -> Vec<Result<Conditional, Failure>> {
    let terms = request.part.terms.map(|marked| batch.design.kernel.only(marked));
    let kernel = terms.as_ref().unwrap_or(batch.design.kernel);
    let one = |setting: usize| {
        let wanted = Wanted::new(kernel, batch.theta(setting), request, setting);
        condition_one(evaluate, batch.slice(setting..setting + 1), &wanted)
    };
    (0..batch.count()).into_par_iter().map(one).collect()
}

fn condition_one(evaluate: Evaluate, batch: Batch, wanted: &Wanted) -> Result<Conditional, Failure> {
    if batch.design.field.is_some() {
        return Err(Failure::Unsupported);
    }
    let own = batch.data.columns().len();
    let mut result = Conditional::zeros(own, wanted.targets.count(), 1);
    let mut covariance = Matrix::default();
    let mut scratch = Matrix::default();
    for run in wanted.runs(TARGETS_AT_ONCE) {
        let sides = wanted.sides(&run);
        wanted.cross(batch.data.x(), &sides, &mut covariance, &mut scratch);
        let crosses = (0..run.len()).map(|target| covariance.column(target).to_vec());
        let data = batch.data.with_columns(batch.data.columns().iter().cloned().chain(crosses).collect());
        let mut widened = batch;
        widened.data = &data;
        let gram = evaluate(widened).gram(0, own + run.len())?;
        result.means.slice_mut(s![.., run[0]..run[0] + run.len()]).assign(&gram.slice(s![..own, own..]));
        let explained = gram.slice(s![own.., own..]);
        wanted.prior(&sides, &mut covariance, &mut scratch);
        if let Some(draws) = wanted.draws {
            let explain =
                |prior: &mut Matrix| packed::entries(run.len()).for_each(|at| prior[at] -= explained[at]);
            result.spread = correlated_draws(&mut covariance, explain, draws)?;
        } else {
            for (k, &target) in run.iter().enumerate() {
                result.spread[target] = covariance[(k, 0)] - explained[(k, k)];
            }
        }
    }
    Ok(result)
}
