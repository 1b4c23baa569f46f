//! Eight sets side by side: their covariances, factors and regression coefficients.

use kernels::{Entries, Kernel, Points};
use linalg_core::{Block, LANES, Matrix, TILE, Vector, factorise_lanes, solve_back_lanes, with_lanes};

use super::Call;
use super::plan::{ABSENT, Shape};

/// An absent point is an observation with this much noise.
const UNINFORMATIVE: f64 = 1e40;
/// The share that is added to a noise-free variance: about the root of rounding.
const RELATIVE_JITTER: f64 = 1e-8;
/// What is added even to a variance of zero, as at the start of a random walk.
const LEAST_JITTER: f64 = 1e-12;

/// A noise-free value's variance, raised by just enough for smooth kernels to factorise.
#[inline(always)]
pub(super) fn jittered<R: linalg_core::Real>(variance: R) -> R {
    variance * (1.0 + RELATIVE_JITTER) + LEAST_JITTER
}

/// Points other than the data, and the terms of the kernel that are meant there if not all are.
#[derive(Clone, Copy)]
pub(super) struct Targets<'a> {
    pub points: &'a Points,
    pub kernel: Option<&'a Kernel>,
}

#[derive(Default)]
pub(super) struct Workspace {
    pub factor: Matrix,
    /// The observations' columns, solved with the factor.
    pub solved: Matrix,
    /// A row for each member and a column for each point.
    pub coefficients: Matrix,
    scratch: Matrix,
}

pub(super) struct Bundle<'a> {
    solver: &'a Call<'a>,
    pub shape: Shape,
    indices: &'a [u32],
    /// Where the places of observations end.
    observed: usize,
    part: Option<&'a Kernel>,
    points: Points,
    /// Each place's noise variance without the extra noise, which a noise-free one lacks.
    errors: Vec<Block>,
    /// The class of each place's observation. It is empty if all rows share one.
    classes: Vec<[u32; LANES]>,
    /// A row for each of the observations' columns.
    columns: Matrix,
}

impl<'a> Bundle<'a> {
    pub fn new(
        solver: &'a Call<'a>,
        mut shape: Shape,
        indices: &'a [u32],
        targets: Option<Targets<'a>>,
    ) -> Self {
        let data = solver.data;
        let stride = shape.size();
        if targets.is_some() {
            let used =
                |set: &[u32]| set[shape.given()..].iter().take_while(|&&index| index != ABSENT).count();
            shape.members = indices.chunks(stride).map(used).max().unwrap_or(0).next_multiple_of(TILE);
        }
        let size = shape.size();
        let observed = if targets.is_some() { shape.knots + shape.data } else { shape.size() };
        let mut flat = vec![ABSENT; size * LANES];
        for (lane, set) in indices.chunks(stride).enumerate() {
            set[..size].iter().enumerate().for_each(|(place, &index)| flat[place * LANES + lane] = index);
        }
        let mut points = Points::from_fn(flat.len(), solver.kernel.spans.len(), |_, _| 0.0);
        let sources = [
            (0..shape.knots, solver.knots),
            (shape.knots..observed, data.x()),
            (observed..size, targets.map_or(data.x(), |targets| targets.points)),
        ];
        for (places, source) in sources {
            for input in 0..points.inputs() {
                let range = places.start * LANES..places.end * LANES;
                let from = source.along(input);
                for (to, &index) in points.along_mut(input)[range.clone()].iter_mut().zip(&flat[range]) {
                    *to = from.get(index as usize).copied().unwrap_or(0.0);
                }
            }
        }
        let width = data.columns.len();
        let mut errors = Vec::with_capacity(size);
        let mut columns = Matrix::zeros(width.next_multiple_of(TILE) * LANES, size);
        for (place, lanes) in flat.as_chunks::<LANES>().0.iter().enumerate() {
            let is_observed = (shape.knots..observed).contains(&place);
            errors.push(Block(lanes.map(|index| match index {
                ABSENT => UNINFORMATIVE,
                row if is_observed => data.squared_error(row as usize),
                _ => 0.0,
            })));
            for (block, column) in
                columns.blocks_mut(place).iter_mut().zip(&data.columns).filter(|_| is_observed)
            {
                block.0 = lanes.map(|row| column.get(row as usize).copied().unwrap_or(0.0));
            }
        }
        let classes = data.classes().map_or(Vec::new(), |classes| {
            let class = |row: u32| classes.get(row as usize).copied().unwrap_or(0);
            flat.as_chunks::<LANES>().0[..observed].iter().map(|lanes| lanes.map(class)).collect()
        });
        let part = targets.and_then(|targets| targets.kernel);
        Self { solver, shape, indices, observed, part, points, errors, classes, columns }
    }

