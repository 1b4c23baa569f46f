//! A field's grid inside a larger periodic one, and the orthonormal Fourier transform on that.

use std::f64::consts::SQRT_2;
use std::sync::Arc;

use gp_posterior::Field;
use ndarray::Array1;
use num_complex::Complex64;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::StandardNormal;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner};

/// Rows are transposed this many at a time, so that whole cache lines are written.
const ROWS: usize = 8;

/// The real and the imaginary part of each wave in turn. Only half of the last input's frequencies are kept, and
/// they change slowest, which saves a transposition.
pub(crate) type Modes = Array1<f64>;

/// The number of nodes along three axes, of which the field's are the last.
pub(crate) fn shape(field: &Field) -> [usize; 3] {
    std::array::from_fn(|axis| (axis + field.0.len()).checked_sub(3).map_or(1, |input| field.0[input].points))
}

pub(crate) struct Torus {
    pub nodes: [usize; 3],
    pub padded: [usize; 3],
    real: (Arc<dyn RealToComplex<f64>>, Arc<dyn ComplexToReal<f64>>),
    /// Forward and then inverse, along the first two axes.
    complex: [[Arc<dyn Fft<f64>>; 2]; 2],
}

/// The least even length from `least` on whose transform is quick.
fn quick_length(least: usize) -> usize {
    let is_quick =
        |&length: &usize| [2, 3, 5].iter().fold(length, |rest, prime| rest / prime_part(rest, *prime)) == 1;
    (least.next_multiple_of(4)..).step_by(4).find(is_quick).unwrap_or(least)
}

fn prime_part(number: usize, prime: usize) -> usize {
    if number.is_multiple_of(prime) { prime * prime_part(number / prime, prime) } else { 1 }
}

impl Torus {
    /// Adds at least this many nodes along each input.
    pub fn new(field: &Field, padding: &[usize]) -> Self {
        let nodes = shape(field);
        let padded: [usize; 3] = std::array::from_fn(|axis| {
            (axis + padding.len())
                .checked_sub(3)
                .map_or(1, |input| quick_length(nodes[axis] + padding[input]))
        });
        let mut real = RealFftPlanner::new();
        let mut complex = FftPlanner::new();
        Self {
            nodes,
            padded,
            real: (real.plan_fft_forward(padded[2]), real.plan_fft_inverse(padded[2])),
            complex: [
                [0, 1].map(|axis| complex.plan_fft_forward(padded[axis])),
                [0, 1].map(|axis| complex.plan_fft_inverse(padded[axis])),
            ],
        }
    }

    /// The number of its points.
    pub fn count(&self) -> usize {
        self.padded.iter().product()
    }

    fn plane(&self) -> usize {
        self.padded[0] * self.padded[1]
    }

    /// The length of [`Modes`].
    pub fn length(&self) -> usize {
        self.plane() * (self.padded[2] + 2)
    }

    /// What makes the transform orthonormal at an entry of [`Modes`]. Most waves also stand for their mirror image.
    pub fn weight(&self, entry: usize) -> f64 {
        let is_own_mirror = (entry / (2 * self.plane())).is_multiple_of(self.padded[2] / 2);
        (if is_own_mirror { 1.0 } else { SQRT_2 }) / (self.count() as f64).sqrt()
    }

    /// A function of each mode's cycles per node along the three axes.
    pub fn per_mode(&self, value: impl Fn([f64; 3]) -> f64) -> Modes {
        let [rows, columns, last] = self
            .padded
            .map(|count| (0..count).map(|k| k.min(count - k) as f64 / count as f64).collect::<Vec<f64>>());
        let mut modes = Vec::with_capacity(self.length());
        for &c in &last[..=self.padded[2] / 2] {
            rows.iter().for_each(|&a| modes.extend(columns.iter().flat_map(|&b| [value([a, b, c]); 2])));
        }
        modes.into()
    }

    fn transform_planes(&self, waves: &mut [Complex64], direction: usize) {
        let [first, second] = &self.complex[direction];
        if self.padded[1] > 1 {
            second.process(waves);
        }
        if self.padded[0] > 1 {
            let mut turned = vec![Complex64::ZERO; self.plane()];
            let mut scratch = vec![Complex64::ZERO; first.get_inplace_scratch_len()];
            for plane in waves.chunks_mut(self.plane()) {
                turn(plane, self.padded[1], &mut turned);
                first.process_with_scratch(&mut turned, &mut scratch);
                turn(&turned, self.padded[0], plane);
            }
        }
    }

