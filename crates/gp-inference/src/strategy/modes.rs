//! The posterior's modes, and the joint maximum that leaves the volume out.

use grid_inference::{Cost, LogDensity, Peak, Posterior, find_peaks, maximise};
use ndarray::{Array1, Axis};

use crate::Progress;
use crate::conditioned::Place;
use crate::search::{Coordinates, Objective, Prepared};

/// Modes with less probability are not listed.
pub(super) const MINOR_MODE: f64 = 1e-3;
/// Across a peak narrower than this, the Jacobian of the coordinates is as good as constant.
const NARROW: f64 = 0.1;
/// A climb takes its differences over this share of the peak's width.
const STEP: f64 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Weighed<'a> {
    pub model: &'a Prepared,
    pub posterior: &'a Posterior,
    pub probability: f64,
}

pub(super) fn place(coordinates: &Coordinates, point: &Array1<f64>) -> Place {
    Place { candidate: coordinates.candidate.clone(), setting: coordinates.setting(point.view()) }
}

/// The modes with their probabilities, most probable first.
pub(super) fn modes(members: &[Weighed], progress: &dyn Progress) -> Vec<(Place, f64)> {
    let mut modes = Vec::new();
    for member in members {
        modes.extend(
            member
                .posterior
                .modes
                .iter()
                .map(|mode| (member, mode.top, member.probability * mode.probability)),
        );
    }
    modes.sort_by(|a, b| b.2.total_cmp(&a.2));
    let listed = modes.into_iter().enumerate().take_while(|(rank, mode)| *rank == 0 || mode.2 >= MINOR_MODE);
    let locate = |(rank, (member, top, probability)): (usize, (&Weighed, usize, f64))| {
        let start = member.posterior.nodes.points.row(top).to_owned();
        let top = (rank == 0).then(|| summit(member, &start, progress)).flatten();
        (place(&member.model.coordinates, &top.unwrap_or(start)), probability)
    };
    listed.map(locate).collect()
}

/// The peak over the working values, which a node only comes near. `None` where the node will do.
fn summit(member: &Weighed, start: &Array1<f64>, progress: &dyn Progress) -> Option<Array1<f64>> {
    let Weighed { model, posterior, .. } = *member;
    let density = model.density(Objective::Mode, progress);
    let cost = density.profile().cost;
    let widths = || {
        let own: Vec<usize> =
            (0..posterior.mode_of.len()).filter(|&node| posterior.mode_of[node] == 0).collect();
        let (_, covariance) = posterior.nodes.select(&own).moments();
        covariance.into_diag().mapv(|variance| if variance > 0.0 { variance.sqrt() } else { 1.0 })
    };
    // The top node of a costly density was found by climbing.
    if start.is_empty() || cost >= Cost::Costly && widths().iter().all(|&width| width < NARROW) {
        return None;
    }
    if let Some(peak) = model.peaks.first().filter(|_| cost == Cost::Prohibitive) {
        return Some(without_jacobian(&model.coordinates, peak));
    }
    let grid = model.coordinates.fixed_grid().0;
    if grid.is_empty() {
        return maximise(&|points| density.evaluate(points), start.clone(), &(widths() * STEP));
    }
    // A grid's axes may be in any unit, so the climb is made in its steps, and stays on it.
    let steps: Array1<f64> = grid.iter().map(|axis| axis.step()).collect();
    let offset = maximise(
        &|offsets| density.evaluate((&offsets * &steps + start).view()),
        0.0 * start,
        &Array1::ones(start.len()),
    )?;
    let top = offset * &steps + start;
    top.iter().zip(&grid).all(|(at, axis)| (axis.from..=axis.to).contains(at)).then_some(top)
}

/// One Newton step from a peak over the coordinates to that over the working values, which needs only the prior.
fn without_jacobian(coordinates: &Coordinates, peak: &Peak) -> Array1<f64> {
    let root = peak.root(1.0);
    let log_jacobian = |point: Array1<f64>| {
        coordinates.prior(point.view(), coordinates.setting(point.view()).view()).log_jacobian
    };
    let slope = |step| 0.5 * (log_jacobian(&peak.at + &step) - log_jacobian(&peak.at - &step));
    let slopes: Array1<f64> = root.columns().into_iter().map(slope).collect();
    peak.summit() - root.dot(&slopes)
}

pub(super) fn joint_map(members: &[Weighed], progress: &dyn Progress) -> Option<Place> {
    let best = |&Weighed { model, posterior, .. }: &Weighed| {
        let coordinates = &model.coordinates;
        let density = model.density(Objective::JointMap, progress);
        let point = if coordinates.axes.len() == coordinates.fixed_grid().0.len() {
            let points = &posterior.nodes.points;
            let scores = &posterior.scores;
            let settings = coordinates.settings(points.view());
            let height =
                |k: usize| coordinates.prior(points.row(k), settings.row(k)).log_prior - 0.5 * scores[k].note;
            let heights =
                (0..scores.len()).filter(|&k| scores[k].log_density.is_finite()).map(|k| (k, height(k)));
            points.row(heights.max_by(|a, b| a.1.total_cmp(&b.1))?.0).to_owned()
        } else {
            let peaks = find_peaks(&density).into_iter();
            let highest = peaks.max_by(|a, b| a.score.log_density.total_cmp(&b.score.log_density))?;
            maximise(&|points| density.evaluate(points), highest.at.clone(), &highest.root(1.0).into_diag())?
        };
        let height = density.evaluate(point.view().insert_axis(Axis(0)))[0].log_density;
        Some((height, place(coordinates, &point)))
    };
    members.iter().filter_map(best).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place)
}
