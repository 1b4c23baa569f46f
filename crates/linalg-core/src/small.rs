//! Factorises eight small matrices at once, one in each lane.
//!
//! Block i of column j of a [`Matrix`] holds entry (i, j) of all eight. Every size is a multiple of [`TILE`].

use crate::{Block, Matrix, Vector};

/// The side of the squares that are summed in registers.
pub const TILE: usize = 4;

type Tile<V> = [[V; TILE]; TILE];

/// Where a run of [`TILE`] blocks starts, how far apart its blocks are, and how far it moves with each step.
#[derive(Clone, Copy)]
struct Walk<'a> {
    blocks: &'a [Block],
    start: usize,
    apart: usize,
    stride: usize,
}

/// Entry (b, a) is the sum over the steps of `left`'s block a times `right`'s block b.
#[inline(always)]
fn products<V: Vector>(zero: V, left: Walk, right: Walk, steps: usize) -> Tile<V> {
    let mut sums = [[zero; TILE]; TILE];
    for step in 0..steps {
        let lefts = &left.blocks[left.start + step * left.stride..][..TILE];
        let rights = &right.blocks[right.start + step * right.stride..][..(TILE - 1) * right.apart + 1];
        for b in 0..TILE {
            let factor = zero.load(&rights[b * right.apart]);
            for a in 0..TILE {
                sums[b][a] = zero.load(&lefts[a]).mul_add(factor, sums[b][a]);
            }
        }
    }
    sums
}

/// Finishes a tile of rows against the diagonal tile, whose own diagonal is stored inverted.
#[inline(always)]
fn substitute<V: Vector>(mut sums: Tile<V>, diagonal: &Tile<V>, out: &mut [Block], stride: usize) {
    for b in 0..TILE {
        let column = &mut out[b * stride..][..TILE];
        for a in 0..TILE {
            let mut entry = sums[b][a].load(&column[a]) - sums[b][a];
            for k in 0..b {
                entry = (-sums[k][a]).mul_add(diagonal[k][b], entry);
            }
            sums[b][a] = entry * diagonal[b][b];
            column[a] = sums[b][a].block();
        }
    }
}

/// Overwrites the first `pivots` columns of `matrix` with those of its Cholesky factor L, and each row r of `rows`
/// with L⁻¹r. A lane that is not positive definite becomes NaN.
#[inline(always)]
pub fn factorise_lanes<V: Vector>(zero: V, matrix: &mut Matrix, pivots: usize, rows: &mut Matrix) {
    let size = matrix.columns();
    let count = rows.rows() / crate::LANES;
    let (l, stride) = matrix.storage_mut();
    let (rows, row_stride) = rows.storage_mut();
    for j in (0..pivots).step_by(TILE) {
        let pivot = Walk { blocks: l, start: j, apart: 1, stride };
        let mut diagonal = products(zero, pivot, pivot, j);
        for b in 0..TILE {
            let column = &mut l[(j + b) * stride + j..][..TILE];
            for a in b..TILE {
                let mut entry = zero.load(&column[a]) - diagonal[b][a];
                for k in 0..b {
                    entry = (-diagonal[k][a]).mul_add(diagonal[k][b], entry);
                }
                entry = if a == b { entry.sqrt() } else { entry * diagonal[b][b] };
                column[a] = entry.block();
                diagonal[b][a] = if a == b { entry.recip() } else { entry };
            }
        }
        for i in (j + TILE..size).step_by(TILE) {
            let pivot = Walk { blocks: l, start: j, apart: 1, stride };
            let sums = products(zero, Walk { start: i, ..pivot }, pivot, j);
            substitute(sums, &diagonal, &mut l[j * stride + i..], stride);
        }
        for i in (0..count).step_by(TILE) {
            let pivot = Walk { blocks: l, start: j, apart: 1, stride };
            let sums =
                products(zero, Walk { blocks: rows, start: i, apart: 1, stride: row_stride }, pivot, j);
            substitute(sums, &diagonal, &mut rows[j * row_stride + i..], row_stride);
        }
    }
}

/// Overwrites each row r of `rows` with r·L⁻¹, for as much of the factor L as `rows` has columns.
#[inline(always)]
pub fn solve_back_lanes<V: Vector>(zero: V, factor: &mut Matrix, rows: &mut Matrix) {
    let size = rows.columns();
    let count = rows.rows() / crate::LANES;
    let (l, stride) = factor.storage_mut();
    let (rows, row_stride) = rows.storage_mut();
    for j in (0..size).step_by(TILE).rev() {
        let mut inverses = [zero; TILE];
        for b in 0..TILE {
            inverses[b] = zero.load(&l[(j + b) * (stride + 1)]).recip();
        }
        for i in (0..count).step_by(TILE) {
            let later =
                Walk { blocks: rows, start: (j + TILE) * row_stride + i, apart: 1, stride: row_stride };
            let below = Walk { blocks: l, start: j * stride + j + TILE, apart: stride, stride: 1 };
            let mut sums = products(zero, later, below, size - j - TILE);
            for back in 0..TILE {
                let b = TILE - 1 - back;
                let column = &mut rows[(j + b) * row_stride + i..][..TILE];
                let own = &l[(j + b) * stride + j..][..TILE];
                for a in 0..TILE {
                    let mut entry = zero.load(&column[a]) - sums[b][a];
                    for k in b + 1..TILE {
                        entry = (-sums[k][a]).mul_add(zero.load(&own[k]), entry);
                    }
                    sums[b][a] = entry * inverses[b];
                    column[a] = sums[b][a].block();
                }
            }
        }
    }
}
