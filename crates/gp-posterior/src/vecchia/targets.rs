//! What each target is conditioned on.
//!
//! Targets in one small cell share a set. The cells depend on the data alone, so a prediction does not depend on
//! which other points were asked for.

use kernels::Points;
use linalg_core::TILE;
use rayon::prelude::*;

use super::plan::{Geometry, Plan, Sets, Shape, scaled};
use crate::solver::group_by;

/// The most targets in one set.
const MEMBERS: usize = 32;
/// The fewest observations and knots behind a prediction.
const FEWEST: (usize, usize) = (128, 64);
/// The fewest observations, and the number of earlier targets, behind a draw's deviation from the mean.
const DRAWN: (usize, usize) = (48, 32);

impl Plan {
    fn target_shape(&self, data: usize, knots: usize, earlier: usize) -> Shape {
        let (own, rows) = (self.conditioning(), self.geometry().order.len());
        let (knots, data) = (knots.max(own.neighbours).min(own.knots), data.max(own.neighbours).min(rows));
        Shape { knots, data: (knots + data).next_multiple_of(TILE) - knots, earlier, members: MEMBERS }
    }

    /// The bits of the centre of each target's cell, which is well inside the circle of its nearest data.
    fn cells(&self, targets: &Points, data: usize) -> Vec<Vec<u64>> {
        let geometry = self.geometry();
        let cell = |target: usize| {
            let at: Vec<f64> = scaled(targets, target, geometry.lengths()).collect();
            let near = geometry.tree.nearest(&at, data.div_ceil(4), (&geometry.ranks, usize::MAX), &[]);
            let [first, last] = [near.first(), near.last()].map(|found| found.map_or(0.0, |found| found.0.sqrt()));
            let side = ((last - 0.8 * first) * 1.5 / geometry.tree.dimension().sqrt()).log2().floor().exp2();
            let centre = |x: &f64| Some(((x / side).floor() + 0.5) * side).filter(|centre| centre.is_finite()).unwrap_or(*x);
            at.iter().map(|x| centre(x).to_bits()).collect()
        };
        (0..targets.count()).into_par_iter().map(cell).collect()
    }

    /// The knots and the observations for a cell. Half the observations come from ever coarser levels of the order,
    /// which surround a target even deep inside a gap.
    fn surroundings(&self, cell: &[u64], shape: Shape) -> [Vec<u32>; 2] {
        let (geometry, at) = (self.geometry(), cell.iter().copied().map(f64::from_bits).collect::<Vec<_>>());
        let spread = |total: usize, count: usize| {
            let levels: Vec<usize> = std::iter::successors(Some(total / 4), |level| Some(level / 4)).take_while(|&level| level > 24).collect();
            let mut points: Vec<u32> = geometry.nearest(&at, count - count / 2 / levels.len().max(1) * levels.len(), total, &[]).collect();
            for &level in &levels {
                points.extend(geometry.nearest(&at, count / 2 / levels.len(), level, &points));
            }
            points.extend(geometry.nearest(&at, count - points.len(), total, &points));
            points.into_iter()
        };
        [
            spread(self.conditioning().knots, shape.knots).map(|point| geometry.ranks.of[point as usize]).collect(),
            spread(geometry.order.len(), shape.data).map(|point| geometry.row(point)).collect(),
        ]
    }

    /// Sets in which the targets are predicted one by one.
    pub(super) fn sets_to_predict(&self, targets: &Points) -> Sets {
        let shape = self.target_shape(FEWEST.0, FEWEST.1, 0);
        let cells = self.cells(targets, shape.data);
        let shared = group_by(cells.len(), |target| &cells[target]);
        let mut groups: Vec<_> = shared.iter().flat_map(|(cell, targets)| targets.chunks(MEMBERS).map(move |some| (cell, some))).collect();
        // A batch is as slow as its largest set.
        groups.sort_by_key(|(_, targets)| targets.len().div_ceil(TILE));
        Sets::new(shape, &groups, |_, (cell, targets)| {
            let [knots, data] = self.surroundings(cell, shape);
            [knots, data, Vec::new(), targets.iter().map(|&target| target as u32).collect()]
        })
    }

    /// Sets in which the targets are drawn in turn, from coarse to fine.
    pub(super) fn sets_to_draw(&self, targets: &Points) -> Sets {
        let earlier = DRAWN.1.max(self.conditioning().neighbours / 2).min(targets.count()).next_multiple_of(TILE);
        let shape = self.target_shape(DRAWN.0, 0, earlier);
        let (own, cells) = (Geometry::new(targets, self.geometry().lengths()), self.cells(targets, shape.data));
        let (mut order, mut groups) = (Vec::new(), Vec::new());
        for level in own.levels(1) {
            let mut points = own.order[level].to_vec();
            points.sort_unstable();
            for (cell, members) in group_by(points.len(), |k| &cells[own.row(points[k]) as usize]) {
                for some in members.chunks(MEMBERS / 4) {
                    groups.push((cell, order.len()..order.len() + some.len()));
                    order.extend(some.iter().map(|&k| points[k]));
                }
            }
        }
        let ranks = own.tree.ranks(&order);
        Sets::new(Shape { members: MEMBERS / 4, ..shape }, &groups, |_, (cell, group)| {
            let ([knots, data], members) = (self.surroundings(cell, shape), &order[group.clone()]);
            let before = own.tree.nearest(&own.coordinates(members), earlier, (&ranks, group.start), &[]);
            let before = before.into_iter().map(|(_, point)| own.row(point)).collect();
            [knots, data, before, members.iter().map(|&point| own.row(point)).collect()]
        })
    }
}
