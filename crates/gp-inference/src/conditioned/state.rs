//! A model from what it saved.

use std::sync::Arc;

use field_inference::FieldPosterior;
use gp_posterior::{Cavities, ExpectationPropagation, Plan, Prediction, Sites};

use super::field::SampledField;
use super::gaussian::Gaussian;
use super::propagated::Propagated;
use super::traits::{Conditioned, State};
use crate::candidates::Candidate;
use crate::problem::Problem;
use crate::{Result, SolverChoice};

/// So many columns of little-endian floats, if that is what the bytes hold.
fn columns<const N: usize>(bytes: &[u8], rows: usize) -> Option<[Vec<f64>; N]> {
    let column =
        |k: usize| bytes.as_chunks().0[k * rows..][..rows].iter().copied().map(f64::from_le_bytes).collect();
    (bytes.len() == N * rows * size_of::<f64>()).then(|| std::array::from_fn(column))
}

/// `None` if the state or its bytes do not suit the model.
pub(crate) fn restore(
    problem: &Problem,
    candidate: &Arc<Candidate>,
    solver: &SolverChoice,
    plan: Option<Arc<Plan>>,
    state: Option<State>,
    bytes: &[u8],
) -> Result<Option<Arc<dyn Conditioned>>> {
    let data = problem.data.clone();
    let candidate = candidate.clone();
    let count = data.dataset.count();
    let gaussian = || Gaussian::new(&candidate.model, &data.dataset, solver, plan.clone());
    match state {
        None if data.family.is_gaussian() => Ok(Some(Arc::new(gaussian()?))),
        None => Ok(None),
        Some(State::Sites { is_frozen, .. }) => {
            let Some([mean, variance]) = columns(bytes, count) else { return Ok(None) };
            let sites = Sites { mean, variance };
            let propagation =
                ExpectationPropagation::restore(&gaussian()?.process, data.observed(), sites, is_frozen);
            Ok(Some(Arc::new(Propagated { propagation, plan, candidate, data })))
        }
        Some(State::Field { posterior, joint_map, .. }) => {
            let model = &candidate.model;
            let read = |bytes| FieldPosterior::read(model.field.clone()?, model.slopes.len(), bytes);
            let field = || {
                let (posterior, rest) = bytes.split_at_checked(posterior)?;
                let (joint_map, rows) = rest.split_at_checked(joint_map)?;
                let cavities = |[fitted, mean, variance]: [Vec<f64>; 3]| Cavities {
                    fitted,
                    left_out: Prediction { mean, variance },
                };
                Some(Arc::new(SampledField {
                    posterior: read(posterior)?,
                    joint_map: read(joint_map),
                    rows: columns(rows, count).map(cavities),
                    candidate: candidate.clone(),
                    data: data.clone(),
                }) as Arc<dyn Conditioned>)
            };
            Ok(field())
        }
    }
}
