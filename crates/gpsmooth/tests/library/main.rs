//! The library, used as its docs show.

mod builder;
mod noise_groups;
mod outside;
mod saved;

use gpsmooth::kernels::builtin::Matern32;
use gpsmooth::{Columns, Kernel, Posterior, Series, Smoother};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

fn even(count: usize) -> Vec<f64> {
    (0..count).map(|k| k as f64 / (count - 1) as f64).collect()
}

fn normals(count: usize, seed: u64) -> Vec<f64> {
    Xoshiro256PlusPlus::seed_from_u64(seed).sample_iter(StandardNormal).take(count).collect()
}

fn wave(x: f64) -> f64 {
    (6.0 * x).sin()
}

/// The wave, with each row's noise.
fn noisy_wave(count: usize, noise: impl Fn(usize) -> f64) -> Columns {
    let x = even(count);
    let y = normals(count, 1).into_iter().enumerate().map(|(row, normal)| wave(x[row]) + noise(row) * normal);
    Columns::xy(&x[..], y.collect::<Vec<f64>>())
}

fn labelled(name: &str, labels: &[&str], codes: impl Iterator<Item = usize>) -> Series {
    let labels = Some(labels.iter().map(|label| label.to_string()).collect());
    Series { labels, ..Series::new(name, codes.map(|code| code as f64).collect::<Vec<f64>>()) }
}

fn matern() -> Smoother {
    Smoother::new().kernel(Kernel::of::<Matern32>())
}

/// Saves a posterior and opens it again. The first value keeps the folder.
fn reopened(posterior: &Posterior) -> (tempfile::TempDir, Posterior) {
    let folder = tempfile::tempdir().unwrap();
    posterior.save(folder.path()).unwrap();
    let opened = Posterior::open(folder.path()).unwrap();
    (folder, opened)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}
