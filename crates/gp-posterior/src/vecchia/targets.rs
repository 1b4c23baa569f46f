//! What each target is conditioned on.
//!
//! Targets in one small cell share a set. The cells depend on the data alone, so a prediction does not depend on
//! which other points were asked for.

use kernels::Points;
use linalg_core::TILE;
use rayon::prelude::*;

use super::plan::{Geometry, Plan, Sets, Shape, scaled};
use crate::solver::group_by;

/// The most targets in one set, when predicting and when drawing.
const MEMBERS: (usize, usize) = (96, 8);
/// The fewest observations and knots behind a prediction.
const FEWEST: (usize, usize) = (128, 64);
/// The fewest observations, and the number of earlier targets, behind a draw.
const DRAWN: (usize, usize) = (64, 32);
/// No datum screens off the others inside a gap, so a prediction there takes this many.
const IN_A_GAP: usize = 384;

impl Plan {
    fn target_shape(&self, data: usize, knots: usize, earlier: usize) -> Shape {
        let (own, rows) = (self.conditioning(), self.geometry().order.len());
        let (knots, data) = (knots.max(own.neighbours).min(own.knots), data.max(own.neighbours).min(rows));
        Shape { knots, data: (knots + data).next_multiple_of(TILE) - knots, earlier, members: MEMBERS.0 }
    }

    /// The distances from a target to its nearest datum, and to the farthest of this many.
    fn distances(&self, at: &[f64], count: usize) -> [f64; 2] {
        let near = self.geometry().tree.nearest(at, count, (&self.geometry().ranks, usize::MAX), &[]);
        [near.first(), near.last()].map(|found| found.map_or(0.0, |found| found.0.sqrt()))
    }

    fn place(&self, targets: &Points, target: usize) -> Vec<f64> {
        scaled(targets, target, self.geometry().lengths()).collect()
    }

    /// The bits of the centre of a target's cell, which is well inside the circle of its nearest data.
    fn cell(&self, at: &[f64], shape: Shape) -> Vec<u64> {
        let [first, last] = self.distances(at, shape.data.div_ceil(4));
        let side =
            ((last - 0.8 * first) * 1.5 / self.geometry().tree.dimension().sqrt()).log2().floor().exp2();
        let centre = |x: &f64| {
            Some(((x / side).floor() + 0.5) * side).filter(|centre| centre.is_finite()).unwrap_or(*x)
        };
        at.iter().map(|x| centre(x).to_bits()).collect()
    }

    /// The knots and the observations for a cell. Half the observations come from ever coarser levels of the order,
    /// which surround a target even deep inside a gap.
    fn surroundings(&self, cell: &[u64], shape: Shape) -> [Vec<u32>; 2] {
        let (geometry, at) = (self.geometry(), cell.iter().copied().map(f64::from_bits).collect::<Vec<_>>());
        let spread = |total: usize, count: usize| {
            let levels: Vec<usize> = std::iter::successors(Some(total / 4), |level| Some(level / 4))
                .take_while(|&level| level > 24)
                .collect();
            let mut points: Vec<u32> = geometry
                .nearest(&at, count - count / 2 / levels.len().max(1) * levels.len(), total, &[])
                .collect();
            for &level in &levels {
                points.extend(geometry.nearest(&at, count / 2 / levels.len(), level, &points));
            }
            points.extend(geometry.nearest(&at, count - points.len(), total, &points));
            points.into_iter()
        };
        [
            spread(self.conditioning().knots, shape.knots)
                .map(|point| geometry.ranks.of[point as usize])
                .collect(),
            spread(geometry.order.len(), shape.data).map(|point| geometry.row(point)).collect(),
        ]
    }

    /// Sets in which the targets are predicted one by one: those among the data, and those in gaps.
    pub(super) fn sets_to_predict(&self, targets: &Points) -> [Sets; 2] {
        let is_in_gap = |&target: &usize| {
            let [first, last] = self.distances(&self.place(targets, target), 32);
            // Among evenly spread data, one target in a thousand is this far from its nearest.
            self.conditioning().knots == 0 && (first / last).powf(self.geometry().tree.dimension()) > 0.2
        };
        let (in_gaps, others): (Vec<usize>, Vec<usize>) =
            (0..targets.count()).into_par_iter().partition(is_in_gap);
        [(others, FEWEST.0), (in_gaps, IN_A_GAP)]
            .map(|(some, data)| self.sets_of(targets, &some, self.target_shape(data, FEWEST.1, 0)))
    }

    fn sets_of(&self, targets: &Points, some: &[usize], shape: Shape) -> Sets {
        let cells: Vec<_> =
            some.par_iter().map(|&target| self.cell(&self.place(targets, target), shape)).collect();
        let shared = group_by(cells.len(), |k| &cells[k]);
        let mut groups: Vec<_> = shared
            .iter()
            .flat_map(|(cell, targets)| targets.chunks(shape.members).map(move |some| (cell, some)))
            .collect();
        // A batch is as slow as its largest set.
        groups.sort_by_key(|(_, targets)| targets.len().div_ceil(TILE));
        Sets::new(shape, &groups, |_, (cell, targets)| {
            let [knots, data] = self.surroundings(cell, shape);
            [knots, data, Vec::new(), targets.iter().map(|&k| some[k] as u32).collect()]
        })
    }

    /// Sets in which the targets are drawn in turn, from coarse to fine.
    pub(super) fn sets_to_draw(&self, targets: &Points) -> Sets {
        let earlier =
            DRAWN.1.max(self.conditioning().neighbours / 2).min(targets.count()).next_multiple_of(TILE);
        let shape = self.target_shape(DRAWN.0, 0, earlier);
        let own = Geometry::new(targets, self.geometry().lengths());
        let cells: Vec<_> = (0..targets.count())
            .into_par_iter()
            .map(|target| self.cell(&self.place(targets, target), shape))
            .collect();
        let (mut order, mut groups) = (Vec::new(), Vec::new());
        for level in own.levels(1) {
            let mut points = own.order[level].to_vec();
            points.sort_unstable();
            for (cell, members) in group_by(points.len(), |k| &cells[own.row(points[k]) as usize]) {
                for some in members.chunks(MEMBERS.1) {
                    groups.push((cell, order.len()..order.len() + some.len()));
                    order.extend(some.iter().map(|&k| points[k]));
                }
            }
        }
        let ranks = own.tree.ranks(&order);
        Sets::new(Shape { members: MEMBERS.1, ..shape }, &groups, |_, (cell, group)| {
            let ([knots, data], members) = (self.surroundings(cell, shape), &order[group.clone()]);
            let before = own.tree.nearest(&own.coordinates(members), earlier, (&ranks, group.start), &[]);
            let before = before.into_iter().map(|(_, point)| own.row(point)).collect();
            [knots, data, before, members.iter().map(|&point| own.row(point)).collect()]
        })
    }
}
