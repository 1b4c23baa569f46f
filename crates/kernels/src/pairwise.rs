//! Evaluates a formula over a block of pairs, in lanes.

use linalg_core::{LANES, Matrix, Vector, with_lanes};

use crate::{Factor, Formula, MAX_INPUTS, MAX_PARAMETERS, Pair, Points};

/// Which covariances to compute.
#[derive(Clone, Copy)]
pub enum Entries<'a> {
    /// The lower triangle among these points. What lies above it is arbitrary.
    Lower(&'a Points),
    /// A row for each of the first points and a column for each of the second.
    Between(&'a Points, &'a Points),
    /// One column: each of the first points with the same row of the second.
    Paired(&'a Points, &'a Points),
}

impl<'a> Entries<'a> {
    fn sides(self) -> (&'a Points, &'a Points) {
        match self {
            Self::Lower(points) => (points, points),
            Self::Between(rows, columns) | Self::Paired(rows, columns) => (rows, columns),
        }
    }

    pub(crate) fn shape(self) -> (usize, usize) {
        let (rows, columns) = self.sides();
        (rows.count(), if matches!(self, Self::Paired(..)) { 1 } else { columns.count() })
    }

    /// The first block of column `j` that is wanted.
    #[inline(always)]
    pub(crate) fn first_block(self, j: usize) -> usize {
        if matches!(self, Self::Lower(_)) { j / LANES } else { 0 }
    }
}

/// One factor's share of a covariance.
pub(crate) struct Job<'a> {
    pub factor: &'a Factor,
    pub theta: &'a [f64],
    pub spans: &'a [f64],
    pub entries: Entries<'a>,
    /// The first factor of a product starts from this variance; the others multiply what is there.
    pub start: Option<f64>,
}

/// Added to every entry. It is far below rounding, and keeps slow subnormal numbers out of a factorisation.
const UNDERFLOW_GUARD: f64 = 1e-100;

pub(crate) fn fill<F: Formula>(job: &Job, out: &mut Matrix) {
    with_lanes!(zero => fill_lanes::<F, _>(zero, job, out));
}

#[inline(always)]
fn fill_lanes<F: Formula, V: Vector>(zero: V, job: &Job, out: &mut Matrix) {
    let Job { factor, theta, entries, .. } = *job;
    let mut parameters = [zero; MAX_PARAMETERS];
    for k in 0..F::PARAMETERS.len() {
        parameters[k] = zero + theta[factor.parameters[k]];
    }
    let (rows, columns) = entries.sides();
    let mut axes = [Axis::default(); MAX_INPUTS];
    for (k, &input) in factor.inputs.iter().enumerate() {
        let inverse_scale = factor.scales.get(k).map_or(1.0, |&scale| theta[scale].recip());
        let (left, right) = (rows.0.blocks(input), columns.0.blocks(input));
        axes[k] = Axis { left, right, inverse_scale, span: job.spans[input] };
    }
    let axes = &axes[..factor.inputs.len()];
    let paired = matches!(entries, Entries::Paired(..));
    let guard = zero + UNDERFLOW_GUARD * job.start.unwrap_or(0.0);
    for j in 0..out.columns() {
        let blocks = out.blocks_mut(j);
        for i in entries.first_block(j)..blocks.len() {
            let pair = LanePair { zero, axes, block: i, column: (!paired).then_some(j) };
            let so_far = match job.start {
                Some(variance) => zero.constant(variance),
                None => zero.load(&blocks[i]),
            };
            blocks[i] =
                F::correlation(&parameters[..F::PARAMETERS.len()], &pair).mul_add(so_far, guard).block();
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Axis<'a> {
    left: &'a [linalg_core::Block],
    right: &'a [linalg_core::Block],
    inverse_scale: f64,
    span: f64,
}

struct LanePair<'a, V> {
    zero: V,
    axes: &'a [Axis<'a>],
    block: usize,
    column: Option<usize>,
}

impl<V: Vector> LanePair<'_, V> {
    // Subtracting before scaling keeps the digits of close points far from the origin.
    #[inline(always)]
    fn scaled_difference(&self, input: usize) -> V {
        let (left, right) = self.coordinates(input);
        (left - right) * self.axes[input].inverse_scale
    }
}

impl<V: Vector> Pair<V> for LanePair<'_, V> {
    #[inline(always)]
    fn squared_distance(&self) -> V {
        let mut sum = self.zero;
        for input in 0..self.axes.len() {
            let difference = self.scaled_difference(input);
            sum = difference.mul_add(difference, sum);
        }
        sum
    }

    #[inline(always)]
    fn distance(&self) -> V {
        if self.axes.len() == 1 { self.scaled_difference(0).abs() } else { self.squared_distance().sqrt() }
    }

    #[inline(always)]
    fn coordinates(&self, input: usize) -> (V, V) {
        let axis = &self.axes[input];
        let right = match self.column {
            Some(j) => self.zero.constant(axis.right[j / LANES].0[j % LANES]),
            None => self.zero.load(&axis.right[self.block]),
        };
        (self.zero.load(&axis.left[self.block]), right)
    }

    #[inline(always)]
    fn span(&self, input: usize) -> f64 {
        self.axes[input].span
    }
}