    /// The transform of values on a corner of this shape, with zero elsewhere.
    pub fn analyse(&self, values: &[f64], shape: [usize; 3]) -> Modes {
        let half = self.padded[2] / 2 + 1;
        let plane = self.plane();
        let mut modes = vec![0.0; self.length()];
        let waves: &mut [Complex64] = bytemuck::cast_slice_mut(&mut modes);
        let mut row = self.real.0.make_input_vec();
        let mut scratch = self.real.0.make_scratch_vec();
        let mut spectra = vec![Complex64::ZERO; ROWS.min(shape[1]) * half];
        for (sheet, values) in values.chunks(shape[1] * shape[2]).enumerate() {
            for (block, rows) in values.chunks(ROWS * shape[2]).enumerate() {
                for (values, spectrum) in rows.chunks(shape[2]).zip(spectra.chunks_mut(half)) {
                    row[..shape[2]].copy_from_slice(values);
                    row[shape[2]..].fill(0.0);
                    self.real
                        .0
                        .process_with_scratch(&mut row, spectrum, &mut scratch)
                        .expect("the planned lengths");
                }
                let start = sheet * self.padded[1] + block * ROWS;
                let inner = SQRT_2 * self.weight(0);
                for (k, waves) in waves.chunks_mut(plane).enumerate() {
                    let weight = if k == 0 || k + 1 == half { inner / SQRT_2 } else { inner };
                    waves[start..][..rows.len() / shape[2]]
                        .iter_mut()
                        .enumerate()
                        .for_each(|(r, wave)| *wave = spectra[r * half + k] * weight);
                }
            }
        }
        self.transform_planes(waves, 0);
        modes.into()
    }

    /// The transpose of [`Torus::analyse`].
    pub fn synthesise(&self, mut modes: Modes, shape: [usize; 3]) -> Vec<f64> {
        let half = self.padded[2] / 2 + 1;
        let plane = self.plane();
        let waves: &mut [Complex64] = bytemuck::cast_slice_mut(modes.as_slice_mut().expect("contiguous"));
        self.transform_planes(waves, 1);
        let mut row = self.real.1.make_output_vec();
        let mut scratch = self.real.1.make_scratch_vec();
        let mut spectra = vec![Complex64::ZERO; ROWS.min(shape[1]) * half];
        let mut values = Vec::with_capacity(shape.iter().product());
        for (sheet, first) in
            (0..shape[0]).flat_map(|sheet| (0..shape[1]).step_by(ROWS).map(move |first| (sheet, first)))
        {
            let start = sheet * self.padded[1] + first;
            let count = ROWS.min(shape[1] - first);
            let inner = self.weight(0) / SQRT_2;
            for (k, waves) in waves.chunks(plane).enumerate() {
                waves[start..][..count]
                    .iter()
                    .enumerate()
                    .for_each(|(r, wave)| spectra[r * half + k] = wave * inner);
            }
            for spectrum in spectra.chunks_mut(half).take(count) {
                [0, half - 1].into_iter().for_each(|k| spectrum[k] = (SQRT_2 * spectrum[k].re).into());
                self.real.1.process_with_scratch(spectrum, &mut row, &mut scratch).expect("real ends");
                values.extend_from_slice(&row[..shape[2]]);
            }
        }
        values
    }

    /// The transform of white noise on the whole torus.
    pub fn white(&self, rng: &mut Xoshiro256PlusPlus) -> Modes {
        let noise: Vec<f64> = (0..self.count()).map(|_| rng.sample(StandardNormal)).collect();
        self.analyse(&noise, self.padded)
    }
}

/// Transposes a matrix with rows of this length.
fn turn(from: &[Complex64], length: usize, to: &mut [Complex64]) {
    let rows = from.len() / length;
    from.chunks(length)
        .enumerate()
        .for_each(|(i, row)| row.iter().enumerate().for_each(|(j, wave)| to[j * rows + i] = *wave));
}
