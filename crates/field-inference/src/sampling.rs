//! The samples that stand for the posterior, once its mean is found.

use gp_posterior::Prediction;
use rayon::prelude::*;

use crate::descent::{Curvature, Descent};
use crate::metric::State;
use crate::posterior::FieldPosterior;

/// The error left in a sample, in squared standard deviations for each mode that the data fix.
const SAMPLE_ERROR: f64 = 0.02;
/// Pairs are drawn this many at a time, which bounds the memory held in double precision.
const PAIRS_AT_ONCE: usize = 8;
/// These samples are numbered from here, so that they share no noise with those that moved the mean.
const FIRST_STREAM: usize = 1 << 32;

/// The field with this many mirrored pairs, and the function behind each observation.
pub(crate) fn sample(descent: &Descent, curvature: &Curvature, pairs: usize) -> (FieldPosterior, Prediction) {
    let Descent { model, state, amplitudes, at, .. } = descent;
    let metric = descent.metric();
    let mean = [&descent.mean_field(), &state.globals[model.free()..]].concat();
    let mut field = FieldPosterior::new(model.problem.field.clone(), mean, pairs);
    let mut rows = Prediction { mean: at.centre.clone(), variance: vec![0.0; at.centre.len()] };
    let draw = |pair: usize| {
        let seed = descent.seed(FIRST_STREAM + pair);
        let conditional = metric.draw(seed, SAMPLE_ERROR * metric.freedom()).1;
        let State { globals, white } =
            curvature.coupling.widen(conditional, &state.white, &curvature.growth, &curvature.root, seed);
        let nodes = model.torus.synthesise(amplitudes * &white, model.torus.nodes);
        ([&nodes, &globals[model.free()..]].concat(), model.behind_data(amplitudes, &white, &globals, true))
    };
    for first in (0..pairs).step_by(PAIRS_AT_ONCE) {
        let drawn: Vec<_> = (first..pairs.min(first + PAIRS_AT_ONCE)).into_par_iter().map(draw).collect();
        for (pair, (deviation, behind)) in (first..).zip(drawn) {
            field.set(pair, &deviation);
            rows.variance.iter_mut().zip(behind).for_each(|(sum, own)| *sum += own * own / pairs as f64);
        }
    }
    (field, rows)
}
