//! Means, variances and draws at targets.

use linalg_core::Matrix;
use ndarray::Array2;

use super::Call;
use super::bundle::{Bundle, Targets, Workspace};
use super::knots::Knots;
use super::plan::{ABSENT, Sets};
use crate::normals::Normals;
use crate::products::dot;
use crate::solver::Conditional;

/// One lane's row of a matrix of eight, up to a column.
fn row(matrix: &Matrix, row: usize, lane: usize, columns: std::ops::Range<usize>) -> Vec<f64> {
    columns.map(|j| matrix.blocks(j)[row].0[lane]).collect()
}

/// The weighted sum of the values at these indices.
fn combine(indices: &[u32], weights: &[f64], value: impl Fn(usize) -> f64) -> f64 {
    indices
        .iter()
        .zip(weights)
        .filter(|(index, _)| **index != ABSENT)
        .map(|(&index, weight)| weight * value(index as usize))
        .sum()
}

/// Each member that is present: its lane, its set, and its place among the members.
fn members<'a>(
    bundle: &Bundle<'a>,
    sets: &Sets,
) -> impl Iterator<Item = (usize, &'a [u32], usize)> + use<'a> {
    let given = bundle.shape.given();
    let count = bundle.shape.members;
    let of_set = move |(lane, set): (usize, &'a [u32])| {
        (0..count)
            .take_while(move |member| set[given + member] != ABSENT)
            .map(move |member| (lane, set, member))
    };
    bundle.sets(sets.shape.size()).enumerate().flat_map(of_set)
}

impl Call<'_> {
    /// What the knots and the observations of a set add to a member's mean, for each column. It takes the member's
    /// weights on the knots, and its row of the factor.
    fn means(
        &self,
        knots: &Knots,
        (set, weights): (&[u32], &[f64]),
        own: &[f64],
        (work, lane): (&Workspace, usize),
    ) -> Vec<f64> {
        let mean = |c: usize| {
            combine(set, weights, |knot| knots.means[(c, knot)])
                + dot(own, &row(&work.solved, c, lane, 0..own.len()))
        };
        (0..self.data.columns.len()).map(mean).collect()
    }

    pub(super) fn predict(
        &self,
        setting: usize,
        knots: &Knots,
        sets: &Sets,
        targets: Targets,
        result: &mut Conditional,
    ) {
        let shape = sets.shape;
        let predict = |bundle: &Bundle, work: &mut Workspace| {
            bundle.factorise(setting, shape.given(), work);
            if shape.knots > 0 {
                bundle.regress(work);
            }
            let one = |(lane, set, member): (usize, &[u32], usize)| {
                let place = shape.given() + member;
                let own = row(&work.factor, place, lane, 0..shape.given());
                let weights = row(&work.coefficients, member, lane, 0..shape.knots);
                let variance = work.factor.blocks(place)[place].0[lane] - dot(&own, &own)
                    + knots.variance(&set[..shape.knots], &weights);
                (set[place] as usize, variance, self.means(knots, (set, &weights), &own, (work, lane)))
            };
            members(bundle, sets).map(one).collect::<Vec<_>>()
        };
        self.in_waves(sets, Some(targets), predict, |wave| {
            for (target, variance, means) in wave.into_iter().flat_map(|(_, predicted)| predicted) {
                result.spread[target] = variance;
                result.means.column_mut(target).assign(&ndarray::aview1(&means));
            }
        });
    }

    /// The means, and as many joint draws of the deviation from them as `each`.
    pub(super) fn draw(
        &self,
        setting: usize,
        knots: &Knots,
        sets: &Sets,
        targets: Targets,
        (seed, each): (u64, usize),
    ) -> Conditional {
        let shape = sets.shape;
        let mut normals = Normals::new(seed);
        let of_knots = knots.deviations(each, &mut normals);
        let first_drawn = shape.knots + shape.data;
        let regress = |bundle: &Bundle, work: &mut Workspace| {
            bundle.factorise(setting, bundle.shape.size(), work);
            bundle.regress(work);
            let one = |(lane, set, member): (usize, &[u32], usize)| {
                let weights = row(&work.coefficients, member, lane, 0..shape.given());
                let own = row(
                    &work.factor,
                    shape.given() + member,
                    lane,
                    shape.given()..shape.given() + member + 1,
                );
                let given = row(&work.factor, shape.given() + member, lane, 0..shape.given());
                (lane, self.means(knots, (set, &weights[..shape.knots]), &given, (work, lane)), weights, own)
            };
            members(bundle, sets).map(one).collect::<Vec<_>>()
        };
        let mut drawn = Array2::zeros((each, targets.points.count()));
        let mut white = Array2::zeros((each, shape.members));
        let mut means = Array2::zeros((self.data.columns.len(), targets.points.count()));
        self.in_waves(sets, Some(targets), regress, |wave| {
            for (indices, regressions) in wave {
                for (lane, known, weights, own) in regressions {
                    let set = &indices[lane * shape.size()..];
                    let member = own.len() - 1;
                    let target = set[shape.given() + member] as usize;
                    let earlier = (&set[first_drawn..], &weights[first_drawn..]);
                    for (c, known) in known.iter().enumerate() {
                        means[(c, target)] = known + combine(earlier.0, earlier.1, |other| means[(c, other)]);
                    }
                    for draw in 0..each {
                        white[(draw, member)] = normals.draw();
                        drawn[(draw, target)] =
                            combine(&set[..shape.knots], &weights, |knot| of_knots[(draw, knot)])
                                + combine(earlier.0, earlier.1, |other| drawn[(draw, other)])
                                + own
                                    .iter()
                                    .zip(white.row(draw))
                                    .map(|(entry, white)| entry * white)
                                    .sum::<f64>();
                    }
                }
            }
        });
        Conditional { means, spread: drawn.into_raw_vec_and_offset().0 }
    }
}
