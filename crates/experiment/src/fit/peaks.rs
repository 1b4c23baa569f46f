//! The posterior's modes, and the joint maximum that leaves the volume out.

use grid_inference::{LogDensity, Peak, Posterior, find_peaks, maximise};
use ndarray::{Array1, Axis};

use super::density::Objective;
use super::{Member, Place, fixed_grid};
use crate::Progress;

/// Modes with less probability are not listed.
const MINOR_MODE: f64 = 1e-3;

fn place(members: &[Member], member: usize, point: &Array1<f64>) -> Place {
    let settings = members[member].model.coordinates.settings(point.view().insert_axis(Axis(0)));
    Place { member, setting: settings.row(0).to_owned() }
}

pub(super) fn modes(members: &[Member], progress: &dyn Progress) -> Vec<(Place, f64)> {
    let mut modes = Vec::new();
    for (index, member) in members.iter().enumerate() {
        let Some(posterior) = &member.posterior else { continue };
        modes.extend(
            posterior
                .modes
                .iter()
                .map(|mode| (index, posterior, mode.top, member.probability * mode.probability)),
        );
    }
    modes.sort_by(|a, b| b.3.total_cmp(&a.3));
    let listed = modes.iter().enumerate().take_while(|(rank, mode)| *rank == 0 || mode.3 >= MINOR_MODE);
    let locate =
        |(rank, &(index, posterior, top, probability)): (usize, &(usize, &Posterior, usize, f64))| {
            let start = posterior.nodes.points.row(top).to_owned();
            let top = (rank == 0).then(|| summit(&members[index], posterior, &start, progress)).flatten();
            (place(members, index, &top.unwrap_or(start)), probability)
        };
    listed.map(locate).collect()
}

/// The peak over the logs of the values, which a node only comes near. `None` where the node will do.
fn summit(
    member: &Member,
    posterior: &Posterior,
    start: &Array1<f64>,
    progress: &dyn Progress,
) -> Option<Array1<f64>> {
    let density = member.model.density(Objective::Mode, progress);
    // Across so narrow a peak the change of coordinates is constant, and the top node was found by climbing.
    let widths = || {
        let own: Vec<usize> =
            (0..posterior.mode_of.len()).filter(|&node| posterior.mode_of[node] == 0).collect();
        posterior
            .nodes
            .select(&own)
            .moments()
            .1
            .into_diag()
            .mapv(|variance| if variance > 0.0 { variance.sqrt() } else { 1.0 })
    };
    let is_narrow = || widths().iter().all(|&width| width < 0.1);
    if start.is_empty() || density.is_costly() && is_narrow() {
        return None;
    }
    if let Some(peak) = member.model.peaks.first().filter(|_| density.is_dear()) {
        return Some(unstretched(member, peak));
    }
    let grid = fixed_grid(&member.model).0;
    if grid.is_empty() {
        return maximise(&|points| density.evaluate(points), start.clone(), &(widths() * 0.1));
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

/// One Newton step from a peak over the coordinates to that over the logs, which needs only the prior.
fn unstretched(member: &Member, peak: &Peak) -> Array1<f64> {
    let (coordinates, root) = (&member.model.coordinates, peak.root(1.0));
    let stretch = |point: Array1<f64>| {
        coordinates
            .prior(point.view(), coordinates.settings(point.view().insert_axis(Axis(0))).row(0))
            .log_stretch
    };
    let slopes: Array1<f64> = root
        .columns()
        .into_iter()
        .map(|step| 0.5 * (stretch(&peak.at + &step) - stretch(&peak.at - &step)))
        .collect();
    peak.summit() - root.dot(&slopes)
}

pub(super) fn joint_map(members: &[Member], progress: &dyn Progress) -> Option<Place> {
    let best = |(index, member): (usize, &Member)| {
        let (posterior, coordinates) = (member.posterior.as_ref()?, &member.model.coordinates);
        let density = member.model.density(Objective::JointMap, progress);
        let point = if coordinates.axes.len() == fixed_grid(&member.model).0.len() {
            let (points, scores) = (&posterior.nodes.points, &posterior.scores);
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
        Some((
            density.evaluate(point.view().insert_axis(Axis(0)))[0].log_density,
            place(members, index, &point),
        ))
    };
    members.iter().enumerate().filter_map(best).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place)
}
