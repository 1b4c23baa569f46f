//! A whole run: the choice of torus, the descent, the evidence and the samples.

use gp_posterior::{Failure, Prediction};
use ndarray::{Array1, Array2, aview1, s};

use crate::descent::{Curvature, Descent, SETTLED};
use crate::determinant::Estimate;
use crate::evidence::Evidence;
use crate::posterior::FieldPosterior;
use crate::problem::{Model, Problem};
use crate::sampling::sample;
use crate::spectrum::{padding, ties_edges};

/// How many mirrored pairs to draw. A large field needs fewer, since it averages over its own regions.
struct Pairs {
    fewest: usize,
    most: usize,
    /// Between those, the pairs have this many modes in all.
    modes: usize,
}

impl Pairs {
    fn on(&self, model: &Model) -> usize {
        (self.modes / model.torus.count()).clamp(self.fewest, self.most).next_multiple_of(2)
    }
}

/// Enough to steer the hyperparameters.
const ITERATING_PAIRS: Pairs = Pairs { fewest: 4, most: 32, modes: 1_000_000 };
/// Enough to know each standard deviation to between 12% and 5%.
const FINAL_PAIRS: Pairs = Pairs { fewest: 32, most: 200, modes: 6_000_000 };
/// A model that has lost gets only enough to be well formed.
const LOSER_PAIRS: usize = 2;
/// This far under a rival's log evidence, a model has less than a millionth of the probability.
const LOST: f64 = 15.0;
/// The iterations after which a model is compared with its rival. They thin out, since each costs an evidence.
const CHECKPOINTS: [usize; 3] = [3, 9, 27];
/// The log evidence is taken to rise by at most this times the squared distance to its peak: twenty Newton steps' worth.
const MOST_GAIN: f64 = 10.0;
/// The torus is too small once a scale needs this many times the padding that it has.
const OUTGROWN: f64 = 1.5;

/// What [`infer`] found.
pub struct Inferred {
    /// The field.
    pub field: FieldPosterior,
    /// The function behind each observation.
    pub rows: Prediction,
    /// The mean of the hyperparameters' coordinates.
    pub point: Array1<f64>,
    /// Their covariance is this times its transpose.
    pub root: Array2<f64>,
    /// The log evidence with all its constants, if [`Problem::wants_evidence`].
    ///
    /// Its standard error leaves out the bias of Laplace's approximation. Rivals with the same seed share most of it.
    pub log_evidence: Option<Estimate>,
    /// Whether it fell so far below [`Problem::rival`] that the work was cut short. Give it no weight then: it may
    /// not have converged, and has too few samples for a band.
    pub has_lost: bool,
    /// How many times the mean was moved.
    pub iterations: usize,
    /// The length of its last step, in standard deviations.
    pub last_step: f64,
    /// Whether a scale is so long that no affordable padding keeps opposite edges apart.
    pub ties_edges: bool,
}

impl Inferred {
    /// Whether it passed its convergence test.
    pub fn has_converged(&self) -> bool {
        self.last_step < SETTLED
    }

    fn new(
        descent: &Descent,
        curvature: &Curvature,
        log_evidence: Option<Estimate>,
    ) -> Result<Self, Failure> {
        let Descent { model, state, .. } = descent;
        let problem = &model.problem;
        let has_lost = log_evidence.is_some_and(|own| own.value + LOST < problem.rival);
        let (field, rows) =
            sample(descent, curvature, if has_lost { LOSER_PAIRS } else { FINAL_PAIRS.on(model) });
        problem.check_goes_on()?;
        Ok(Self {
            field,
            rows,
            point: aview1(&state.globals[..model.free()]).to_owned(),
            root: curvature.root.slice(s![..model.free(), ..]).to_owned(),
            log_evidence,
            has_lost,
            iterations: descent.iterations,
            last_step: descent.last_step,
            ties_edges: ties_edges(problem.kernel, &model.theta(&state.globals), problem.field, &model.torus),
        })
    }
}

fn needed_padding(problem: &Problem, point: &[f64]) -> Vec<usize> {
    padding(problem.kernel, &problem.theta(point), problem.field)
}

/// Whether a scale has grown so much that it would tie opposite edges.
fn has_outgrown_torus(descent: &Descent) -> bool {
    let Model { problem, torus, .. } = descent.model;
    let needed = needed_padding(problem, &descent.state.globals[..descent.model.free()]);
    let room = (3 - needed.len()..3).map(|axis| torus.padded[axis] - torus.nodes[axis]);
    needed.iter().zip(room).any(|(&needed, room)| needed as f64 >= OUTGROWN * room as f64)
}

/// Runs the descent to its end, unless it surely cannot reach its rival. Then it returns the loser.
fn race(descent: &mut Descent) -> Result<Option<Inferred>, Failure> {
    let problem = descent.model.problem;
    if problem.wants_evidence && problem.rival.is_finite() {
        for checkpoint in CHECKPOINTS {
            descent.run_until(checkpoint)?;
            if descent.has_ended() || has_outgrown_torus(descent) {
                break;
            }
            let curvature = descent.curvature()?;
            let evidence = Evidence::of(descent, &curvature)?;
            let deficit = problem.rival - LOST - evidence.log.value;
            if deficit > MOST_GAIN * evidence.distance.powi(2) {
                return Inferred::new(descent, &curvature, Some(evidence.log)).map(Some);
            } else if deficit < 0.0 {
                break;
            }
        }
    }
    descent.run_until(usize::MAX)?;
    Ok(None)
}

/// The posterior of a field and its hyperparameters.
///
/// # Errors
///
/// [`Failure::Overflow`] if its numbers do, [`Failure::NotConverged`] if [`Problem::goes_on`] stopped it, and
/// [`Failure::Unsupported`] for a layout with parameters of the mean or several noises.
pub fn infer(problem: Problem) -> Result<Inferred, Failure> {
    problem.check_layout()?;
    let mut start = problem.start.to_vec();
    let mut earlier_iterations = 0;
    loop {
        let model = Model::new(problem, &needed_padding(&problem, &start));
        let mut descent = Descent::new(&model, &start);
        descent.begin(ITERATING_PAIRS.on(&model))?;
        let found = match race(&mut descent)? {
            Some(loser) => loser,
            // It starts again on a larger torus, but only once.
            None if earlier_iterations == 0 && has_outgrown_torus(&descent) => {
                start = descent.state.globals[..model.free()].to_vec();
                earlier_iterations = descent.iterations;
                continue;
            }
            None => {
                let curvature = descent.curvature()?;
                let evidence = problem.wants_evidence.then(|| Evidence::of(&descent, &curvature));
                Inferred::new(&descent, &curvature, evidence.transpose()?.map(|evidence| evidence.log))?
            }
        };
        return Ok(Inferred { iterations: earlier_iterations + found.iterations, ..found });
    }
}

/// The most probable white modes and hyperparameters together: those hyperparameters' coordinates, and the field.
///
/// # Errors
///
/// As for [`infer`].
pub fn joint_map(problem: Problem) -> Result<(Vec<f64>, FieldPosterior), Failure> {
    problem.check_layout()?;
    let model = Model::new(problem, &needed_padding(&problem, problem.start));
    let mut descent = Descent::new(&model, problem.start);
    descent.begin(0)?;
    descent.run_until(usize::MAX)?;
    let (point, coefficients) = descent.state.globals.split_at(model.free());
    let mean = [&descent.mean_field(), coefficients].concat();
    Ok((point.to_vec(), FieldPosterior::new(problem.field.clone(), mean, 0)))
}
