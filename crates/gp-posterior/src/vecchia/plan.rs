//! Which observations each is conditioned on. It is frozen, since the likelihood would jump whenever it changed.

use std::ops::Range;
use std::sync::Arc;

use kernels::Points;
use linalg_core::{LANES, TILE};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tree::{Ranks, Tree};
use crate::limits::dense_cost;

/// Fills the places of a set that has too few points.
pub(super) const ABSENT: u32 = u32::MAX;

/// Points in max-min order, by a distance that has its own unit along each input.
pub struct Geometry {
    lengths: Vec<f64>,
    pub(super) tree: Tree,
    pub(super) order: Vec<u32>,
    pub(super) ranks: Ranks,
}

impl Geometry {
    /// Orders points by their first inputs, of which each is measured in its entry of `lengths`.
    pub fn new(points: &Points, lengths: &[f64]) -> Self {
        let coordinates: Vec<f64> =
            (0..points.count()).flat_map(|row| scaled(points, row, lengths)).collect();
        let tree = Tree::new(&coordinates, lengths.len());
        // The later half is all one level, whose order does not matter.
        let order = tree.max_min_order(points.count() / 2);
        Self { lengths: lengths.to_vec(), ranks: tree.ranks(&order), order, tree }
    }

    /// The unit along each input.
    pub fn lengths(&self) -> &[f64] {
        &self.lengths
    }

    /// How many points can share this many neighbours at little loss. They overlap less with each further input.
    pub fn group_for(&self, neighbours: usize) -> usize {
        ((neighbours as f64 / (self.tree.dimension() - 1.0).max(1.0) / 2.0) as usize)
            .next_multiple_of(TILE)
            .max(TILE)
    }

    /// About `count` rows, ascending, that keep both far and close pairs: a few spread out, and most in clusters,
    /// since close pairs make up most of the whole likelihood.
    pub fn sample(&self, count: usize) -> Vec<usize> {
        /// Enough points for most of them to have all their neighbours in the cluster.
        const CLUSTER: usize = 100;
        /// One in this many is spread out.
        const SPREAD: usize = 5;
        let total = self.order.len();
        let mut points = self.order[..self.order.len().min(count / SPREAD)].to_vec();
        let clusters = ((SPREAD - 1) * count / SPREAD / CLUSTER).max(1);
        for centre in (0..clusters).map(|k| ((2 * k + 1) * total / (2 * clusters)) as u32) {
            points.extend(self.nearest(self.tree.point(centre), CLUSTER, total, &[]));
        }
        let mut rows: Vec<usize> = points.into_iter().map(|point| self.row(point) as usize).collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    pub(super) fn row(&self, point: u32) -> u32 {
        self.tree.rows[point as usize]
    }

    /// The nearest points among the first `below` of the order.
    pub(super) fn nearest(
        &self,
        group: &[f64],
        count: usize,
        below: usize,
        taken: &[u32],
    ) -> impl Iterator<Item = u32> + use<> {
        self.tree.nearest(group, count, (&self.ranks, below), taken).into_iter().map(|(_, point)| point)
    }

    pub(super) fn coordinates(&self, points: &[u32]) -> Vec<f64> {
        points.iter().flat_map(|&point| self.tree.point(point)).copied().collect()
    }

    /// Stretches of the order that double in length, the first of at least `least` points.
    pub(super) fn levels(&self, least: usize) -> Vec<Range<usize>> {
        let ends = std::iter::successors(Some(self.order.len()), |end| {
            Some(end / 2).filter(|&end| end >= least.max(1))
        });
        let mut ends: Vec<usize> = ends.chain([0]).collect();
        ends.reverse();
        ends.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }
}

pub(super) fn scaled(points: &Points, row: usize, lengths: &[f64]) -> impl Iterator<Item = f64> {
    lengths.iter().enumerate().map(move |(input, length)| points.along(input)[row] / length)
}

/// How much each observation is conditioned on.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Conditioning {
    /// The number of earlier observations.
    pub neighbours: usize,
    /// How many nearby observations share those neighbours, and are also conditioned on each other.
    pub group: usize,
    /// The number of knots: noise-free values of the function, of which each group is given the nearest. They are
    /// integrated out exactly, and carry what a few noisy neighbours cannot say of a smooth field.
    pub knots: usize,
}

impl Conditioning {
    pub(super) fn shape(self, rows: usize) -> Shape {
        let knots = self.knots.min(self.neighbours);
        let data = self.neighbours.min(rows);
        let members = (knots + data + self.group).next_multiple_of(TILE) - knots - data;
        Shape { knots, data, earlier: 0, members }
    }

