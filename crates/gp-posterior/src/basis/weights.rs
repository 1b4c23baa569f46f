//! The posterior of the bumps' weights at one setting, and the function that it gives.

use std::ops::Range;

use linalg_core::{Block, LANES, Vector};

use super::band::BandFactor;
use super::bumps::{MAX_BLOCKS, Numbering, Place, Sums, Tier};
use crate::normals::Normals;
use crate::observations::{NoiseSplit, Observations};
use crate::packed;
use crate::solver::Conditional;

/// One setting, as the basis solver sees it.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub variance: f64,
    pub scale: f64,
    /// The extra variance of each class of rows.
    pub extras: &'a [f64],
    pub split: NoiseSplit<'a>,
    pub tier: Tier,
}

impl Setting<'_> {
    fn weight_variance(&self) -> f64 {
        self.variance * self.tier.weight_variance()
    }

    /// The variance of a bump's weight over that of the noise.
    pub fn ratio(&self) -> f64 {
        self.weight_variance() / self.split.multiple
    }

    pub fn numbering(&self) -> Numbering {
        Numbering::new(self.tier, self.scale)
    }
}

/// The posterior mean of the weights, for each of the observations' columns.
#[inline(always)]
fn mean_weights(factor: &BandFactor<f64>, setting: &Setting, width: usize) -> Vec<Vec<f64>> {
    let mut weights: Vec<Vec<f64>> = Vec::new();
    for column in 0..width {
        weights.push(factor.solve(column));
        weights[column].iter_mut().for_each(|weight| *weight *= setting.ratio());
    }
    weights
}

/// The values of the bumps that cover a point, or their derivatives.
#[inline(always)]
fn covering<V: Vector>(zero: V, setting: &Setting, fraction: f64, is_slope: bool) -> [Block; MAX_BLOCKS] {
    let mut values = [Block::default(); MAX_BLOCKS];
    let tier = setting.tier;
    for block in 0..tier.blocks {
        let factor = if is_slope {
            tier.distances(zero, block, fraction) * (-2.0 / setting.scale)
        } else {
            zero + 1.0
        };
        values[block] = (tier.values(zero, block, fraction) * factor).block();
    }
    values
}

/// The products of `values` with the first of `weights`, added up within each lane.
#[inline(always)]
fn products<V: Vector>(zero: V, values: &[Block], weights: &[f64]) -> V {
    let mut sum = zero;
    for (values, weights) in values.iter().zip(weights.as_chunks::<LANES>().0) {
        sum = zero.load(values).mul_add(zero.load(&Block(*weights)), sum);
    }
    sum
}

#[inline(always)]
fn total<V: Vector>(lanes: V) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.block().0;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// The packed CᵀS⁻¹C from explicit residuals. It costs a pass over the data, but nothing in it cancels.
#[inline(always)]
pub(super) fn gram_from_residuals<V: Vector>(
    zero: V,
    data: &Observations,
    sums: &Sums,
    setting: &Setting,
    gram: &mut [f64],
) {
    let width = data.columns.len();
    let tier = setting.tier;
    let weights = mean_weights(&sums.factorise(setting.ratio(), true), setting, width);
    for (entry, (a, b)) in gram.iter_mut().zip(packed::entries(width)) {
        *entry = ndarray::aview1(&weights[a]).dot(&ndarray::aview1(&weights[b])) / setting.weight_variance();
    }
    let mut numbering = setting.numbering();
    let mut residuals = vec![0.0; width];
    for (row, &x) in data.x().along(0).iter().enumerate() {
        let (first, fraction) = numbering.place(x);
        let values = covering(zero, setting, fraction, false);
        let precision = data.weight(setting.split.shape, row) / setting.split.multiple;
        for a in 0..width {
            residuals[a] =
                data.columns[a][row] - total(products(zero, &values[..tier.blocks], &weights[a][first..]));
            for b in 0..a + 1 {
                gram[packed::at(a, b)] += precision * residuals[a] * residuals[b];
            }
        }
    }
}

