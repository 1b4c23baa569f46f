//! Periods that are worth a likelihood: the highest peaks of a least-squares periodogram over the whole prior.

use std::f64::consts::TAU;

use gp_posterior::Dataset;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use crate::candidates::Candidate;
use crate::quantile::median;

/// Frequencies tried within the width of one peak.
const OVERSAMPLING: f64 = 6.0;
/// How many peaks are kept for a sine wave, and as many again for a wave with its first overtone.
const PEAKS: usize = 25;
/// Longer transforms leave the cache, and shorter ones are not worth planning.
const TRANSFORM_SIZES: std::ops::RangeInclusive<usize> = 64..=1 << 20;
/// The misfit of a sine wave, about this share of the data's spread, limits the best points more than error bars do.
const SINE_MISFIT: f64 = 0.1;
/// Keeps frequencies at which the sine and the cosine coincide on the data from dividing by nothing.
const RIDGE: f32 = 0.02;
/// The least determinant of their fit, where rounding defeats that ridge.
const LEAST_DETERMINANT: f32 = 1e-3;
/// Peaks closer than this share of a step in frequency are one.
const SAME_PEAK: f64 = 0.3;

/// The shortest period that a scan of these data reaches. Its memory grows with the cycles across them.
pub(crate) fn shortest_scanned(candidate: &Candidate, data: &Dataset, input: usize) -> f64 {
    /// This many take nearly a gigabyte.
    const MOST_CYCLES: f64 = 2_790_000.0;
    /// However few rows there are. A few cannot pick one cycle out of more.
    const FEWEST_CYCLES: f64 = 50_000.0;
    /// For a kernel that keeps its phase across any gap, so that each row tests every cycle.
    const COHERENT_CYCLES_A_ROW: f64 = 10_000.0;
    /// For one that does not, and needs rows within a few cycles of each other.
    const CYCLES_A_ROW: f64 = 20.0;
    let each = if candidate.repeats() { COHERENT_CYCLES_A_ROW } else { CYCLES_A_ROW };
    data.spans[input] / (each * data.count() as f64).clamp(FEWEST_CYCLES, MOST_CYCLES)
}

/// Σ value·exp(−2πi·k·phase) for k from 0 to `count`, by FFTs of bands of frequencies.
fn transform(phases: &[f64], values: &[f64], count: usize) -> Vec<Complex32> {
    // A band fills the middle quarter of a transform, where spreading a value over two bins hardly blurs it.
    let size = (4 * count).next_power_of_two().clamp(*TRANSFORM_SIZES.start(), *TRANSFORM_SIZES.end());
    let band = size / 4;
    let fft = FftPlanner::new().plan_fft_forward(size);
    let mut sums = Vec::with_capacity(count + band);
    let mut bins = vec![Complex32::ZERO; size];
    while sums.len() < count {
        let centre = (sums.len() + band / 2) as f64;
        bins.fill(Complex32::ZERO);
        for (phase, value) in phases.iter().zip(values) {
            let shifted = Complex32::from_polar(*value as f32, (-TAU * (centre * phase).fract()) as f32);
            let place = phase * size as f64;
            bins[place as usize % size] += shifted * (1.0 - place.fract()) as f32;
            bins[(place as usize + 1) % size] += shifted * place.fract() as f32;
        }
        fft.process(&mut bins);
        sums.extend(&bins[size - band / 2..]);
        sums.extend(&bins[..band / 2]);
    }
    sums
}

