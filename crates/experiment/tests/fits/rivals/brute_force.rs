//! Each rival against a sum over all of its forms, by the textbook's formulas and the priors of the docs.

use std::f64::consts::TAU;

use linalg_core::Eigen;
use ndarray::{Array1, Array2};

use super::*;

const ROWS: usize = 14;
const AT: f64 = 0.56;
const NOISE: f64 = 0.15;
const KERNEL: &str = "kernel = { type = 'matern32', scale = 0.5, amplitude = 1 }";
const REST: &str = "likelihood.noise = 0.15\nmean.level = { prior = 'normal', mu = 0, sigma = 2 }";

fn matern(a: f64, b: f64) -> f64 {
    let u = 3f64.sqrt() * (a - b).abs() / 0.5;
    4.0 + (1.0 + u) * (-u).exp()
}

/// One form of a model: its prior probability times its evidence, and the moments of the function at [`AT`].
struct Form {
    mass: f64,
    mean: f64,
    variance: f64,
}

fn condition(prior: f64, y: &[f64], kernel: impl Fn(f64, f64) -> f64, noise: impl Fn(usize) -> f64) -> Form {
    let x = even(ROWS);
    let covariance = Array2::from_shape_fn((ROWS, ROWS), |(i, j)| {
        kernel(x[i], x[j]) + f64::from(i == j) * noise(i).powi(2)
    });
    let eigen = Eigen::of(covariance.view()).unwrap();
    let inverse = eigen.map(f64::recip);
    let y = Array1::from(y.to_vec());
    let cross: Array1<f64> = x.iter().map(|&x| kernel(x, AT)).collect();
    Form {
        mass: prior * (-0.5 * y.dot(&inverse.dot(&y))).exp() / (eigen.values * TAU).product().sqrt(),
        mean: cross.dot(&inverse.dot(&y)),
        variance: kernel(AT, AT) - cross.dot(&inverse.dot(&cross)),
    }
}

/// Equally likely values of a log-uniform prior.
fn log_uniform(low: f64, high: f64, count: usize) -> impl Iterator<Item = (f64, f64)> + Clone {
    (0..count)
        .map(move |k| (low * (high / low).powf((k as f64 + 0.5) / count as f64), (count as f64).recip()))
}

/// Values of a standard normal number above `low`, each with its probability.
fn normal(low: f64, count: usize) -> Vec<(f64, f64)> {
    let values = (0..count).map(|k| low + (4.5 - low) * (k as f64 + 0.5) / count as f64);
    let total: f64 = values.clone().map(|z| (-0.5 * z * z).exp()).sum();
    values.map(|z| (z, (-0.5 * z * z).exp() / total)).collect()
}

/// Within this much log evidence, and this share of a standard deviation.
#[track_caller]
fn assert_agrees(rival: &str, kernel: &str, y: &[f64], forms: impl Iterator<Item = Form>, tolerance: f64) {
    let sums = forms.fold([0.0; 3], |[total, first, second], Form { mass, mean, variance }| {
        [total + mass, first + mass * mean, second + mass * (variance + mean * mean)]
    });
    let mean = sums[1] / sums[0];
    let sd = (sums[2] / sums[0] - mean * mean).sqrt();
    for method in ["auto", "nuts"] {
        let fitted =
            fit(&even(ROWS), y, &format!("{kernel}\n{REST}\n{}inference.method = '{method}'", only(rival)));
        let band = bands(&fitted, &[AT])[0];
        assert_near(band.mean, mean, tolerance * sd);
        assert_near(band.sd, sd, tolerance * sd);
        if !kernel.is_empty() {
            assert_near(fitted.summary.log_evidence.unwrap(), sums[0].ln(), 2.0 * tolerance);
        }
    }
}

#[test]
fn changing_noise() {
    let normals = noisy(&even(ROWS), |_| 0.0, NOISE, 1);
    let y: Vec<f64> = even(ROWS).iter().zip(normals).map(|(&x, z)| x + z * (3.0 * (x - 0.5)).exp()).collect();
    // So few rows allow one piece only, which has a quarter of the prior.
    let noise = |rise: f64| move |row: usize| NOISE * (rise * (row as f64 / (ROWS - 1) as f64 - 0.5)).exp();
    let forms =
        normal(-4.5, 90).into_iter().map(|(rise, prior)| condition(0.25 * prior, &y, matern, noise(rise)));
    assert_agrees("noise", KERNEL, &y, forms, 0.03);
}

#[test]
fn outliers() {
    let mut y = noisy(&even(ROWS), |x| x, NOISE, 2);
    y[7] += 2.0;
    let multiples = normal((2f64 / 6.0).ln() / 1.2, 16);
    let form = |set: u32, (z, prior): (f64, f64)| {
        // The share of outliers is beta(1, 20), and there is at least one.
        let count = set.count_ones() as usize;
        let draw =
            |k: usize| if k < count { 1.0 + k as f64 } else { 20.0 + (k - count) as f64 } / (21.0 + k as f64);
        let of_set = (0..ROWS).map(draw).product::<f64>() / (1.0 - 20.0 / (20.0 + ROWS as f64));
        condition(prior * of_set, &y, matern, |row| {
            NOISE * if set >> row & 1 == 1 { 6.0 * (1.2 * z).exp() } else { 1.0 }
        })
    };
    let sets = (1..1 << ROWS).filter(|set: &u32| set.count_ones() <= 3);
    assert_agrees(
        "outliers",
        KERNEL,
        &y,
        sets.flat_map(|set| multiples.iter().map(move |&own| form(set, own))),
        0.1,
    );
}

