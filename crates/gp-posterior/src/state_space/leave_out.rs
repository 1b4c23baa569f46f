//! S⁻¹C and the diagonal of S⁻¹, by de Jong's backward recursion.
//!
//! The filter is saved only between stretches of rows, and run again over each on the way back, so that its
//! gains take no memory that grows with the data.

use kernels::{StateSpace, Transitions};
use linalg_core::{Block, Vector, with_lanes};

use super::filter::Filter;
use super::update::{Belief, belief_length, scratch_length};
use crate::products::dot_lanes;
use crate::solver::{Batch, Conditional};

/// The rows between saved filters, whose record then stays in cache.
const STRETCH: usize = 256;

pub(super) fn inverse(form: &StateSpace, batch: Batch) -> Vec<Conditional> {
    let size = form.size();
    let width = batch.data.columns.len();
    let x = batch.data.x().along(0);
    let mut filter = Filter::new(form, batch, width);
    let mut belief = vec![Block::default(); belief_length(size, width)];
    let stretches = || {
        (0..x.len())
            .step_by(STRETCH)
            .map(|first| (x[first.max(1) - 1] * f64::from(first > 0), first..x.len().min(first + STRETCH)))
    };
    filter.start(&mut belief);
    let mut saved = Vec::new();
    for (from, rows) in stretches() {
        saved.push(belief.clone());
        if rows.end < x.len() {
            filter.run(&mut belief, from, rows, None);
        }
    }
    let mut results: Vec<_> = (0..batch.count()).map(|_| Conditional::zeros(width, x.len(), 1)).collect();
    let mut transitions = form.transitions(batch.thetas(), STRETCH.min(x.len()));
    belief.fill(Block::default());
    for ((from, rows), mut start) in stretches().zip(saved).rev() {
        let record = filter.record(&mut start, from, rows.clone());
        transitions.fill(from, &x[rows.clone()]);
        let later = Belief::new(size, width, &mut belief);
        with_lanes!(zero => step_back(zero, form, (record, &transitions), later, rows.start, &mut results));
    }
    results
}

/// `later` holds what the later rows say about the state: a score for each column, and their information.
#[inline(always)]
fn step_back<V: Vector>(
    zero: V,
    form: &StateSpace,
    (record, transitions): (&[Block], &Transitions),
    mut later: Belief,
    first: usize,
    results: &mut [Conditional],
) {
    let size = later.size;
    let width = later.width;
    let terms = form.terms();
    let mut scratch = vec![Block::default(); scratch_length(size, width)];
    let mut pull = vec![Block::default(); size];
    let mut transposed = vec![vec![Block::default(); size * size]; terms.len()];
    let nothing = vec![Block::default(); size * size];
    for (step, entry) in record.chunks(size + width + 1).enumerate().rev() {
        let shared = &entry[..size];
        let innovations = &entry[size..];
        let inverse = zero.load(&entry[size + width]);
        for c in 0..width {
            let solved = (zero.load(&innovations[c])
                - dot_lanes(zero, size, shared, &later.means[c * size..]))
                * inverse;
            for states in terms {
                let score = &mut later.means[c * size + states.start];
                *score = (zero.load(score) + solved).block();
            }
            results
                .iter_mut()
                .zip(solved.block().0)
                .for_each(|(result, value)| result.means[(c, first + step)] = value);
        }
        for i in 0..size {
            pull[i] = (dot_lanes(zero, size, shared, &later.covariance[i * size..]) * inverse).block();
        }
        let diagonal = (dot_lanes(zero, size, shared, &pull) + 1.0) * inverse;
        results
            .iter_mut()
            .zip(diagonal.block().0)
            .for_each(|(result, value)| result.spread[first + step] = value);
        for states in terms {
            for i in 0..size {
                for at in [states.start * size + i, i * size + states.start] {
                    later.covariance[at] = (zero.load(&later.covariance[at]) - zero.load(&pull[i])).block();
                }
            }
            for other in terms {
                let at = states.start * size + other.start;
                later.covariance[at] = (zero.load(&later.covariance[at]) + diagonal).block();
            }
        }
        for (term, states) in terms.iter().enumerate() {
            let count = states.len();
            let forward = &transitions.steps(term).0[step * states.len().pow(2)..];
            (0..count * count).for_each(|k| transposed[term][k] = forward[k % count * count + k / count]);
            later.move_rows(zero, states.clone(), &transposed[term], &mut scratch);
        }
        for (term, states) in terms.iter().enumerate() {
            later.move_columns(zero, states.clone(), (&transposed[term], &nothing), &scratch);
        }
    }
}
