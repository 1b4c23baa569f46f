//! Follows a peak to that of a similar density, keeping its principal axes.
//!
//! A round takes 2d + 1 evaluations in d coordinates, where one of Newton's takes d² + d + 1.

use ndarray::{Array1, Array2, Axis, concatenate};

use crate::peak::FLATTEST;
use crate::{Cost, LogDensity, Peak};

/// A round that promises less log density than this is the last.
const TOLERANCE: f64 = 0.1;
/// The same for a density of prohibitive cost, which is left within about a standard deviation of its peak.
const TOLERANCE_IF_PROHIBITIVE: f64 = 1.0;
/// Rounds converge quickly unless the axes have turned, and then more would not help.
const ROUNDS: usize = 6;
/// A density's features are about a unit wide, so no probe or step along an axis is longer than this.
const LONGEST: f64 = 0.5;

impl Peak {
    /// The peak of `density` near this one's last step. `None` if that could not be evaluated.
    pub fn followed_to(&self, density: &dyn LogDensity) -> Option<Self> {
        let dimension = self.at.len();
        let directions = self.curvature.vectors.t();
        let tolerance =
            if density.profile().cost == Cost::Prohibitive { TOLERANCE_IF_PROHIBITIVE } else { TOLERANCE };
        let mut best: Option<Self> = None;
        let mut at = &self.at + &self.last_step.mapv(|step| step.clamp(-LONGEST, LONGEST));
        for _ in 0..ROUNDS {
            let mut curvature = best.as_ref().unwrap_or(self).curvature.clone();
            let widths = curvature.values.mapv(|value| value.abs().sqrt().recip().min(LONGEST));
            let offsets = &directions * &widths.view().insert_axis(Axis(1));
            let points = concatenate![Axis(0), Array2::zeros((1, dimension)), offsets, -&offsets] + &at;
            let scores = density.evaluate(points.view());
            let height = scores[0].log_density;
            let has_fallen = best.as_ref().is_some_and(|best| height < best.score.log_density);
            if has_fallen || scores.iter().any(|score| !score.log_density.is_finite()) {
                let best = best.as_mut()?;
                best.last_step *= 0.5;
                at = &best.at + &best.last_step;
                continue;
            }
            let side = |first: usize| Array1::from_shape_fn(dimension, |k| scores[first + k].log_density);
            let up = side(1);
            let down = side(1 + dimension);
            let slopes = (&up - &down) * 0.5 / &widths;
            curvature.values =
                ((2.0 * height - up - down) / widths.pow2()).mapv(|value| value.abs().max(FLATTEST));
            let steps = (&slopes / &curvature.values).mapv(|step| step.clamp(-LONGEST, LONGEST));
            let last_step = steps.dot(&directions);
            let next = &at + &last_step;
            best =
                Some(Self { at: std::mem::replace(&mut at, next), score: scores[0], curvature, last_step });
            if 0.5 * steps.dot(&slopes) < tolerance {
                break;
            }
        }
        best
    }
}