/// The sums over the data in `rows`, and the places of ascending `targets` among the same bumps.
#[inline(always)]
pub(super) fn lay_out<V: Vector>(
    zero: V,
    (data, mut rows): (&Observations, Range<usize>),
    setting: &Setting,
    targets: &[(f64, usize)],
) -> (Sums, Vec<Place>) {
    let x = data.x().along(0);
    let width = data.columns.len();
    let mut sums = Sums::new(setting.numbering(), width);
    let mut places = Vec::new();
    for target in targets.iter().map(|target| target.0).chain([f64::INFINITY]) {
        let end = rows.start + x[rows.clone()].iter().take_while(|&&x| x <= target).count();
        sums.add(zero, data, setting.split.shape, std::mem::replace(&mut rows.start, end)..end);
        places.extend(target.is_finite().then(|| sums.numbering.place(target)));
    }
    sums.extend();
    (sums, places)
}

/// Conditions the `targets` that were laid out. With `normals` it draws. Returns whether every pivot was sound.
#[inline(always)]
pub(super) fn condition<V: Vector>(
    zero: V,
    (sums, places): (&Sums, &[Place]),
    setting: &Setting,
    (targets, is_slope): (&[(f64, usize)], bool),
    normals: Option<&mut Normals>,
    result: &mut Conditional,
) -> bool {
    let (width, count) = result.means.dim();
    let tier = setting.tier;
    let factor = sums.factorise(setting.ratio(), true);
    let mut weights = mean_weights(&factor, setting, width);
    match normals {
        Some(normals) => {
            for _ in 0..result.spread.len() / count {
                let scaled =
                    |row| normals.draw() * (factor.inverse_pivot(row) * setting.weight_variance()).sqrt();
                weights.push(factor.solve_upper(scaled));
            }
        }
        None => variances(
            zero,
            (&factor, weights[0].len()),
            setting,
            places,
            (targets, is_slope),
            &mut result.spread,
        ),
    }
    for (&(first, fraction), &(_, target)) in places.iter().zip(targets) {
        let values = covering(zero, setting, fraction, is_slope);
        for (column, weights) in weights.iter().enumerate() {
            let to = match column.checked_sub(width) {
                Some(draw) => &mut result.spread[draw * count + target],
                None => &mut result.means[(column, target)],
            };
            *to = total(products(zero, &values[..tier.blocks], &weights[first..]));
        }
    }
    factor.determinant.ln().is_finite()
}

/// Takahashi's recurrence gives the band of the weights' covariance from the last row up.
#[inline(always)]
fn variances<V: Vector>(
    zero: V,
    (factor, count): (&BandFactor<f64>, usize),
    setting: &Setting,
    places: &[Place],
    (targets, is_slope): (&[(f64, usize)], bool),
    out: &mut [f64],
) {
    /// The rows that are kept: more than the widest band.
    const RING: usize = 64;
    const MIDDLE: usize = MAX_BLOCKS * LANES;
    let tier = setting.tier;
    let cover = setting.tier.cover();
    // Entry (i, j) is at [i % RING][MIDDLE + j − i].
    let mut band = vec![[0.0; 2 * MIDDLE + 1]; RING];
    let mut waiting = places.iter().zip(targets).rev().peekable();
    for row in (places[0].0..count).rev() {
        let mut right = [zero; MAX_BLOCKS];
        for (below, multiplier) in factor.below(row) {
            let entries = band[below % RING][MIDDLE + row + 1 - below..].as_chunks::<LANES>().0;
            for block in 0..tier.blocks {
                right[block] =
                    zero.load(&Block(entries[block])).mul_add(zero.constant(-multiplier), right[block]);
            }
        }
        for block in 0..tier.blocks {
            band[row % RING][MIDDLE + 1 + block * LANES..][..LANES].copy_from_slice(&right[block].block().0);
        }
        for apart in 1..cover + 1 {
            band[(row + apart) % RING][MIDDLE - apart] = band[row % RING][MIDDLE + apart];
        }
        let explained: f64 = factor
            .below(row)
            .map(|(below, multiplier)| multiplier * band[row % RING][MIDDLE + below - row])
            .sum();
        band[row % RING][MIDDLE] = factor.inverse_pivot(row) - explained;
        while let Some((&(_, fraction), &(_, target))) = waiting.next_if(|(place, _)| place.0 == row) {
            let values = covering(zero, setting, fraction, is_slope);
            let mut sum = zero;
            for k in 0..cover {
                let along = products(zero, &values[..tier.blocks], &band[(row + k) % RING][MIDDLE - k..]);
                sum = along.mul_add(zero.constant(values[k / LANES].0[k % LANES]), sum);
            }
            out[target] = total(sum) * setting.weight_variance();
        }
    }
}