    /// Roughly the nanoseconds that one likelihood of this many rows takes.
    pub fn cost(self, rows: usize) -> f64 {
        /// Measured nanoseconds in a set: for each point, each pair, each triple, and each pair with a solved row.
        const POINT: f64 = 8.0;
        const PAIR: f64 = 0.3;
        const TRIPLE: f64 = 0.003;
        const SOLVED: f64 = 0.01;
        /// The knots' two factorisations and their inverse, in dense likelihoods.
        const KNOT_SOLVES: f64 = 4.0;
        let shape = self.shape(rows);
        let size = shape.size() as f64;
        let solved = if self.knots > 0 { 2 * shape.members } else { TILE } as f64;
        let set = size * (POINT + size * (PAIR + TRIPLE * size + SOLVED * solved));
        set * rows.div_ceil(self.group) as f64 + KNOT_SOLVES * dense_cost(self.knots)
    }
}

/// How many points of each kind a set has, in their order. Members are conditioned on all before them.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub knots: usize,
    pub data: usize,
    /// Targets that were drawn earlier.
    pub earlier: usize,
    pub members: usize,
}

impl Shape {
    pub fn given(self) -> usize {
        self.knots + self.data + self.earlier
    }

    pub fn size(self) -> usize {
        self.given() + self.members
    }
}

/// Sets of one shape. A knot is known by its rank, an observation by its row, and a target by its index.
pub(super) struct Sets {
    pub shape: Shape,
    pub indices: Vec<u32>,
}

impl Sets {
    /// Each set's knots, data, earlier targets and members come from `parts`.
    pub fn new<T: Sync>(
        shape: Shape,
        items: &[T],
        parts: impl Fn(usize, &T) -> [Vec<u32>; 4] + Sync,
    ) -> Self {
        let mut indices = vec![ABSENT; items.len() * shape.size()];
        indices.par_chunks_mut(shape.size()).zip(items).enumerate().for_each(|(k, (set, item))| {
            let starts = [0, shape.knots, shape.knots + shape.data, shape.given()];
            parts(k, item)
                .iter()
                .zip(starts)
                .for_each(|(part, start)| set[start..][..part.len()].copy_from_slice(part));
        });
        Self { shape, indices }
    }

    /// The indices of as many sets as there are lanes.
    pub fn bundles(&self) -> Vec<&[u32]> {
        self.indices.chunks(LANES * self.shape.size()).collect()
    }
}

/// The sets that give the likelihood of some points.
pub struct Plan {
    geometry: Arc<Geometry>,
    conditioning: Conditioning,
    pub(super) sets: Sets,
}

impl Plan {
    /// Finds every group and its neighbours. There can be no more knots than points.
    pub fn new(geometry: Arc<Geometry>, conditioning: Conditioning) -> Self {
        let Conditioning { group, knots, .. } = conditioning;
        let mut order = geometry.order.clone();
        // Knots replace the coarse levels, whose groups would be too wide to share theirs.
        let levels = geometry.levels(group.max(knots * group / 2));
        levels.iter().for_each(|level| geometry.tree.tile(&mut order[level.clone()], group));
        let cut = |level: Range<usize>| {
            level.clone().step_by(group).map(move |start| start..level.end.min(start + group))
        };
        let (groups, ranks): (Vec<_>, _) =
            (levels.into_iter().flat_map(cut).collect(), geometry.tree.ranks(&order));
        let shape = conditioning.shape(order.len());
        let sets = Sets::new(shape, &groups, |_, group| {
            let at = geometry.coordinates(&order[group.clone()]);
            let data = geometry.tree.nearest(&at, shape.data, (&ranks, group.start), &[]);
            [
                geometry
                    .nearest(&at, shape.knots, knots, &[])
                    .map(|point| geometry.ranks.of[point as usize])
                    .collect(),
                data.into_iter().map(|(_, point)| geometry.row(point)).collect(),
                Vec::new(),
                order[group.clone()].iter().map(|&point| geometry.row(point)).collect(),
            ]
        });
        Self { geometry, conditioning, sets }
    }

    /// The order that it follows.
    pub fn geometry(&self) -> &Arc<Geometry> {
        &self.geometry
    }

    /// How much each observation is conditioned on.
    pub fn conditioning(&self) -> Conditioning {
        self.conditioning
    }
}
