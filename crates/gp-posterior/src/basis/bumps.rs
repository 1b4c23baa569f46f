//! Gaussian bumps whose sum with white weights has the squared exponential as its covariance.
//!
//! In units of the scale, bump j is φⱼ(u) = exp(−(u − jh)²). The product of two bumps is a constant times a
//! narrower bump half-way between them, so the whole Gram matrix follows from two sums for each bump.

use std::f64::consts::{FRAC_2_PI, PI};
use std::ops::Range;

use linalg_core::{Block, LANES, Real, Vector};

use super::band::BandFactor;
use crate::observations::{NoiseShape, Observations};

/// How finely the bumps are spaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tier {
    /// h, in scales.
    pub spacing: f64,
    /// Bumps more than this many apart overlap by under 2e-14.
    pub overlap: usize,
    /// The bumps above rounding at any one point fill this many blocks.
    pub blocks: usize,
}

/// The signal that a tier may lack, which keeps the log likelihood's error far below anything that matters.
const MOST_LOST: f64 = 0.0005;

pub(super) const MAX_BLOCKS: usize = 5;
pub(super) const TIERS: [Tier; 3] = [
    Tier { spacing: 0.5, overlap: 15, blocks: 3 },
    Tier { spacing: 0.4, overlap: 20, blocks: 4 },
    Tier { spacing: 0.32, overlap: 25, blocks: MAX_BLOCKS },
];

impl Tier {
    /// The index of the coarsest tier that serves data whose signal-to-noise variance ratios add up to `signal`.
    ///
    /// The bumps lack frequencies above π/h. The log likelihood's error is about a tenth of the signal there.
    pub fn index_for(signal: f64) -> usize {
        let lost = |tier: &Tier| signal * (-0.5 * (PI / tier.spacing).powi(2)).exp();
        TIERS.iter().position(|tier| lost(tier) < MOST_LOST).unwrap_or(TIERS.len() - 1)
    }

    /// The number of bumps that cover a point.
    #[inline(always)]
    pub fn cover(self) -> usize {
        self.blocks * LANES
    }

    /// The variance of each bump's weight at amplitude 1.
    pub fn weight_variance(self) -> f64 {
        self.spacing * FRAC_2_PI.sqrt()
    }

    /// The distance from each bump of a block to a point this `fraction` of the way through the middle cell.
    #[inline(always)]
    pub fn distances<V: Vector>(self, zero: V, block: usize, fraction: f64) -> V {
        const STEPS: Block = Block([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        (zero.constant(fraction + (self.cover() / 2 - 1) as f64 - (block * LANES) as f64) - zero.load(&STEPS))
            * self.spacing
    }

    /// The values of a block of the covering bumps.
    #[inline(always)]
    pub fn values<V: Vector>(self, zero: V, block: usize, fraction: f64) -> V {
        let distances = self.distances(zero, block, fraction);
        (-distances * distances).exp()
    }
}

/// Numbers the bumps near ascending points, and skips those that cover none.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    pub tier: Tier,
    inverse_step: f64,
    cell: f64,
    end: usize,
}

/// A point's first covering bump, and how far it lies through its cell.
pub(super) type Place = (usize, f64);

impl Numbering {
    pub fn new(tier: Tier, scale: f64) -> Self {
        Self { tier, inverse_step: (scale * tier.spacing).recip(), cell: f64::NEG_INFINITY, end: 0 }
    }

    #[inline(always)]
    pub fn place(&mut self, x: f64) -> Place {
        let position = x * self.inverse_step;
        let cell = position.floor();
        self.end += (cell - self.cell).min(self.tier.cover() as f64) as usize;
        self.cell = cell;
        (self.end - self.tier.cover(), position - cell)
    }
}

/// Weighted sums over the data, for each bump.
pub(super) struct Sums {
    pub numbering: Numbering,
    /// Σwφ² at each bump, the same half-way to the next, and then Σwφ·c for each of the observations' columns c.
    series: Vec<Vec<f64>>,
    /// The same for the current cell, a block of each series in turn.
    pending: Vec<Block>,
}

impl Sums {
    pub fn new(numbering: Numbering, width: usize) -> Self {
        Self {
            numbering,
            series: vec![Vec::new(); 2 + width],
            pending: vec![Block::default(); (2 + width) * MAX_BLOCKS],
        }
    }

