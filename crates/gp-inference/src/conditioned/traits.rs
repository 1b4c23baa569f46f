//! What prediction and inference ask of a model. Each call takes a batch of settings, a row each.

use std::sync::Arc;

pub(crate) use gp_posterior::LeftOut;
use gp_posterior::{Evaluation, ExpectationPropagation, Failure, Part, Plan, Prediction, Process, Sample};
use kernels::Points;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

/// The result at one setting.
pub(crate) type Outcome<T> = Result<T, Failure>;

/// The arrays that a model stores beside its settings, with the number of bytes of each.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    /// The pseudo-observations' values and then their variances.
    Sites { bytes: usize, is_frozen: bool },
    /// A field's samples, those of its joint maximum if any, and its cavities. Format 1 lacks the last.
    Field {
        posterior: usize,
        joint_map: usize,
        #[serde(default)]
        rows: usize,
    },
}

impl State {
    pub fn length(self) -> usize {
        match self {
            Self::Sites { bytes, .. } => bytes,
            Self::Field { posterior, joint_map, rows } => {
                posterior.saturating_add(joint_map).saturating_add(rows)
            }
        }
    }
}

/// The function's posterior at given settings.
pub(crate) trait Conditioned: Send + Sync {
    fn predict(&self, settings: ArrayView2<f64>, targets: &Points, part: Part) -> Vec<Outcome<Prediction>>;

    /// As many joint draws as `each`, for each setting with its seed.
    fn sample(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Outcome<Sample>>;

    /// The coefficients of the mean's slopes.
    fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Outcome<Prediction>>;

    fn leave_one_out(&self, settings: ArrayView2<f64>) -> Vec<Outcome<LeftOut>>;

    /// Roughly the nanoseconds that one setting takes.
    fn cost(&self) -> f64;

    /// The Gaussian model that does its solving. A variational field has none.
    fn process(&self) -> Option<&Arc<Process>>;

    /// The Vecchia solver's plan, if that is in use.
    fn plan(&self) -> Option<&Arc<Plan>>;

    /// Appends what it needs to be restored, beyond its model and its plan.
    fn save(&self, out: &mut Vec<u8>) -> Option<State>;

    /// Whether the observations are Gaussian, and are solved as they are.
    fn is_exact(&self) -> bool {
        false
    }

    /// Whether it holds only samples of the whole function. It then has no terms, and no exact evidence.
    fn is_variational(&self) -> bool {
        false
    }

    /// The function at the joint maximum, whose setting this is.
    fn joint_map(&self, setting: ArrayView2<f64>, targets: &Points, part: Part) -> Option<Vec<f64>> {
        Some(self.predict(setting, targets, part).pop()?.ok()?.mean)
    }

    /// The cost of a prediction, at which a target costs about what a row does.
    fn prediction_cost(&self, targets: usize) -> f64 {
        let rows = self.process().map_or(1, |process| process.dataset().count());
        self.cost() * (1.0 + targets as f64 / rows as f64)
    }

    /// The most targets of a joint draw.
    fn draw_limit(&self) -> usize {
        self.process().map_or(usize::MAX, |process| process.draw_limit())
    }

    /// How many targets to predict at a time.
    fn targets_at_once(&self) -> usize {
        /// Interpolating a field takes a few numbers for each.
        const ON_A_FIELD: usize = 1 << 16;
        self.process().map_or(ON_A_FIELD, |process| process.targets_at_once())
    }
}

/// A model whose function is integrated out, so that each setting has a likelihood.
pub(crate) trait Marginal: Conditioned {
    fn likelihoods(&self, settings: ArrayView2<f64>) -> Vec<Outcome<Evaluation>>;

    /// The name of its solver.
    fn solver(&self) -> &'static str;

    /// Whether only a few hundred likelihoods can be afforded.
    fn is_prohibitive(&self) -> bool;

    /// Its pseudo-observations, if it has any.
    fn propagation(&self) -> Option<&ExpectationPropagation> {
        None
    }

    /// As [`Process::gradients`].
    fn gradients(&self, _settings: ArrayView2<f64>, _wanted: &[usize]) -> Option<Array2<f64>> {
        None
    }

    /// What turns minus half the misfit into the fit term, at each setting.
    fn log_perfect_fits(&self, settings: ArrayView2<f64>) -> Vec<f64> {
        vec![0.0; settings.nrows()]
    }

    /// Its cost as a budget must reckon it.
    fn worst_cost(&self) -> f64 {
        self.cost()
    }

    /// How many likelihoods of its usual cost the last `count` came to.
    fn take_effort(&self, count: usize) -> f64 {
        count as f64
    }

    /// How many likelihoods to ask for between two reports of progress. Exact solvers share work across a whole batch.
    fn settings_at_once(&self) -> usize {
        usize::MAX
    }
}
