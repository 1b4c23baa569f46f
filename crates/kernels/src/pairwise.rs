//! Evaluates a formula over a block of pairs, in lanes.

use std::marker::PhantomData;

use linalg_core::{Dual, LANES, Matrix, Real, Vector, with_lanes};

use crate::{Formula, MAX_INPUTS, MAX_PARAMETERS, Pair, Points};

/// Which covariances to compute.
#[derive(Clone, Copy)]
pub enum Entries<'a> {
    /// The lower triangle among these points. What lies above it is arbitrary.
    Lower(&'a Points),
    /// A row for each of the first points and a column for each of the second.
    Between(&'a Points, &'a Points),
    /// One column: each of the first points with the same row of the second.
    Paired(&'a Points, &'a Points),
    /// The lower triangles among eight sets of points, which take turns. Each set's entries fill one lane.
    Sets(&'a Points),
}

impl<'a> Entries<'a> {
    pub(crate) fn sides(self) -> (&'a Points, &'a Points) {
        match self {
            Self::Lower(points) | Self::Sets(points) => (points, points),
            Self::Between(rows, columns) | Self::Paired(rows, columns) => (rows, columns),
        }
    }

    /// The same entries among other points.
    pub(crate) fn with_sides<'b>(self, rows: &'b Points, columns: &'b Points) -> Entries<'b> {
        match self {
            Self::Lower(_) => Entries::Lower(rows),
            Self::Sets(_) => Entries::Sets(rows),
            Self::Between(..) => Entries::Between(rows, columns),
            Self::Paired(..) => Entries::Paired(rows, columns),
        }
    }

    pub(crate) fn shape(self) -> (usize, usize) {
        let (rows, columns) = self.sides();
        match self {
            Self::Paired(..) => (rows.count(), 1),
            Self::Sets(_) => (rows.count(), columns.count() / LANES),
            _ => (rows.count(), columns.count()),
        }
    }

    /// The first block of column `j` that is wanted.
    #[inline(always)]
    pub(crate) fn first_block(self, j: usize) -> usize {
        match self {
            Self::Lower(_) => j / LANES,
            Self::Sets(_) => j,
            _ => 0,
        }
    }
}

/// One factor's share of a covariance.
pub(crate) struct Job<'a> {
    /// The inputs that the factor acts on.
    pub inputs: &'a [usize],
    /// The entry of `theta` that scales each of them. Empty if the formula has no scale.
    pub scales: &'a [usize],
    /// The entry of `theta` for each of the formula's parameters.
    pub parameters: &'a [usize],
    pub theta: &'a [f64],
    pub spans: &'a [f64],
    pub entries: Entries<'a>,
    /// The first factor of a product starts from this variance; the others multiply what is there.
    pub start: Option<f64>,
    /// In place of the correlation, its derivative by the log of this entry of `theta`.
    pub slope: Option<usize>,
}

/// Added to every entry. It is far below rounding, and keeps slow subnormal numbers out of a factorisation.
const UNDERFLOW_GUARD: f64 = 1e-100;

/// The number type that a formula is evaluated in, for lanes of type `V`.
trait Order<V: Vector> {
    type Number: Real;
    fn number(value: V, slope: V) -> Self::Number;
    fn wanted(number: Self::Number) -> V;
}

struct Value;

impl<V: Vector> Order<V> for Value {
    type Number = V;
    #[inline(always)]
    fn number(value: V, _: V) -> V {
        value
    }
    #[inline(always)]
    fn wanted(number: V) -> V {
        number
    }
}

struct Slope;

impl<V: Vector> Order<V> for Slope {
    type Number = Dual<V>;
    #[inline(always)]
    fn number(value: V, slope: V) -> Dual<V> {
        Dual { value, slope }
    }
    #[inline(always)]
    fn wanted(number: Dual<V>) -> V {
        number.slope
    }
}

pub(crate) fn fill<F: Formula>(job: &Job, out: &mut Matrix) {
    match job.slope {
        None => with_lanes!(zero => fill_lanes::<F, _, Value>(zero, job, out)),
        Some(_) => with_lanes!(zero => fill_lanes::<F, _, Slope>(zero, job, out)),
    }
}

