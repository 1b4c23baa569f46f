//! The optional state-space form of one formula.

use linalg_core::{Block, Vector, with_lanes};

use crate::markov_form::LaneSettings;
use crate::{Formula, MAX_PARAMETERS, MarkovForm, Real};

/// How a state changes over a gap: `new = transition · old + noise`.
#[derive(Clone, Copy, Debug)]
pub struct Step<R, const SIZE: usize> {
    /// The transition matrix.
    pub transition: [[R; SIZE]; SIZE],
    /// The covariance of the noise, at amplitude 1.
    pub noise: [[R; SIZE]; SIZE],
}

/// A kernel in one input whose function is the first of `SIZE` numbers that change as a Markov chain.
///
/// Reversing the input must only flip the signs of the odd-numbered states, as it does for derivatives.
/// Return [`MarkovForm::of`] from [`Formula::markov`] to offer it, and mark both methods `#[inline(always)]`.
pub trait Markov<const SIZE: usize>: Formula {
    /// The step across `gap`, which is zero or more.
    fn step<R: Real>(parameters: &[R], gap: R) -> Step<R, SIZE>;
    /// The covariance of the state at `x`, at amplitude 1. `x` is measured from the data's smallest.
    fn marginal<R: Real>(parameters: &[R], x: R) -> [[R; SIZE]; SIZE];
}

impl MarkovForm {
    /// Compiles the form for every instruction set.
    pub fn of<F: Markov<SIZE>, const SIZE: usize>() -> Self {
        Self {
            size: SIZE,
            steps: |settings, gaps, transitions, noises| {
                with_lanes!(zero => steps::<F, _, SIZE>(zero, settings, gaps, transitions, noises));
            },
            marginals: |settings, places, out| {
                with_lanes!(zero => marginals::<F, _, SIZE>(zero, settings, places, out));
            },
        }
    }
}

#[inline(always)]
fn load<V: Vector>(zero: V, settings: &LaneSettings) -> ([V; MAX_PARAMETERS], V) {
    let mut parameters = [zero; MAX_PARAMETERS];
    for k in 0..MAX_PARAMETERS {
        parameters[k] = zero.load(&settings.parameters[k]);
    }
    (parameters, zero.load(&settings.variance))
}

#[inline(always)]
fn store<V: Vector, const SIZE: usize>(
    matrix: [[V; SIZE]; SIZE],
    factor: V,
    index: usize,
    out: &mut [Block],
) {
    let out = &mut out[index * SIZE * SIZE..][..SIZE * SIZE];
    for i in 0..SIZE {
        for j in 0..SIZE {
            out[i * SIZE + j] = (matrix[i][j] * factor).block();
        }
    }
}

#[inline(always)]
fn steps<F: Markov<SIZE>, V: Vector, const SIZE: usize>(
    zero: V,
    settings: &LaneSettings,
    gaps: &[Block],
    transitions: &mut [Block],
    noises: &mut [Block],
) {
    let (parameters, variance) = load(zero, settings);
    for (index, gap) in gaps.iter().enumerate() {
        let step = F::step(&parameters, zero.load(gap));
        store(step.transition, zero.constant(1.0), index, transitions);
        store(step.noise, variance, index, noises);
    }
}

#[inline(always)]
fn marginals<F: Markov<SIZE>, V: Vector, const SIZE: usize>(
    zero: V,
    settings: &LaneSettings,
    places: &[Block],
    out: &mut [Block],
) {
    let (parameters, variance) = load(zero, settings);
    for (index, x) in places.iter().enumerate() {
        store(F::marginal(&parameters, zero.load(x)), variance, index, out);
    }
}