    /// Adds the next `rows` of the data, weighted by the inverse of a noise shape.
    #[inline(always)]
    pub fn add<V: Vector>(&mut self, zero: V, data: &Observations, shape: NoiseShape, rows: Range<usize>) {
        let x = data.x().along(0);
        let tier = self.numbering.tier;
        let mut current = None;
        for row in rows {
            let (first, fraction) = self.numbering.place(x[row]);
            if let Some(finished) = current.replace(first).filter(|&last| last != first) {
                self.flush(zero, finished);
            }
            let weight = data.weight(shape, row);
            // The half-way bump is φ² times this, times a constant that `flush` applies.
            let tilt = zero.constant(2.0 * tier.spacing * tier.spacing * fraction).exp();
            for (block, pending) in
                self.pending.chunks_exact_mut(self.series.len()).enumerate().take(tier.blocks)
            {
                let values = tier.values(zero, block, fraction);
                let weighted = values * weight;
                pending[0] = weighted.mul_add(values, zero.load(&pending[0])).block();
                pending[1] = (weighted * values).mul_add(tilt, zero.load(&pending[1])).block();
                for (sum, column) in pending[2..].iter_mut().zip(&data.columns) {
                    *sum = weighted.mul_add(zero.constant(column[row]), zero.load(sum)).block();
                }
            }
        }
        if let Some(finished) = current {
            self.flush(zero, finished);
        }
    }

    #[inline(always)]
    fn flush<V: Vector>(&mut self, zero: V, first: usize) {
        let tier = self.numbering.tier;
        let count = self.series.len();
        self.extend();
        for (block, pending) in self.pending.chunks_exact_mut(count).enumerate().take(tier.blocks) {
            let constant =
                ((tier.distances(zero, block, 0.0) * 2.0 - 0.5 * tier.spacing) * tier.spacing).exp();
            pending[1] = (zero.load(&pending[1]) * constant).block();
            for (series, pending) in self.series.iter_mut().zip(pending) {
                let sums = &mut series[first + block * LANES..][..LANES];
                sums.iter_mut().zip(std::mem::take(pending).0).for_each(|(sum, addend)| *sum += addend);
            }
        }
    }

    /// Makes room for every bump that has been placed.
    #[inline(always)]
    pub fn extend(&mut self) {
        if self.series[0].len() < self.numbering.end {
            self.series.iter_mut().for_each(|series| series.resize(2 * self.numbering.end, 0.0));
        }
    }

    /// Factorises I + `ratio`·ΦᵀWΦ with the columns ΦᵀWC. `ratio` is the weights' variance over the noise's.
    #[inline(always)]
    pub fn factorise<R: Real>(&self, ratio: R, keep: bool) -> BandFactor<R> {
        let Tier { spacing, overlap, .. } = self.numbering.tier;
        let count = self.numbering.end;
        let mut factor =
            BandFactor::new(ratio.constant(0.0), overlap, self.series.len() - 2, keep.then_some(count));
        let mut overlaps = [ratio; MAX_BLOCKS * LANES];
        for apart in 1..overlap + 1 {
            overlaps[apart] = ratio * (-0.5 * (apart as f64 * spacing).powi(2)).exp();
        }
        let between = [&self.series[0][..], &self.series[1][..]];
        for row in 0..count {
            let left = row.min(overlap);
            for apart in 0..left + 1 {
                factor.next[left - apart] = overlaps[apart] * between[apart % 2][row - apart.div_ceil(2)];
            }
            factor.next[left] = factor.next[left] + 1.0;
            for (to, series) in factor.next[left + 1..].iter_mut().zip(&self.series[2..]) {
                *to = ratio.constant(series[row]);
            }
            factor.push(left);
        }
        factor
    }
}
