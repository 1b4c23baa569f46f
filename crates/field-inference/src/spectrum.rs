//! The spectrum of any stationary kernel, from its values on the torus.

use gp_posterior::Field;
use kernels::{Entries, Kernel, Points};
use linalg_core::Matrix;
use ndarray::Array1;
use rayon::prelude::*;

use crate::torus::{Modes, Torus};

/// Opposite edges count as apart once the way round between them has less than this correlation.
const UNTIED: f64 = 0.04;
/// Above this correlation the way round, the tie distorts the fit.
const TIED: f64 = 0.25;
/// Padding stops growing once the torus has this many points, for the sake of time and memory.
const LARGE_TORUS: f64 = 2.5e6;
/// A torus may always have this many times the field's points.
const LEAST_GROWTH: f64 = 1.5;
/// The most padding along an input, in lengths of the field. A volume gets less, since it pays the cube.
const MOST_PADDING: f64 = 2.0;
const MOST_VOLUME_PADDING: f64 = 1.0;
/// Even the shortest scale gets this many nodes of padding.
const LEAST_PADDING: usize = 4;
/// Covariances and powers under this share of the largest are lost in the rounding of the transform.
const ROUNDING: f64 = 1e-13;
/// The kernel is faded out around this many turns of the torus, so that it is whole at one and gone at two.
const FADE_CENTRE: f64 = 1.3;
const FADE_STEEPNESS: f64 = 40.0;
/// The constant keeps at least this share of its power, so that its amplitude has a log.
const LEAST_CONSTANT: f64 = 1e-3;
/// Rows of covariances are computed this many at a time, which bounds their memory.
const ROWS_AT_ONCE: usize = 256;

fn covariances(kernel: &Kernel, theta: &[f64], from: &Points, to: &Points) -> Vec<f64> {
    let mut out = Matrix::default();
    kernel.covariance(theta, Entries::Between(from, to), &mut out, &mut Matrix::default());
    out.column(0).to_vec()
}

fn point(kernel: &Kernel, share: f64) -> Points {
    Points::from_fn(1, kernel.spans.len(), |_, input| share * kernel.spans[input])
}

/// Whether moving two points together leaves their covariance as it is.
pub fn is_stationary(kernel: &Kernel, theta: &[f64]) -> bool {
    /// Distances halve this many times, to meet any scale.
    const DISTANCES: usize = 12;
    /// Two unrelated places, as shares of the span.
    const PLACES: [f64; 2] = [0.1, 0.45];
    /// Moving the points rounds their distances by less than this changes a correlation.
    const TOLERANCE: f64 = 1e-7;
    let around = |share: f64| {
        let others = Points::from_fn(DISTANCES, kernel.spans.len(), |k, input| {
            (share + f64::from(k > 0) * 0.5f64.powi(k as i32)) * kernel.spans[input]
        });
        covariances(kernel, theta, &others, &point(kernel, share))
    };
    let [here, there] = PLACES.map(around);
    here.iter().zip(&there).all(|(a, b)| (a - b).abs() <= TOLERANCE * here[0])
}

/// How many nodes along an input the correlation takes to fall below `level` for good, up to `most`.
fn reach(kernel: &Kernel, theta: &[f64], (input, step): (usize, f64), level: f64, most: usize) -> usize {
    let line =
        Points::from_fn(most, kernel.spans.len(), |k, along| f64::from(along == input) * k as f64 * step);
    let values = covariances(kernel, theta, &line, &point(kernel, 0.0));
    1 + values.iter().rposition(|value| value.abs() > level * values[0]).unwrap_or(0)
}

/// The nodes to add along each input.
pub(crate) fn padding(kernel: &Kernel, theta: &[f64], field: &Field) -> Vec<usize> {
    let growth = (LARGE_TORUS / field.count() as f64).max(LEAST_GROWTH).powf((field.0.len() as f64).recip());
    let along = |(input, axis): (usize, &gp_posterior::FieldAxis)| {
        let most = (axis.points as f64
            * (growth - 1.0).min(if field.0.len() > 2 { MOST_VOLUME_PADDING } else { MOST_PADDING }))
        .ceil() as usize;
        reach(kernel, theta, (input, axis.step()), UNTIED, most).max(LEAST_PADDING)
    };
    field.0.iter().enumerate().map(along).collect()
}

