//! The jumps of a posterior, each pooled over the models that have it.

use gp_posterior::{Component, Jump, Part, Prediction, mix};
use kernels::Points;

use super::Ensemble;
use super::departures::{FAINT, FoundJump, weight};
use super::functionals::Interval;
use crate::conditioned::Thinned;

/// Jumps of different models are one and the same if they go the same way, within this many rows.
const SAME_JUMP: usize = 16;

/// One model's jump, with its size at each of the model's settings.
struct Sighting {
    jump: Jump,
    sizes: Vec<(f64, Prediction)>,
}

impl Sighting {
    fn rises(&self) -> bool {
        self.sizes.iter().map(|(weight, size)| weight * size.mean[0]).sum::<f64>() > 0.0
    }

    fn weight(&self) -> f64 {
        self.sizes.iter().map(|(weight, _)| weight).sum()
    }
}

fn sightings(part: &Thinned) -> Option<Vec<Sighting>> {
    let jumps = &part.candidate.model.departures.jumps;
    let process = part.conditioned.process().filter(|_| !jumps.is_empty())?;
    let sizes = process.jump_sizes(part.settings.view());
    let scales = part.log_scales(part.settings.view());
    let sighting = |(index, &jump): (usize, &Jump)| {
        // Under a skew a step is one of the normal values, and stretches as they do across it.
        let sides = Points::from_fn(2, process.dataset().spans.len(), |side, _| [jump.from, jump.to][side]);
        let levels =
            if scales.is_empty() { Vec::new() } else { part.predict(0..scales.len(), &sides, Part::WHOLE) };
        let size = |row: usize| {
            let own = sizes[row].as_ref().ok()?;
            let stretch = match scales.get(row) {
                Some(&scale) => {
                    let mut means = levels[row].as_ref().ok()?.mean.clone();
                    part.lift(part.settings.row(row), scale, &sides, &mut means);
                    let [before, after] = [means[0], means[1]].map(|mean| scale.observed(mean));
                    if before == after {
                        scale.stretch(before)
                    } else {
                        (after - before) / (means[1] - means[0])
                    }
                }
                None => 1.0,
            };
            let size = Prediction {
                mean: vec![stretch * own.mean[index]],
                variance: vec![stretch * stretch * own.variance[index]],
            };
            Some((part.weights[row], size))
        };
        Sighting { jump, sizes: (0..sizes.len()).filter_map(size).collect() }
    };
    Some(jumps.iter().enumerate().map(sighting).collect())
}

impl Ensemble {
    /// Ascending.
    pub(super) fn jumps(&self) -> Vec<FoundJump> {
        let x = self.data().dataset.x.along(0);
        let row = |sighting: &Sighting| x.partition_point(|&x| x < sighting.jump.to);
        let mut parts: Vec<&Thinned> = self.active().collect();
        parts.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        // Each is one jump as several models see it, the likeliest first.
        let mut jumps: Vec<Vec<Sighting>> = Vec::new();
        for of_model in parts.into_iter().filter_map(sightings) {
            let mut open: Vec<usize> = (0..jumps.len()).collect();
            for own in of_model {
                let distance = |&k: &usize| row(&jumps[k][0]).abs_diff(row(&own));
                let is_same = |k: &usize| distance(k) <= SAME_JUMP && jumps[*k][0].rises() == own.rises();
                match open.iter().copied().filter(is_same).min_by_key(distance) {
                    Some(same) => {
                        open.retain(|&k| k != same);
                        jumps[same].push(own);
                    }
                    None => jumps.push(vec![own]),
                }
            }
        }
        jumps.iter_mut().for_each(|same| same.sort_by(|a, b| a.jump.to.total_cmp(&b.jump.to)));
        jumps.sort_by(|a, b| a[0].jump.to.total_cmp(&b[0].jump.to));
        jumps.iter().filter_map(|same| self.pooled(same)).collect()
    }

    /// One jump from its sightings, which ascend. Within each gap its place is uniform.
    fn pooled(&self, same: &[Sighting]) -> Option<FoundJump> {
        let total: f64 = same.iter().map(Sighting::weight).sum();
        let gaps: Vec<(f64, f64, f64)> = same
            .chunk_by(|a, b| a.jump.to == b.jump.to)
            .map(|run| {
                let share = run.iter().map(Sighting::weight).sum::<f64>() / total;
                (share, self.position(run[0].jump.from), self.position(run[0].jump.to))
            })
            .collect();
        let quantile = |mut probability: f64| {
            for &(share, from, to) in &gaps {
                if probability <= share {
                    return from + (to - from) * probability / share;
                }
                probability -= share;
            }
            gaps[gaps.len() - 1].2
        };
        let mean: f64 = gaps.iter().map(|(share, from, to)| share * 0.5 * (from + to)).sum();
        let square = |(share, from, to): &(f64, f64, f64)| {
            share * ((0.5 * (from + to) - mean).powi(2) + (to - from).powi(2) / 12.0)
        };
        let sizes = same.iter().flat_map(|sighting| &sighting.sizes);
        let sizes = sizes.map(|(weight, prediction)| Component {
            weight: *weight,
            prediction,
            extra_variance: 0.0,
            log_scale: None,
        });
        (total > FAINT).then(|| FoundJump {
            probability: total.min(1.0),
            place: Interval {
                mean,
                sd: gaps.iter().map(square).sum::<f64>().sqrt(),
                q025: quantile(0.025),
                median: quantile(0.5),
                q975: quantile(0.975),
            },
            size: mix(&sizes.collect::<Vec<_>>())[0],
        })
    }
}
