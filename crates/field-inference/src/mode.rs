//! The most probable field at fixed globals.

use gp_posterior::Failure;

use crate::descent::MOST_HALVINGS;
use crate::determinant::Whitened;
use crate::metric::{Metric, State};
use crate::objective::Evaluation;
use crate::problem::Model;
use crate::torus::Modes;

/// The mode is found once a step gains less than this in the log density.
const MODE_ERROR: f64 = 0.02;
/// Fisher scoring takes a few steps, or a few dozen under heavy tails.
const MOST_STEPS: usize = 30;

/// The conditional mode of the white field.
pub(crate) struct Mode<'a> {
    pub model: &'a Model<'a>,
    pub state: State,
    pub amplitudes: Modes,
    pub at: Evaluation,
}

impl<'a> Mode<'a> {
    /// Climbs from `state` by Fisher scoring. The amplitudes are those of its globals.
    pub fn find(model: &'a Model<'a>, state: State, amplitudes: Modes) -> Result<Self, Failure> {
        let no_deviation = [vec![0.0; model.problem.observed.y.len()]];
        let at = model.evaluate(&state, &amplitudes, &no_deviation);
        let mut mode = Self { model, state, amplitudes, at };
        for _ in 0..MOST_STEPS {
            model.problem.check_goes_on()?;
            let force = model.forces(&mode.state, &mode.amplitudes, &[], &mode.at).white;
            let step = mode.metric().solve(force, Modes::zeros(mode.amplitudes.len()), MODE_ERROR);
            let attempt = |halvings: i32| {
                let white = &mode.state.white + &(&step * 0.5f64.powi(halvings));
                let state = State { globals: mode.state.globals.clone(), white };
                let at = model.evaluate(&state, &mode.amplitudes, &no_deviation);
                (at.value < mode.at.value).then_some((state, at))
            };
            let Some((state, at)) = (0..MOST_HALVINGS).find_map(attempt) else { break };
            let gain = mode.at.value - at.value;
            mode = Self { state, at, ..mode };
            if gain < MODE_ERROR {
                break;
            }
        }
        Ok(mode)
    }

    pub fn metric(&self) -> Metric<'_> {
        Metric::new(self.model, &self.amplitudes, self.at.information.clone())
    }

    pub fn whitened(&self) -> Whitened<'_> {
        Whitened::new(self.model, &self.amplitudes, &self.at.information)
    }
}