#[test]
fn jumps() {
    let x = even(ROWS);
    let y = noisy(&x, |x| 2.5 * f64::from(x > 0.35), NOISE, 3);
    let spread = ndarray::aview1(&y).std(0.0);
    let form = |gap: usize| {
        let side = |at: f64| f64::from(at > x[gap]) - 0.5;
        condition(
            0.5 / (ROWS - 1) as f64,
            &y,
            |a, b| matern(a, b) + spread * spread * side(a) * side(b),
            |_| NOISE,
        )
    };
    assert_agrees("jumps", KERNEL, &y, (0..ROWS - 1).map(form), 0.1);
}

#[test]
fn a_zoom() {
    let y = noisy(&even(ROWS), |x| 2.0 * (1.4 * (x + 0.02).ln()).sin(), NOISE, 4);
    let widths = log_uniform(0.3 / (ROWS - 1) as f64, 1.0, 30);
    let inside = (0..60).map(|k| ((f64::from(k) + 0.5) / 60.0, 0.25 / 60.0));
    let form = |(centre, of_centre): (f64, f64), (width, of_width): (f64, f64)| {
        let warp = |x: f64| ((x - centre) / width).asinh();
        let image = |x: f64| warp(x) / (warp(1.0) - warp(0.0));
        condition(of_centre * of_width, &y, |a, b| matern(image(a), image(b)), |_| NOISE)
    };
    let centres = [(0.0, 0.25), (1.0, 0.25)].into_iter().chain(inside);
    assert_agrees(
        "zoom",
        KERNEL,
        &y,
        centres.flat_map(|centre| widths.clone().map(move |width| form(centre, width))),
        0.1,
    );
}

#[test]
fn a_skew() {
    let y: Vec<f64> = noisy(&even(ROWS), |x| 4.0 * x - 2.0, 0.2, 5).into_iter().map(f64::exp).collect();
    let values = Array1::from(y.clone());
    let centre = values.mean().unwrap();
    let mut sorted = y.clone();
    sorted.sort_by(f64::total_cmp);
    let form = |(gap, prior): (f64, f64)| {
        let distances = &values - sorted[0] + gap;
        let unit = distances.ln().mean().unwrap().exp();
        let normal = condition(prior, &((distances / unit).ln() * unit + centre).to_vec(), matern, |_| NOISE);
        let distance = unit
            * ((normal.mean - centre) / unit + 0.5 * (normal.variance + NOISE * NOISE) / (unit * unit)).exp();
        Form {
            mean: sorted[0] - gap + distance,
            variance: distance.powi(2) * (normal.variance / (unit * unit)).exp_m1(),
            ..normal
        }
    };
    // A limit above has no evidence to speak of.
    let gaps = log_uniform(0.5 * (sorted[1] - sorted[0]), 3.0 * values.std(0.0), 80)
        .map(|(gap, prior)| (gap, 0.25 * prior));
    assert_agrees("skew", KERNEL, &y, gaps.chain([(sorted[0], 0.5)]).map(form), 0.1);
}

#[test]
fn a_line() {
    let y = noisy(&even(ROWS), |x| 2.0 * x, NOISE, 6);
    let slope = 4.0 * ndarray::aview1(&y).std(0.0);
    let form = condition(1.0, &y, |a, b| 4.0 + slope * slope * a * b, |_| NOISE);
    assert_agrees("line", "", &y, [form].into_iter(), 1e-6);
}

#[test]
fn a_trend() {
    let y = noisy(&even(ROWS), |x| 3.0 * x, NOISE, 7);
    let slope = 1.5 * ndarray::aview1(&y).std(0.0);
    let form = condition(1.0, &y, |a, b| matern(a, b) + slope * slope * (a - 0.5) * (b - 0.5), |_| NOISE);
    assert_agrees("trend", KERNEL, &y, [form].into_iter(), 1e-6);
}

#[test]
fn a_season() {
    const PERIOD: f64 = 0.35;
    let y = noisy(&even(ROWS), |x| (TAU * x / PERIOD).sin(), NOISE, 8);
    let width = 0.5 * ndarray::aview1(&y).std(0.0);
    let form = |(amplitude, of_log): (f64, f64), (z, of_decay): (f64, f64)| {
        let ratio = amplitude / width;
        let half_t =
            8.0 / (TAU * 3f64.sqrt()) * (1.0 + ratio * ratio / 3.0).powi(-2) * ratio * 1e4f64.ln() * of_log;
        // Four and a half steps allow two harmonics.
        let second = 2f64.powf(-2.0 * (1.5 + 1.2 * z));
        let shape = |turn: f64| (turn.cos() + second * (2.0 * turn).cos()) / (1.0 + second);
        condition(
            half_t * of_decay,
            &y,
            |a, b| matern(a, b) + amplitude * amplitude * shape(TAU * (a - b) / PERIOD),
            |_| NOISE,
        )
    };
    let decays = normal(-4.5, 30);
    let forms = log_uniform(0.01 * width, 100.0 * width, 60)
        .flat_map(|own| decays.iter().map(move |&decay| form(own, decay)));
    assert_agrees("seasons", &format!("{KERNEL}\nmean.periods = {PERIOD}"), &y, forms, 0.03);
}