/// Whether opposite edges of the field are still clearly correlated the way round the torus.
pub(crate) fn ties_edges(kernel: &Kernel, theta: &[f64], field: &Field, torus: &Torus) -> bool {
    field.0.iter().enumerate().any(|(input, axis)| {
        let round = torus.padded[3 - field.0.len() + input] - axis.points + 1;
        let ends = Points::from_fn(2, kernel.spans.len(), |k, along| {
            f64::from(along == input) * (k * round) as f64 * axis.step()
        });
        let values = covariances(kernel, theta, &ends, &point(kernel, 0.0));
        values[1].abs() > TIED * values[0]
    })
}

/// The standard deviation of each entry of the modes, for the kernel plus a constant of this variance.
pub(crate) fn amplitudes(
    kernel: &Kernel,
    theta: &[f64],
    field: &Field,
    torus: &Torus,
    level_variance: f64,
) -> Modes {
    let first = 3 - field.0.len();
    let padded = torus.padded;
    // Summing the kernel round and round the torus samples its true spectrum. Two turns are enough if it fades out.
    let lengths: [usize; 3] = std::array::from_fn(|axis| {
        axis.checked_sub(first).map_or(1, |input| {
            reach(kernel, theta, (input, field.0[input].step()), ROUNDING, 2 * padded[axis])
        })
    });
    let fades = [0, 1, 2].map(|axis| {
        let fade = |k: usize| {
            (1.0 + (FADE_STEEPNESS * (k as f64 / padded[axis] as f64 - FADE_CENTRE)).exp()).recip()
        };
        (0..lengths[axis]).map(fade).collect::<Vec<f64>>()
    });
    let images = |axis: usize, k: usize| {
        [k % padded[axis], (2 * padded[axis] - k) % padded[axis]].into_iter().take(1 + usize::from(k > 0))
    };
    let mut wrapped = vec![0.0; torus.count()];
    let origin = point(kernel, 0.0);
    let row = |index: usize| {
        let at = |k: usize, input: usize| {
            [index / lengths[1], index % lengths[1], k][first + input] as f64 * field.0[input].step()
        };
        let values = covariances(kernel, theta, &Points::from_fn(lengths[2], field.0.len(), at), &origin);
        let mut row = vec![0.0; padded[2]];
        let fade = fades[0][index / lengths[1]] * fades[1][index % lengths[1]];
        for (row_part, (values, fades)) in
            values.chunks(padded[2]).zip(fades[2].chunks(padded[2])).enumerate()
        {
            for (k, (value, own)) in values.iter().zip(fades).enumerate() {
                row[k] += value * own * fade;
                row[if k == 0 { 0 } else { padded[2] - k }] +=
                    value * own * fade * f64::from(k + row_part > 0);
            }
        }
        row
    };
    for indices in (0..lengths[0] * lengths[1]).collect::<Vec<_>>().chunks(ROWS_AT_ONCE) {
        for (index, row) in
            indices.iter().zip(indices.par_iter().map(|&index| row(index)).collect::<Vec<_>>())
        {
            for (i, j) in
                images(0, index / lengths[1]).flat_map(|i| images(1, index % lengths[1]).map(move |j| (i, j)))
            {
                wrapped[(i * padded[1] + j) * padded[2]..]
                    .iter_mut()
                    .zip(&row)
                    .for_each(|(sum, value)| *sum += value);
            }
        }
    }
    let variance = covariances(kernel, theta, &origin, &origin)[0];
    let transform = torus.analyse(&wrapped, padded);
    let mut power =
        Array1::from_shape_fn(torus.length(), |entry| (transform[entry & !1] / torus.weight(entry)).max(0.0));
    // The rounding of the transform is then smooth in the hyperparameters.
    power += ROUNDING * power.fold(0.0, |most, &own| f64::max(most, own));
    // The turns add to the variance, all of it in the constant.
    power[0] = (power[0] - (wrapped[0] - variance) * torus.count() as f64).max(LEAST_CONSTANT * power[0])
        + level_variance * torus.count() as f64;
    power[1] = power[0];
    power.mapv_into(f64::sqrt)
}
