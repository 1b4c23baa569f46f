//! A Kalman filter over a run of observations, with a setting in each lane.

use std::ops::Range;

use kernels::{StateSpace, Transitions};
use linalg_core::{Block, LogProduct, Vector, with_lanes};

use super::update::{Belief, belief_length, scratch_length};
use crate::departures::LogScale;
use crate::observations::Observations;
use crate::solver::Batch;

/// Transitions are computed this many steps ahead, which keeps them in the first-level cache.
const STEPS_AHEAD: usize = 32;
/// A mean below this has no effect, and its square is still a normal number.
const FORGOTTEN: f64 = 1e-100;

pub(super) struct Filter<'a> {
    form: &'a StateSpace,
    data: &'a Observations,
    transitions: Transitions,
    /// The extra variance of each class of rows.
    extras: Vec<Block>,
    /// The map of y in each lane, if there is one.
    log_scale: Option<LogScale<Block>>,
    /// The mapped y of the steps ahead. It is empty without a map.
    mapped: Vec<Block>,
    /// The number of columns. Those in front of the observations' own are observed as zero.
    width: usize,
    scratch: Vec<Block>,
    /// The sum of the logs of the innovation variances so far.
    pub log_determinant: Block,
    /// What [`Filter::record`] returns, once it has been called.
    record: Option<Vec<Block>>,
}

impl<'a> Filter<'a> {
    pub fn new(form: &'a StateSpace, batch: Batch<'a>, width: usize) -> Self {
        let is_mapped = !batch.log_scales.is_empty();
        Self {
            form,
            data: batch.data,
            transitions: form.transitions(batch.thetas(), STEPS_AHEAD),
            extras: batch.extras_in_lanes(),
            log_scale: is_mapped.then(|| LogScale::of_lanes(batch.log_scales)),
            mapped: vec![Block::default(); if is_mapped { STEPS_AHEAD } else { 0 }],
            width,
            scratch: vec![Block::default(); scratch_length(form.size(), width)],
            log_determinant: Block::default(),
            record: None,
        }
    }

    /// From here on, places are distances before the origin.
    pub fn reverse(&mut self) {
        self.transitions.reverse();
    }

    /// Writes the prior covariance at the origin into a belief that is all zeros.
    pub fn start(&mut self, belief: &mut [Block]) {
        for (term, states) in self.form.terms().iter().enumerate() {
            for (i, row) in states.clone().zip(self.transitions.initial(term).chunks(states.len())) {
                belief[i * self.form.size()..][states.clone()].copy_from_slice(row);
            }
        }
    }

    /// Moves a belief from `from` through the observations in `rows`, and then on to `to` if given.
    pub fn run(&mut self, belief: &mut [Block], mut from: f64, mut rows: Range<usize>, mut to: Option<f64>) {
        let x = self.data.x().along(0);
        let mut places = [0.0; STEPS_AHEAD];
        while !rows.is_empty() || to.is_some() {
            let observed = rows.start..rows.end.min(rows.start + STEPS_AHEAD);
            let mut steps = observed.len();
            places[..steps].copy_from_slice(&x[observed.clone()]);
            if let Some(last) = to.take_if(|_| steps < STEPS_AHEAD) {
                places[steps] = last;
                steps += 1;
            }
            self.transitions.fill(from, &places[..steps]);
            if let Some(scale) = &self.log_scale {
                with_lanes!(zero => scale.fill(zero, &self.data.y()[observed.clone()], &mut self.mapped));
            }
            (from, rows.start) = (places[steps - 1], observed.end);
            with_lanes!(zero => self.sweep_by_shape(zero, belief, observed, steps));
        }
    }

    /// Runs, and returns for each row: its covariance with the states, its innovations, and its inverse variance.
    pub fn record(&mut self, belief: &mut [Block], from: f64, rows: Range<usize>) -> &[Block] {
        self.record.get_or_insert_default().clear();
        self.run(belief, from, rows, None);
        self.record.as_deref().unwrap_or_default()
    }

