//! Carries a model from the Gaussian stand-ins of its data to their real likelihood.

use std::sync::Arc;

use gp_posterior::{LatentProcess, Sites};
use likelihoods::{Family, Observed};
use ndarray::Array2;

use super::density::Prepared;
use crate::engine::Engine;
use crate::{Error, Progress, Result};

/// Up to this many rows, a model can afford to look for its peaks afresh. From there on its sites may be frozen.
const FEW_ROWS: usize = 2000;
/// Sites are frozen if that changes no log likelihood by this much, two standard deviations from the peak.
const FROZEN_ERROR: f64 = 0.1;

fn at_top(model: &Prepared, observed: &Arc<Observed>, sites: Option<Sites>) -> Result<LatentProcess> {
    let found = model.engine.process().and_then(|like| {
        LatentProcess::new(
            &model.candidate().model,
            like,
            observed.clone(),
            &model.top_setting().to_vec(),
            sites,
        )
    });
    found.ok_or_else(|| {
        Error::Failed(format!(
            "the {} likelihood could not be approximated under {}",
            observed.family.name(),
            model.candidate().name
        ))
    })
}

/// Swaps the stand-ins for the sites at the peak, and follows the peak, a few times. That is as quick as a Gaussian
/// fit, but sites cannot speak for a likelihood's own hyperparameters.
pub(super) fn improve_stand_ins(
    model: &mut Prepared,
    observed: &Arc<Observed>,
    progress: &dyn Progress,
) -> Result<Option<Sites>> {
    let mut sites = None;
    for round in (0..4).take_while(|_| observed.family.keys().is_empty() && !progress.is_cancelled()) {
        let (latent, before) = (at_top(model, observed, sites)?, model.top());
        sites = Some(latent.anchor().clone());
        model.adopt(Engine::Gaussian(latent.anchored().clone()), f64::NEG_INFINITY, progress);
        if round == 0 && observed.y.len() <= FEW_ROWS && model.engine.plan().is_none() {
            model.search(progress);
        }
        if model.peaks.first().is_none_or(|peak| peak.squared_length((&peak.at - &before).view()) < 1.0) {
            break;
        }
    }
    Ok(sites)
}

/// Gives the model its real likelihood, and finds the peaks of that. `rival` is the best log density so far.
pub(super) fn make_real(
    model: &mut Prepared,
    observed: &Arc<Observed>,
    sites: Option<Sites>,
    rival: f64,
    progress: &dyn Progress,
) -> Result<()> {
    let mut latent = at_top(model, observed, sites)?;
    if observed.y.len() > FEW_ROWS && observed.family.keys().is_empty() {
        try_freezing(&mut latent, model);
    }
    let (is_frozen, latent) = (latent.is_frozen(), Arc::new(latent));
    if observed.family == Family::StudentT && observed.y.len() <= FEW_ROWS && !model.peaks.is_empty() {
        // Outliers may have led the Gaussian search to a short scale.
        model.engine = Engine::Latent(latent.clone());
        model.search_from(&[model.first_guess()], progress);
    } else {
        model.adopt(Engine::Latent(latent.clone()), rival, progress);
    }
    if !is_frozen && let Ok(nearer) = at_top(model, observed, Some(latent.anchor().clone())) {
        model.engine = Engine::Latent(Arc::new(nearer));
    }
    Ok(())
}

fn try_freezing(latent: &mut LatentProcess, model: &Prepared) {
    let (top, root) = (model.top(), model.peaks.first().map_or(Array2::zeros((0, 0)), |peak| peak.root(1.0)));
    let points = Array2::from_shape_fn((2 * root.ncols(), top.len()), |(row, axis)| {
        top[axis] + [2.0, -2.0][row % 2] * root[(axis, row / 2)]
    });
    let settings = model.coordinates.settings(points.view());
    let real = latent.likelihoods(settings.view());
    latent.freeze(true);
    let agrees = latent
        .likelihoods(settings.view())
        .iter()
        .zip(real)
        .all(|(a, b)| (a.log_likelihood - b.log_likelihood).abs() < FROZEN_ERROR);
    latent.freeze(agrees);
}