    /// Each set's indices, in the order of the lanes.
    pub fn sets(&self, stride: usize) -> impl Iterator<Item = &'a [u32]> + use<'a> {
        let size = self.shape.size();
        self.indices.chunks(stride).map(move |set| &set[..size])
    }

    /// Factorises the first `pivots` columns of each set's covariance, and solves the observations' columns.
    pub fn factorise(&self, setting: usize, pivots: usize, work: &mut Workspace) {
        let theta = self.solver.batch.theta(setting);
        let Workspace { factor, solved, coefficients, scratch } = work;
        let entries = Entries::Sets(&self.points);
        self.solver.kernel.covariance(theta, entries, factor, scratch);
        if let Some(part) = self.part {
            part.covariance(theta, entries, coefficients, scratch);
            for j in 0..factor.columns() {
                factor.blocks_mut(j)[self.observed..]
                    .copy_from_slice(&coefficients.blocks(j)[self.observed..]);
            }
        }
        solved.copy_from(&self.columns);
        with_lanes!(zero => {
            self.add_noise(zero, self.solver.batch.extras(setting), pivots, factor);
            factorise_lanes(zero, factor, pivots, solved);
        });
    }

    #[inline(always)]
    fn add_noise<V: Vector>(&self, zero: V, extras: &[f64], pivots: usize, covariance: &mut Matrix) {
        let shared = zero + extras[0];
        for place in 0..pivots {
            let entry = &mut covariance.blocks_mut(place)[place];
            let own = zero.load(entry);
            let error = zero.load(&self.errors[place]);
            let is_observed = (self.shape.knots..self.observed).contains(&place);
            *entry = if is_observed {
                let extra = match self.classes.get(place) {
                    Some(classes) => zero.load(&Block(classes.map(|class| extras[class as usize]))),
                    None => shared,
                };
                own + self.solver.data.floored(error + extra)
            } else {
                jittered(own) + error
            }
            .block();
        }
    }

    /// In each lane, `then` where a place holds a point, and `otherwise` where it does not.
    #[inline(always)]
    pub fn if_present<V: Vector>(&self, place: usize, then: V, otherwise: V) -> V {
        then.load(&self.errors[place]).if_below(then.constant(UNINFORMATIVE), then, otherwise)
    }

    /// Makes the coefficients each member's regression on the given points.
    pub fn regress(&self, work: &mut Workspace) {
        let given = self.shape.given();
        work.coefficients.reshape(self.shape.members * LANES, given);
        (0..given)
            .for_each(|j| work.coefficients.blocks_mut(j).copy_from_slice(&work.factor.blocks(j)[given..]));
        with_lanes!(zero => solve_back_lanes(zero, &mut work.factor, &mut work.coefficients));
    }

    /// Makes the coefficients the members' rows of the factor's inverse, which turn the set into white noise.
    pub fn whiten(&self, work: &mut Workspace) {
        let given = self.shape.given();
        let size = self.shape.size();
        work.coefficients.reshape(self.shape.members.next_multiple_of(TILE) * LANES, size);
        for j in 0..size {
            let unit =
                |(member, block): (usize, &mut Block)| *block = Block::splat(f64::from(given + member == j));
            work.coefficients.blocks_mut(j).iter_mut().enumerate().for_each(unit);
        }
        with_lanes!(zero => solve_back_lanes(zero, &mut work.factor, &mut work.coefficients));
    }
}
