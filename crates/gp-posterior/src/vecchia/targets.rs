//! What each target is conditioned on.
//!
//! Targets in one small cell share a set. The cells depend on the data alone, so a prediction does not depend on
//! which other points were asked for.

use kernels::Points;
use linalg_core::TILE;
use rayon::prelude::*;

use super::plan::{Geometry, Plan, Sets, Shape, scaled};
use crate::schedule::group_by;

/// The most targets that are predicted from one set. They are independent, so each adds little work.
const PREDICTED_TOGETHER: usize = 96;
/// The most that are drawn from one set. They are factorised together, so they must be few.
const DRAWN_TOGETHER: usize = 8;
/// The fewest observations behind a prediction. Errors do not average out as they do in a likelihood.
const DATA_TO_PREDICT: usize = 128;
/// The same for knots.
const KNOTS_TO_PREDICT: usize = 64;
/// The fewest observations behind a draw, whose own scatter hides more error.
const DATA_TO_DRAW: usize = 64;
/// The fewest earlier targets behind a draw, which keep it smooth across sets.
const EARLIER_TO_DRAW: usize = 32;
/// A cell is sized by the circle of the nearest one in this many of a set's data.
const INNER_SHARE: usize = 4;
/// How much of the empty distance around a target is taken from that circle, so that cells stay small in a gap.
const EMPTY_WEIGHT: f64 = 0.8;
/// The longest diagonal of a cell, in what is left of the circle's radius.
const CELL_DIAGONAL: f64 = 1.5;
/// Each coarser level has one in this many of the points, which doubles their spacing on a map.
const COARSENING: usize = 4;
/// A level with no more points than this is too sparse to say anything of a target.
const SPARSEST_LEVEL: usize = 24;
/// A gap is judged by the distances to this many data.
const GAP_NEIGHBOURS: usize = 32;
/// The share of their ball that is empty in a gap. Among evenly spread data, one target in a thousand has as much.
const GAP_VOLUME: f64 = 0.2;
/// No datum screens off the others inside a gap, so a prediction there takes this many.
const IN_A_GAP: usize = 384;

impl Plan {
    fn target_shape(&self, data: usize, knots: usize, earlier: usize) -> Shape {
        let own = self.conditioning();
        let rows = self.geometry().order.len();
        let knots = knots.max(own.neighbours).min(own.knots);
        let data = data.max(own.neighbours).min(rows);
        Shape {
            knots,
            data: (knots + data).next_multiple_of(TILE) - knots,
            earlier,
            members: PREDICTED_TOGETHER,
        }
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
        let [first, last] = self.distances(at, shape.data.div_ceil(INNER_SHARE));
        let side = ((last - EMPTY_WEIGHT * first) * CELL_DIAGONAL / self.geometry().tree.dimension().sqrt())
            .log2()
            .floor()
            .exp2();
        let centre = |x: &f64| {
            Some(((x / side).floor() + 0.5) * side).filter(|centre| centre.is_finite()).unwrap_or(*x)
        };
        at.iter().map(|x| centre(x).to_bits()).collect()
    }

    /// The knots and the observations for a cell. Half the observations come from ever coarser levels of the order,
    /// which surround a target even deep inside a gap.
    fn surroundings(&self, cell: &[u64], shape: Shape) -> [Vec<u32>; 2] {
        let geometry = self.geometry();
        let at = cell.iter().copied().map(f64::from_bits).collect::<Vec<_>>();
        let spread = |total: usize, count: usize| {
            let levels: Vec<usize> =
                std::iter::successors(Some(total / COARSENING), |level| Some(level / COARSENING))
                    .take_while(|&level| level > SPARSEST_LEVEL)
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
            let [first, last] = self.distances(&self.place(targets, target), GAP_NEIGHBOURS);
            self.conditioning().knots == 0
                && (first / last).powf(self.geometry().tree.dimension()) > GAP_VOLUME
        };
        let (in_gaps, others): (Vec<usize>, Vec<usize>) =
            (0..targets.count()).into_par_iter().partition(is_in_gap);
        [(others, DATA_TO_PREDICT), (in_gaps, IN_A_GAP)]
            .map(|(some, data)| self.sets_of(targets, &some, self.target_shape(data, KNOTS_TO_PREDICT, 0)))
    }

    fn sets_of(&self, targets: &Points, some: &[usize], shape: Shape) -> Sets {
        let cells: Vec<_> =
            some.par_iter().map(|&target| self.cell(&self.place(targets, target), shape)).collect();
        let shared = group_by(cells.len(), |k| &cells[k]);
        let mut groups: Vec<_> = shared
            .iter()
            .flat_map(|(cell, targets)| targets.chunks(shape.members).map(move |some| (cell, some)))
            .collect();
        // A bundle is as slow as its largest set.
        groups.sort_by_key(|(_, targets)| targets.len().div_ceil(TILE));
        Sets::new(shape, &groups, |_, (cell, targets)| {
            let [knots, data] = self.surroundings(cell, shape);
            [knots, data, Vec::new(), targets.iter().map(|&k| some[k] as u32).collect()]
        })
    }

    /// Sets in which the targets are drawn in turn, from coarse to fine.
    pub(super) fn sets_to_draw(&self, targets: &Points) -> Sets {
        let earlier = EARLIER_TO_DRAW
            .max(self.conditioning().neighbours / 2)
            .min(targets.count())
            .next_multiple_of(TILE);
        let shape = self.target_shape(DATA_TO_DRAW, 0, earlier);
        let own = Geometry::new(targets, self.geometry().lengths());
        let cells: Vec<_> = (0..targets.count())
            .into_par_iter()
            .map(|target| self.cell(&self.place(targets, target), shape))
            .collect();
        let mut order = Vec::new();
        let mut groups = Vec::new();
        for level in own.levels(1) {
            let mut points = own.order[level].to_vec();
            points.sort_unstable();
            for (cell, members) in group_by(points.len(), |k| &cells[own.row(points[k]) as usize]) {
                for some in members.chunks(DRAWN_TOGETHER) {
                    groups.push((cell, order.len()..order.len() + some.len()));
                    order.extend(some.iter().map(|&k| points[k]));
                }
            }
        }
        let ranks = own.tree.ranks(&order);
        Sets::new(Shape { members: DRAWN_TOGETHER, ..shape }, &groups, |_, (cell, group)| {
            let [knots, data] = self.surroundings(cell, shape);
            let members = &order[group.clone()];
            let before = own.tree.nearest(&own.coordinates(members), earlier, (&ranks, group.start), &[]);
            let before = before.into_iter().map(|(_, point)| own.row(point)).collect();
            [knots, data, before, members.iter().map(|&point| own.row(point)).collect()]
        })
    }
}
