//! The posterior at new points, with memory for the targets but none for the data.
//!
//! The targets cut the data into stretches. Filtering a stretch from a known but unspecified state, carried as
//! extra columns, gives a *link*: its end state as a linear function of its start, and what its data say about
//! its start. A backward pass folds later data into each link, which turns the links into the posterior Markov
//! chain. A forward pass along that chain then only adds variances, and it can draw as easily.

use kernels::StateSpace;
use linalg_core::{Block, LANES, Vector, with_lanes};

use rayon::prelude::*;

use super::filter::Filter;
use super::update::{Belief, belief_length};
use crate::normals::Normals;
use crate::packed;
use crate::products::dot_lanes;
use crate::solver::{Batch, Conditional};

/// The share of a difference's step over which the derivative is read from a transition.
const STEP_SHARE: f64 = 0.01;
/// The filter steps that are worth a task of their own.
const STEPS_PER_TASK: usize = 20_000;
/// Starting a link costs about as much as this many steps.
const STEPS_PER_LINK: usize = 4;
/// A pivot under this share of its diagonal entry is rounding.
const ROUNDING: f64 = 1e-14;
/// A pivot under this is zero, since its inverse would overflow later products.
const SMALLEST_PIVOT: f64 = 1e-200;
/// How far rounding may carry the square of a factor's entry beyond its diagonal.
const LEEWAY: f64 = 4.0;

/// A target's coordinate and index.
type Target = (f64, usize);

pub(super) struct Smoother<'a> {
    form: &'a StateSpace,
    batch: Batch<'a>,
    /// The weight of each state in what is wanted, going forward and going backward from the origin.
    readouts: [Vec<Block>; 2],
}

/// A run of links that is followed, and where its results go.
struct Leg<'a> {
    targets: &'a [Target],
    readout: &'a [Block],
    /// Which draw is being made.
    draw: usize,
}

/// Where the forward pass has got to.
#[derive(Clone)]
struct Position {
    /// The mean of the states for each of the observations' columns, then a drawn deviation.
    means: Vec<Block>,
    covariance: Vec<Block>,
}

impl<'a> Smoother<'a> {
    /// For the sum of the marked `terms`, or with a `step` for its derivative along the input that the kernel sees.
    pub fn new(form: &'a StateSpace, batch: Batch<'a>, terms: Option<&[bool]>, step: Option<f64>) -> Self {
        // A transition's first row gives the function a step ahead. Nothing here cancels, so the step can be tiny.
        let ahead = step.map(|step| {
            let mut transitions = form.transitions(batch.thetas(), 1);
            transitions.skip_zoom();
            transitions.fill(0.0, &[STEP_SHARE * step]);
            (transitions, STEP_SHARE * step)
        });
        let mut forward = vec![Block::default(); form.size()];
        for (term, states) in
            form.terms().iter().enumerate().filter(|(term, _)| terms.is_none_or(|marked| marked[*term]))
        {
            for (k, state) in states.clone().enumerate() {
                let now = f64::from(k == 0);
                forward[state] = match &ahead {
                    Some((transitions, step)) => {
                        Block(transitions.steps(term).0[k].0.map(|later| (later - now) / step))
                    }
                    None => Block::splat(now),
                };
            }
        }
        let backward = forward
            .iter()
            .map(|weight| Block(weight.0.map(|x| if step.is_some() { -x } else { x })))
            .collect();
        Self { form, batch, readouts: [forward, backward] }
    }

    fn width(&self) -> usize {
        self.form.size() + self.batch.data.columns.len()
    }

    fn link_length(&self) -> usize {
        belief_length(self.form.size(), self.width())
    }

