//! S⁻¹C and the diagonal of S⁻¹, which give each observation's prediction from the others.
//!
//! The sets turn data y and knots u into white noise By + Au. So S⁻¹ = BᵀB − BᵀA·cov(u)·AᵀB.

use linalg_core::{Block, Vector, with_lanes};
use rayon::prelude::*;

use super::Call;
use super::bundle::{Bundle, Workspace};
use super::knots::Knots;
use super::plan::ABSENT;
use crate::products::dot_lanes;
use crate::solver::Conditional;

/// For each observation of each set, its column of B times: the whitened columns, itself, and each knot's column of A.
#[inline(always)]
fn products<V: Vector>(zero: V, bundle: &Bundle, width: usize, work: &Workspace) -> Vec<Block> {
    let shape = bundle.shape;
    let mut out = Vec::new();
    let whitened: Vec<Vec<Block>> = (0..width)
        .map(|c| (shape.given()..shape.size()).map(|place| work.solved.blocks(place)[c]).collect())
        .collect();
    for place in shape.knots..shape.size() {
        let own = work.coefficients.blocks(place);
        let knots = (0..shape.knots).map(|knot| work.coefficients.blocks(knot));
        for other in whitened.iter().map(Vec::as_slice).chain([own]).chain(knots) {
            out.push(dot_lanes(zero, shape.members, own, other).block());
        }
    }
    out
}

impl Call<'_> {
    pub(super) fn inverse_at(&self, setting: usize, knots: &Knots) -> Conditional {
        let sets = &self.plan.sets;
        let width = self.data.columns.len();
        let shape = self.plan.sets.shape;
        let shares = |bundle: &Bundle, work: &mut Workspace| {
            bundle.factorise(setting, shape.size(), work);
            bundle.whiten(work);
            with_lanes!(zero => products(zero, bundle, width, work))
        };
        let mut result = Conditional::zeros(width, self.data.count(), 1);
        // Each row's entries of AᵀB: a run from every set that it is in.
        let mut pulls = vec![Vec::<(u32, f64)>::new(); if shape.knots > 0 { self.data.count() } else { 0 }];
        self.in_waves(sets, None, shares, |wave| {
            for (indices, shares) in wave {
                for (lane, set) in indices.chunks(shape.size()).enumerate() {
                    let rows = set[shape.knots..].iter().zip(shares.chunks(width + 1 + shape.knots));
                    for (row, shares) in
                        rows.filter(|(row, _)| **row != ABSENT).map(|(&row, shares)| (row as usize, shares))
                    {
                        (0..width).for_each(|c| result.means[(c, row)] += shares[c].0[lane]);
                        result.spread[row] += shares[width].0[lane];
                        let own =
                            set.iter().zip(&shares[width + 1..]).map(|(&knot, share)| (knot, share.0[lane]));
                        pulls.get_mut(row).into_iter().zip([own]).for_each(|(pulls, own)| pulls.extend(own));
                    }
                }
            }
        });
        let through_knots = |mut pulls: Vec<(u32, f64)>| {
            pulls.sort_by_key(|pull| pull.0);
            let merged = pulls
                .chunk_by(|a, b| a.0 == b.0)
                .map(|run| (run[0].0, run.iter().map(|pull| pull.1).sum::<f64>()));
            let (which, weights): (Vec<u32>, Vec<f64>) = merged.filter(|(knot, _)| *knot != ABSENT).unzip();
            let mean = |c: usize| {
                which
                    .iter()
                    .zip(&weights)
                    .map(|(&knot, weight)| weight * knots.means[(c, knot as usize)])
                    .sum::<f64>()
            };
            ((0..width).map(mean).collect::<Vec<f64>>(), knots.variance(&which, &weights))
        };
        for (row, (means, variance)) in
            pulls.into_par_iter().map(through_knots).collect::<Vec<_>>().into_iter().enumerate()
        {
            (0..width).for_each(|c| result.means[(c, row)] += means[c]);
            result.spread[row] -= variance;
        }
        result
    }
}