#[inline(always)]
fn fill_lanes<F: Formula, V: Vector, O: Order<V>>(zero: V, job: &Job, out: &mut Matrix) {
    let Job { inputs, scales, theta, entries, .. } = *job;
    let seed = |index: usize| f64::from(job.slope == Some(index));
    let mut parameters = [O::number(zero, zero); MAX_PARAMETERS];
    for k in 0..F::PARAMETERS.len() {
        let index = job.parameters[k];
        parameters[k] = O::number(zero + theta[index], zero + theta[index] * seed(index));
    }
    let (rows, columns) = entries.sides();
    let mut axes = [Axis::default(); MAX_INPUTS];
    for (k, &input) in inputs.iter().enumerate() {
        let (inverse, seed) = scales.get(k).map_or((1.0, 0.0), |&scale| (theta[scale].recip(), seed(scale)));
        let left = rows.0.blocks(input);
        let right = columns.0.blocks(input);
        axes[k] = Axis { left, right, inverse_scale: (inverse, -inverse * seed), span: job.spans[input] };
    }
    let axes = &axes[..inputs.len()];
    let guard = zero + UNDERFLOW_GUARD * job.start.unwrap_or(0.0);
    for j in 0..out.columns() {
        let blocks = out.blocks_mut(j);
        for i in entries.first_block(j)..blocks.len() {
            let partner = match entries {
                Entries::Paired(..) => Partner::Block(i),
                Entries::Sets(_) => Partner::Block(j),
                _ => Partner::Point(j),
            };
            let pair = LanePair::<V, O> { zero, axes, block: i, partner, order: PhantomData };
            let so_far = match job.start {
                Some(variance) => zero.constant(variance),
                None => zero.load(&blocks[i]),
            };
            blocks[i] = O::wanted(F::correlation(&parameters[..F::PARAMETERS.len()], &pair))
                .mul_add(so_far, guard)
                .block();
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Axis<'a> {
    left: &'a [linalg_core::Block],
    right: &'a [linalg_core::Block],
    /// With its derivative.
    inverse_scale: (f64, f64),
    span: f64,
}

/// What a block of points is paired with.
#[derive(Clone, Copy)]
enum Partner {
    Point(usize),
    Block(usize),
}

struct LanePair<'a, V, O> {
    zero: V,
    axes: &'a [Axis<'a>],
    block: usize,
    partner: Partner,
    order: PhantomData<O>,
}

impl<V: Vector, O: Order<V>> LanePair<'_, V, O> {
    #[inline(always)]
    fn lanes(&self, input: usize) -> (V, V) {
        let axis = &self.axes[input];
        let right = match self.partner {
            Partner::Point(j) => self.zero.constant(axis.right[j / LANES].0[j % LANES]),
            Partner::Block(j) => self.zero.load(&axis.right[j]),
        };
        (self.zero.load(&axis.left[self.block]), right)
    }

    // Subtracting before scaling keeps the digits of close points far from the origin.
    #[inline(always)]
    fn scaled_difference(&self, input: usize) -> O::Number {
        let (left, right) = self.lanes(input);
        let (inverse, slope) = self.axes[input].inverse_scale;
        O::number((left - right) * inverse, (left - right) * slope)
    }
}

impl<V: Vector, O: Order<V>> Pair<O::Number> for LanePair<'_, V, O> {
    #[inline(always)]
    fn squared_distance(&self) -> O::Number {
        let mut sum = O::number(self.zero, self.zero);
        for input in 0..self.axes.len() {
            let difference = self.scaled_difference(input);
            sum = difference.mul_add(difference, sum);
        }
        sum
    }

    #[inline(always)]
    fn distance(&self) -> O::Number {
        if self.axes.len() == 1 { self.scaled_difference(0).abs() } else { self.squared_distance().sqrt() }
    }

    #[inline(always)]
    fn coordinates(&self, input: usize) -> (O::Number, O::Number) {
        let (left, right) = self.lanes(input);
        (O::number(left, self.zero), O::number(right, self.zero))
    }

    #[inline(always)]
    fn span(&self, input: usize) -> f64 {
        self.axes[input].span
    }
}