    /// Conditions on ascending `targets`. With `normals`, one for each setting, it makes as many draws as `each`.
    pub fn condition(&self, targets: &[Target], normals: &mut [Normals], each: usize) -> Vec<Conditional> {
        let size = self.form.size();
        let length = self.link_length();
        let columns = self.batch.data.columns.len();
        let mut results: Vec<_> =
            (0..self.batch.count()).map(|_| Conditional::zeros(columns, targets.len(), each)).collect();
        let (before, after) = targets.split_at(targets.partition_point(|target| target.0 < 0.0));
        let mut links = self.links(after, false);
        with_lanes!(zero => self.fold_backward(zero, &mut links));
        // Before the first datum, the process runs backward from the origin as its mirror image runs forward.
        let mirrored: Vec<Target> = before.iter().rev().map(|&(x, index)| (-x, index)).collect();
        let mut links_before =
            if before.is_empty() { vec![Block::default(); length] } else { self.links(&mirrored, true) };
        let (signs, flip) =
            (self.form.mirror(), |block: &mut Block, sign: f64| block.0.iter_mut().for_each(|x| *x *= sign));
        for draw in 0..each {
            let mut follow = |links: &mut [Block], targets, direction: usize, at: &mut Position| {
                let leg = Leg { targets, readout: &self.readouts[direction], draw };
                with_lanes!(zero => self.follow(zero, links, leg, at, normals, &mut results));
            };
            let mut origin = Position {
                means: vec![Block::default(); size * (columns + 1)],
                covariance: vec![Block::default(); size * size],
            };
            follow(&mut links[..length], &[], 0, &mut origin);
            follow(&mut links[length..][..after.len() * length], after, 0, &mut origin.clone());
            origin.means.iter_mut().enumerate().for_each(|(k, mean)| flip(mean, signs[k % size]));
            origin
                .covariance
                .iter_mut()
                .enumerate()
                .for_each(|(k, entry)| flip(entry, signs[k / size] * signs[k % size]));
            follow(&mut links_before[length..][..before.len() * length], &mirrored, 1, &mut origin);
        }
        results
    }

    /// The prior at the origin, a link to each target, and a link through the remaining data.
    fn links(&self, targets: &[Target], is_reversed: bool) -> Vec<Block> {
        let size = self.form.size();
        let length = self.link_length();
        let x = if is_reversed { &[] } else { self.batch.data.x().along(0) };
        let mut links = vec![Block::default(); (targets.len() + 2) * length];
        let filter = || Filter::new(self.form, self.batch, self.width());
        filter().start(&mut links[..length]);
        let per_task =
            (targets.len() + 1).div_ceil((x.len() + STEPS_PER_LINK * targets.len()) / STEPS_PER_TASK + 1);
        links[length..].par_chunks_mut(per_task * length).enumerate().for_each(|(task, links)| {
            let mut filter = filter();
            if is_reversed {
                filter.reverse();
            }
            let first = task * per_task;
            let mut from = if first == 0 { 0.0 } else { targets[first - 1].0 };
            let mut row = if first == 0 { 0 } else { x.partition_point(|&x| x <= from) };
            for (k, link) in links.chunks_mut(length).enumerate() {
                let to = targets.get(first + k).map(|target| target.0);
                let end = row + x[row..].iter().take_while(|&&x| to.is_none_or(|to| x <= to)).count();
                (0..size).for_each(|i| link[size * size + i * size + i] = Block::splat(1.0));
                filter.run(link, from, row..end, to);
                (from, row) = (to.unwrap_or(from), end);
            }
        });
        links
    }

    /// What a link's data say about its start is a few unit-noise observations of the previous link's end.
    #[inline(always)]
    fn fold_backward<V: Vector>(&self, zero: V, links: &mut [Block]) {
        let size = self.form.size();
        let width = self.width();
        let length = self.link_length();
        let mut scratch = vec![Block::default(); size + 3 * width];
        let (shared, rest) = scratch.split_at_mut(size);
        let (innovations, rest) = rest.split_at_mut(width);
        let (row, diagonal) = rest.split_at_mut(width);
        for k in (1..links.len() / length).rev() {
            let (earlier, later) = links[(k - 1) * length..][..2 * length].split_at_mut(length);
            let mut belief = Belief::new(size, width, earlier);
            let gram = Belief::new(size, width, later).gram;
            for pivot in 0..size {
                eliminate(zero, gram, pivot, diagonal, row);
                for i in 0..size {
                    shared[i] = dot_lanes(zero, size, &belief.covariance[i * size..], row).block();
                }
                for c in 0..width {
                    let observed = if c < size { zero } else { -zero.load(&row[c]) };
                    innovations[c] =
                        (observed - dot_lanes(zero, size, &belief.means[c * size..], row)).block();
                }
                let variance = dot_lanes(zero, size, shared, row).max(zero) + 1.0;
                belief.observe(zero, shared, innovations, variance.recip(), 0);
            }
        }
    }

