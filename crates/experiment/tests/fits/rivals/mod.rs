//! The models that the default tries beside the plain ones.

mod brute_force;
mod calibration;
mod features;
mod found;
mod maps;
mod rows;
mod seasons;

use super::*;

/// A config that requires one rival and refuses the others.
fn only(rival: &str) -> String {
    let names = ["noise", "outliers", "skew", "zoom", "line", "trend", "seasons", "jumps", "peaks"];
    names.map(|name| format!("rivals.{name} = {}\n", name == rival)).concat()
}

#[track_caller]
fn assert_says(fitted: &Smoothing, words: &str) {
    assert!(fitted.summary.finding.contains(words), "`{}` lacks `{words}`", fitted.summary.finding);
}

/// The share of a function that the bands hold.
fn coverage(bands: &[Band], truth: impl Iterator<Item = f64>) -> f64 {
    bands.iter().zip(truth).filter(|(band, truth)| (band.q025..band.q975).contains(truth)).count() as f64
        / bands.len() as f64
}
