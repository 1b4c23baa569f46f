//! When a fit takes MGVI.

use gp_posterior::MAX_FIELD_NODES;

use crate::candidates::Candidate;
use crate::problem::Problem;
use crate::{Error, Method, Result, SolverChoice};

/// `auto` solves a field of up to this many nodes exactly, beyond which MGVI is quicker.
const MODEST: usize = 2048;
/// The same under a likelihood that is not Gaussian, for which each setting takes several solves.
const MODEST_IF_PROPAGATED: usize = 512;

/// The part of the model at fault, and why.
type Reason = (&'static str, String);

/// What only MGVI can do.
fn need(problem: &Problem, has_response: bool) -> Option<Reason> {
    match &problem.model.field {
        Some(field) if field.blur.is_some() => Some(("field.blur", "a blur is not solved exactly".into())),
        Some(field) if field.count() > MAX_FIELD_NODES => Some((
            "field.grid",
            format!("its {} nodes are over the {MAX_FIELD_NODES} that are solved exactly", field.count()),
        )),
        _ => {
            has_response.then(|| ("inference.method", "a response of your own is not solved exactly".into()))
        }
    }
}

/// Why MGVI cannot serve these models.
fn obstacle(problem: &Problem, candidates: &[Candidate]) -> Option<Reason> {
    let Some(field) = &problem.model.field else {
        return Some(("inference.method", "it needs a `[field]`".into()));
    };
    let varies = |candidate: &&Candidate| {
        !field_inference::is_stationary(&candidate.model.kernel, &candidate.draw_setting(|| 0.5))
    };
    if field.axes.len() > field_inference::MAX_INPUTS {
        Some(("field.grid", format!("it takes up to {} inputs", field_inference::MAX_INPUTS)))
    } else if let Some(candidate) = candidates.iter().find(varies) {
        Some(("kernel.type", format!("{} is not the same everywhere, so it has no spectrum", candidate.name)))
    } else if problem.model.likelihood.noise_by.is_some() {
        Some(("likelihood.noise_by", "it takes one noise for all rows".into()))
    } else if !matches!(problem.inference.solver, SolverChoice::Auto(_)) {
        Some(("inference.solver", "it has its own solver".into()))
    } else {
        None
    }
}

/// A sum is left to an exact solver while there is one, since only that gives its terms.
fn is_quicker(problem: &Problem, candidates: &[Candidate]) -> bool {
    let modest = if problem.data.family.is_gaussian() { MODEST } else { MODEST_IF_PROPAGATED };
    problem.model.field.as_ref().is_some_and(|field| field.count() > modest)
        && candidates.iter().all(|candidate| candidate.model.kernel.terms.len() == 1)
}

/// `has_response` says that the caller supplied one.
pub(super) fn is_called_for(problem: &Problem, candidates: &[Candidate], has_response: bool) -> Result<bool> {
    let method = &problem.inference.method;
    let is_stated = matches!(method, Method::Mgvi);
    match (need(problem, has_response), obstacle(problem, candidates)) {
        (_, Some((key, why))) if is_stated => {
            Err(Error::at(key, format!("`mgvi` cannot serve this model: {why}")))
        }
        (_, None) if is_stated => Ok(true),
        (Some((key, need)), _) if !method.is_automatic() => {
            Err(Error::at(key, format!("{need}. Set `inference.method` to `mgvi`")))
        }
        (Some((_, need)), Some((key, why))) => {
            Err(Error::at(key, format!("{need}, and `mgvi` cannot serve this model: {why}")))
        }
        (Some(_), None) => Ok(true),
        (None, obstacle) => {
            Ok(obstacle.is_none() && method.is_automatic() && is_quicker(problem, candidates))
        }
    }
}