/// The variance that a sine wave and a constant explain, at multiples of 1/(span·[`OVERSAMPLING`]).
fn powers(data: &Dataset, input: usize, count: usize) -> Vec<f32> {
    let phases: Vec<f64> =
        data.x.along(input).iter().map(|x| x / (data.spans[input] * OVERSAMPLING)).collect();
    let floor = data.err.clone().map_or(0.0, |mut err| median(&mut err)).max(SINE_MISFIT * data.spread);
    let weight = |row: usize| data.err.as_ref().map_or(1.0, |err| (floor / err[row].hypot(floor)).powi(2));
    let total: f64 = (0..data.count()).map(weight).sum();
    let weights: Vec<f64> = (0..data.count()).map(|row| weight(row) / total).collect();
    let mean: f64 = data.y.iter().zip(&weights).map(|(y, weight)| (y - data.mean) * weight).sum();
    let values: Vec<f64> = data
        .y
        .iter()
        .zip(&weights)
        .map(|(y, weight)| (y - data.mean - mean) / data.spread * weight)
        .collect();
    let (signal, window) =
        rayon::join(|| transform(&phases, &values, count), || transform(&phases, &weights, 2 * count));
    let power = |k: usize| {
        let y = signal[k];
        let once = window[k];
        let twice = window[2 * k];
        let cosines = 0.5 * (1.0 + twice.re) - once.re * once.re + RIDGE;
        let sines = 0.5 * (1.0 - twice.re) - once.im * once.im + RIDGE;
        let cross = 0.5 * twice.im - once.re * once.im;
        let determinant = (cosines * sines - cross * cross).max(LEAST_DETERMINANT);
        (sines * y.re * y.re + cosines * y.im * y.im - 2.0 * cross * y.re * y.im) / determinant
    };
    (0..count).map(power).collect()
}

/// The periods of the sharpest spikes in the spectrum of values at `x`, which ascend from zero, among those with so many
/// `cycles` across them. Each comes with its power over that of the frequencies around it, the highest first.
pub(crate) fn spikes(x: &[f64], values: &[f64], cycles: std::ops::RangeInclusive<f64>) -> Vec<(f64, f64)> {
    /// The spectrum is taken to be level across this many of the frequencies that are tried.
    const AROUND: usize = 120;
    let length = x[x.len() - 1] * OVERSAMPLING;
    let [first, last] = [cycles.start(), cycles.end()].map(|cycles| (cycles * OVERSAMPLING) as usize);
    let unit = values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    let phases: Vec<f64> = x.iter().map(|x| x / length).collect();
    let values: Vec<f64> = values.iter().map(|value| value / unit).collect();
    let powers: Vec<f64> =
        transform(&phases, &values, last + 2).iter().map(|sum| f64::from(sum.norm_sqr())).collect();
    let spike = |start: usize| {
        let is_peak = |&k: &usize| powers[k] > powers[k - 1] && powers[k] >= powers[k + 1];
        let k = (start..=last.min(start + AROUND / 4 - 1))
            .filter(is_peak)
            .max_by(|&a, &b| powers[a].total_cmp(&powers[b]))?;
        let reach = (AROUND / 2).min(k);
        let usual = median(&mut powers[k - reach..=(k + reach).min(last)].to_vec());
        let place = k as f64
            + 0.5 * (powers[k + 1] - powers[k - 1]) / (2.0 * powers[k] - powers[k - 1] - powers[k + 1]);
        Some((length / place, powers[k] / usual))
    };
    let mut spikes: Vec<(f64, f64)> = (first..=last).step_by(AROUND / 4).filter_map(spike).collect();
    spikes.sort_by(|a, b| b.1.total_cmp(&a.1));
    spikes
}

/// Periods between `shortest` and `longest`, close to each promising peak.
pub(super) fn promising_periods(data: &Dataset, input: usize, (shortest, longest): (f64, f64)) -> Vec<f64> {
    let length = data.spans[input] * OVERSAMPLING;
    let first = ((length / longest).ceil() as usize).max(1);
    let last = (length / shortest) as usize;
    if first > last {
        return Vec::new();
    }
    let powers = powers(data, input, 2 * last + 4);
    let mut found: Vec<f64> = Vec::new();
    for overtone in [0.0, 1.0] {
        let power = |k: usize| powers[k] + overtone * powers[2 * k];
        let mut peaks: Vec<usize> =
            (first..=last).filter(|&k| power(k) > power(k - 1) && power(k) >= power(k + 1)).collect();
        peaks.sort_unstable_by(|&a, &b| power(b).total_cmp(&power(a)).then(a.cmp(&b)));
        for &k in peaks.iter().take(PEAKS) {
            let before = power(k - 1);
            let top = power(k);
            let after = power(k + 1);
            let place = k as f64 + f64::from(0.5 * (after - before) / (2.0 * top - before - after));
            found.extend(found.iter().all(|other| (other - place).abs() > SAME_PEAK).then_some(place));
        }
    }
    found.into_iter().map(|place| length / place).collect()
}
