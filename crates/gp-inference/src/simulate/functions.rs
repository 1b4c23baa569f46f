//! Test functions on the range from 0 to 1.

use std::f64::consts::TAU;

/// What simulated data are drawn from.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// A function of one input.
    Formula(fn(f64) -> f64),
    /// A function of two inputs, seen on a square of pixels.
    Image(fn(f64, f64) -> f64),
    /// Brownian motion of amplitude 1.
    RandomWalk,
    /// A draw from the model's own prior.
    Prior,
}

/// Each shape with its name.
pub const FUNCTIONS: [(&str, Shape); 13] = [
    ("damped-sine", Shape::Formula(|x| (30.0 * x).sin() * (-3.0 * x).exp())),
    ("sine", Shape::Formula(|x| (2.0 * TAU * x).sin())),
    ("line", Shape::Formula(|x| 2.0 * x - 1.0)),
    ("exponential", Shape::Formula(|x| (3.0 * (x - 1.0)).exp())),
    ("bump", Shape::Formula(|x| (-0.5 * ((x - 0.5) / 0.08).powi(2)).exp())),
    (
        "two-humps",
        Shape::Formula(|x| 2e4 * x.powi(11) * (1.0 - x).powi(6) + 1e3 * x.powi(3) * (1.0 - x).powi(10)),
    ),
    ("logistic", Shape::Formula(|x| (1.0 + (-20.0 * (x - 0.5)).exp()).recip())),
    ("kink", Shape::Formula(|x| 2.0 * (x - 0.4).abs())),
    ("chirp", Shape::Formula(|x| (TAU * 0.5 * 12f64.powf(x)).sin())),
    ("trend-and-season", Shape::Formula(|x| 6.0 * x + 3.0 * x * x + 0.5 * (20.0 * TAU * x).sin())),
    (
        "ripples",
        Shape::Image(|x, z| {
            (30.0 * (x - 0.3).hypot(z - 0.4)).cos() * (-2.5 * (x - 0.3).hypot(z - 0.4)).exp()
        }),
    ),
    ("random-walk", Shape::RandomWalk),
    ("prior", Shape::Prior),
];
