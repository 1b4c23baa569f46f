//! The ways to a posterior. One is chosen for each fit, once, in [`choose`].

mod exact;
mod integrate;
mod joint;
mod member;
mod mgvi;
mod modes;
mod propagation;
mod rivals;
mod screen;
mod vecchia;

use exact::Exact;
use field_inference::Response;
use joint::JointNuts;
pub(crate) use member::{Detail, Estimate, Inferred, Member, Strategy};
use mgvi::Mgvi;
use propagation::Propagation;
pub(crate) use rivals::{Scope, solver_of_variants, suits_model};
use vecchia::Vecchia;

use crate::candidates::Candidate;
use crate::problem::Problem;
use crate::search::check_grid;
use crate::{Error, Method, Result};

/// The strategy for these rival models. `response` is the caller's own, if there is one.
pub(crate) fn choose<'a>(
    problem: &Problem,
    candidates: &[Candidate],
    response: Option<&'a dyn Response>,
) -> Result<Box<dyn Strategy + 'a>> {
    Scope::of(problem)?;
    if let Some(mgvi) = Mgvi::if_called_for(problem, candidates, response)? {
        return Ok(Box::new(mgvi));
    }
    let inference = &problem.inference;
    check_grid(&inference.method, candidates)?;
    let vecchia = Vecchia::if_called_for(problem, candidates);
    if problem.data.family.is_gaussian() {
        return Ok(match vecchia {
            Some(vecchia) => Box::new(vecchia),
            None => Box::new(Exact),
        });
    }
    match &inference.method {
        _ if inference.joint_map => {
            Err(Error::at("inference.joint_map", "it needs the gaussian likelihood, or `mgvi`"))
        }
        Method::Integrator(sampler) if sampler.takes_latent() => {
            Ok(Box::new(JointNuts::new(sampler.clone(), problem)?))
        }
        _ => Ok(Box::new(Propagation { vecchia })),
    }
}
