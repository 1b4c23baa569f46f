//! The two halves of a Kalman step, with a setting in each lane.
//!
//! Sizes are plain arguments. Where a caller passes constants, inlining unrolls the loops into registers.

use std::ops::Range;

use linalg_core::{Block, Vector};

use crate::packed;
use crate::products::dot_lanes;

/// A Gaussian over `size` states, with one mean for each of `width` columns of data.
pub(super) struct Belief<'a> {
    pub size: usize,
    pub width: usize,
    /// Row-major and symmetric.
    pub covariance: &'a mut [Block],
    /// Each column's mean in turn.
    pub means: &'a mut [Block],
    /// The packed sum over observations of the columns' innovations' products, over their variance.
    pub gram: &'a mut [Block],
}

/// The number of blocks that a [`Belief`] takes.
pub(super) const fn belief_length(size: usize, width: usize) -> usize {
    size * (size + width) + packed::length(width)
}

/// The number of blocks of scratch that its methods take.
pub(super) const fn scratch_length(size: usize, width: usize) -> usize {
    size * size + size + width
}

impl<'a> Belief<'a> {
    #[inline(always)]
    pub fn new(size: usize, width: usize, blocks: &'a mut [Block]) -> Self {
        let (covariance, rest) = blocks.split_at_mut(size * size);
        let (means, gram) = rest.split_at_mut(size * width);
        Self { size, width, covariance, means, gram }
    }

    /// Applies one term's transition to its states' means, and to its rows of the covariance, into `rows`.
    #[inline(always)]
    pub fn move_rows<V: Vector>(
        &mut self,
        zero: V,
        states: Range<usize>,
        transition: &[Block],
        scratch: &mut [Block],
    ) {
        let size = self.size;
        let first = states.start;
        let count = states.end - states.start;
        let (rows, moved) = scratch.split_at_mut(size * size);
        for i in 0..count {
            for j in 0..size {
                rows[(first + i) * size + j] =
                    dot_lanes(zero, count, &transition[i * count..], &self.covariance[j * size + first..])
                        .block();
            }
        }
        for c in 0..self.width {
            for i in 0..count {
                moved[i] =
                    dot_lanes(zero, count, &transition[i * count..], &self.means[c * size + first..]).block();
            }
            for i in 0..count {
                self.means[c * size + first + i] = moved[i];
            }
        }
    }

    /// Once every term's rows have moved, finishes one term's columns of the covariance and adds its noise.
    #[inline(always)]
    pub fn move_columns<V: Vector>(
        &mut self,
        zero: V,
        states: Range<usize>,
        (transition, noise): (&[Block], &[Block]),
        rows: &[Block],
    ) {
        let size = self.size;
        let first = states.start;
        let count = states.end - states.start;
        for j in 0..count {
            for i in first + j..size {
                let mut sum =
                    if i < first + count { zero.load(&noise[(i - first) * count + j]) } else { zero };
                for k in 0..count {
                    sum = zero
                        .load(&rows[i * size + first + k])
                        .mul_add(zero.load(&transition[j * count + k]), sum);
                }
                self.covariance[i * size + first + j] = sum.block();
                self.covariance[(first + j) * size + i] = sum.block();
            }
        }
    }

    /// Conditions on one observation, given its covariance with the states, each column's innovation, and
    /// the inverse of its variance. Entries in the first `exact` columns of the covariance are left to the caller.
    #[inline(always)]
    pub fn observe<V: Vector>(
        &mut self,
        zero: V,
        shared: &[Block],
        innovations: &[Block],
        inverse: V,
        exact: usize,
    ) {
        let size = self.size;
        for i in 0..size {
            let gain = zero.load(&shared[i]) * inverse;
            for j in exact..i + 1 {
                let entry =
                    (-gain).mul_add(zero.load(&shared[j]), zero.load(&self.covariance[i * size + j])).block();
                self.covariance[i * size + j] = entry;
                self.covariance[j * size + i] = entry;
            }
            for c in 0..self.width {
                let mean = &mut self.means[c * size + i];
                *mean = gain.mul_add(zero.load(&innovations[c]), zero.load(mean)).block();
            }
        }
        for a in 0..self.width {
            let weighted = zero.load(&innovations[a]) * inverse;
            for b in 0..a + 1 {
                let entry = &mut self.gram[packed::at(a, b)];
                *entry = weighted.mul_add(zero.load(&innovations[b]), zero.load(entry)).block();
            }
        }
    }
}