    #[inline(always)]
    fn follow<V: Vector>(
        &self,
        zero: V,
        links: &mut [Block],
        Leg { targets, readout, draw }: Leg,
        at: &mut Position,
        normals: &mut [Normals],
        results: &mut [Conditional],
    ) {
        let size = self.form.size();
        let width = self.width();
        let columns = self.batch.data.columns.len();
        let mut transition = vec![Block::default(); size * size];
        let mut scratch = vec![Block::default(); size * (size + 3)];
        for (k, link) in links.chunks_mut(self.link_length()).enumerate() {
            let link = Belief::new(size, width, link);
            for i in 0..size * size {
                transition[i] = link.means[i % size * size + i / size];
            }
            let mut belief = Belief {
                size,
                width: columns + 1,
                covariance: &mut at.covariance,
                means: &mut at.means,
                gram: &mut [],
            };
            belief.move_rows(zero, 0..size, &transition, &mut scratch);
            belief.move_columns(zero, 0..size, (&transition, link.covariance), &scratch);
            let (means, deviation) = at.means.split_at_mut(size * columns);
            for (mean, offset) in means.iter_mut().zip(&link.means[size * size..]) {
                *mean = (zero.load(mean) + zero.load(offset)).block();
            }
            let spread = if normals.is_empty() {
                for i in 0..size {
                    scratch[i] = dot_lanes(zero, size, readout, &at.covariance[i * size..]).block();
                }
                dot_lanes(zero, size, readout, &scratch).block()
            } else {
                add_noise(zero, link.covariance, normals, deviation, &mut scratch);
                dot_lanes(zero, size, readout, deviation).block()
            };
            let Some(&(_, target)) = targets.get(k) else { continue };
            for c in 0..columns {
                let mean = dot_lanes(zero, size, readout, &means[c * size..]).block();
                results.iter_mut().zip(mean.0).for_each(|(result, mean)| result.means[(c, target)] = mean);
            }
            results
                .iter_mut()
                .zip(spread.0)
                .for_each(|(result, spread)| result.spread[draw * result.means.ncols() + target] = spread);
        }
    }
}

/// Adds a draw with this covariance to `states`.
#[inline(always)]
fn add_noise<V: Vector>(
    zero: V,
    covariance: &[Block],
    normals: &mut [Normals],
    states: &mut [Block],
    scratch: &mut [Block],
) {
    let size = states.len();
    let (row, rest) = scratch.split_at_mut(size);
    let (diagonal, lower) = rest.split_at_mut(size);
    lower.iter_mut().zip(packed::entries(size)).for_each(|(entry, (i, j))| *entry = covariance[i * size + j]);
    for pivot in 0..size {
        eliminate(zero, lower, pivot, diagonal, row);
        let normal = zero.load(&Block::padded(normals.iter_mut().take(LANES).map(Normals::draw)));
        for i in pivot..size {
            states[i] = zero.load(&row[i]).mul_add(normal, zero.load(&states[i])).block();
        }
    }
}

/// One step of a Cholesky factorisation of a packed matrix that may be singular, giving the factor's `column`.
///
/// The first step saves the `diagonal`, against which later pivots are judged to be rounding.
#[inline(always)]
fn eliminate<V: Vector>(
    zero: V,
    matrix: &mut [Block],
    pivot: usize,
    diagonal: &mut [Block],
    column: &mut [Block],
) {
    if pivot == 0 {
        for i in 0..column.len() {
            diagonal[i] = zero.load(&matrix[packed::at(i, i)]).max(zero).block();
        }
    }
    let value = zero.load(&matrix[packed::at(pivot, pivot)]);
    let rounding = zero.load(&diagonal[pivot]).mul_add(zero + ROUNDING, zero + SMALLEST_PIVOT);
    let inverse = rounding.if_below(value, value.sqrt().recip(), zero);
    column[..pivot].fill(Block::default());
    for i in pivot..column.len() {
        let entry = zero.load(&matrix[packed::at(i, pivot)]) * inverse;
        // No entry of a true factor exceeds the root of its diagonal.
        let entry = (entry * entry).if_below(zero.load(&diagonal[i]) * LEEWAY, entry, zero);
        column[i] = entry.block();
        for j in pivot + 1..i + 1 {
            let rest = &mut matrix[packed::at(i, j)];
            *rest = (-entry).mul_add(zero.load(&column[j]), zero.load(rest)).block();
        }
    }
}