    #[inline(always)]
    fn sweep_by_shape<V: Vector>(&mut self, zero: V, belief: &mut [Block], rows: Range<usize>, steps: usize) {
        macro_rules! in_registers {
            ($(($size:literal, $width:literal)),*) => {
                match (self.form.terms().len(), self.form.size(), self.width) {
                    $((1, $size, $width) if self.record.is_none() => {
                        const LENGTH: usize = belief_length($size, $width);
                        let mut local = [Block::default(); LENGTH];
                        let mut scratch = [Block::default(); scratch_length($size, $width)];
                        local.copy_from_slice(&belief[..LENGTH]);
                        let terms = std::slice::from_ref(&(0..$size));
                        self.sweep::<V, false>(zero, terms, Belief::new($size, $width, &mut local), &mut scratch, rows, steps);
                        belief[..LENGTH].copy_from_slice(&local);
                    })*
                    (_, size, width) => {
                        let mut scratch = std::mem::take(&mut self.scratch);
                        self.sweep::<V, true>(zero, self.form.terms(), Belief::new(size, width, belief), &mut scratch, rows, steps);
                        self.scratch = scratch;
                    }
                }
            };
        }
        in_registers!(
            (1, 1),
            (1, 2),
            (1, 3),
            (2, 1),
            (2, 2),
            (2, 3),
            (2, 4),
            (3, 1),
            (3, 2),
            (3, 3),
            (3, 5),
            (4, 2)
        );
    }

    #[inline(always)]
    fn sweep<V: Vector, const MAY_RECORD: bool>(
        &mut self,
        zero: V,
        terms: &[Range<usize>],
        mut belief: Belief,
        scratch: &mut [Block],
        rows: Range<usize>,
        steps: usize,
    ) {
        let size = belief.size;
        let width = belief.width;
        let first_extra = zero.load(&self.extras[0]);
        let unobserved = width - self.data.columns.len();
        let mut determinant = LogProduct::new(zero);
        for step in 0..steps {
            for (term, states) in terms.iter().enumerate() {
                let area = (states.end - states.start).pow(2);
                belief.move_rows(
                    zero,
                    states.clone(),
                    &self.transitions.steps(term).0[step * area..][..area],
                    scratch,
                );
            }
            for (term, states) in terms.iter().enumerate() {
                let area = (states.end - states.start).pow(2);
                let (transitions, noises) = self.transitions.steps(term);
                let matrices = (&transitions[step * area..][..area], &noises[step * area..][..area]);
                belief.move_columns(zero, states.clone(), matrices, scratch);
            }
            let row = rows.start + step;
            if row == rows.end {
                break;
            }
            let (shared, innovations) = scratch.split_at_mut(size);
            for i in 0..size {
                shared[i] = function(zero, terms, &belief.covariance[i * size..]).block();
            }
            for c in 0..width {
                let observed = match self.mapped.get(step) {
                    Some(mapped) if c + 1 == width => zero.load(mapped),
                    _ if c < unobserved => zero,
                    _ => zero.constant(self.data.columns[c - unobserved][row]),
                };
                innovations[c] = (observed - function(zero, terms, &belief.means[c * size..])).block();
            }
            let noise = self.data.variance_in_lanes(row, first_extra, &self.extras);
            let variance = function(zero, terms, shared) + noise;
            determinant.include(variance);
            let inverse = variance.recip();
            if MAY_RECORD && let Some(record) = &mut self.record {
                record.extend(shared.iter().chain(&innovations[..width]).chain([&inverse.block()]));
            }
            // With one term the first row is a pure product, which keeps its digits however small the noise.
            let exact = usize::from(terms.len() == 1);
            belief.observe(zero, shared, innovations, inverse, exact);
            for i in 0..size * exact {
                belief.covariance[i] = (zero.load(&shared[i]) * noise * inverse).block();
                belief.covariance[i * size] = belief.covariance[i];
            }
        }
        self.log_determinant = (zero.load(&self.log_determinant) + determinant.ln()).block();
        // A forgotten starting state decays without end, into slow subnormal numbers.
        for k in 0..size * width {
            let mean = zero.load(&belief.means[k]);
            belief.means[k] = mean.abs().if_below(zero + FORGOTTEN, zero, mean).block();
        }
    }
}

/// The function's value for these states: the sum of each term's first.
#[inline(always)]
fn function<V: Vector>(zero: V, terms: &[Range<usize>], states: &[Block]) -> V {
    let mut sum = zero.load(&states[0]);
    for term in &terms[1..] {
        sum = sum + zero.load(&states[term.start]);
    }
    sum
}
