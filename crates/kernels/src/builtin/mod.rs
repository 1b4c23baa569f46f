//! The kernels that ship with gpsmooth. In their formulas u is the distance divided by `scale`.

mod matern;
mod mixtures;
mod oscillating;
mod spherical;
mod squared_exponential;
mod wandering;

pub use matern::{Matern12, Matern32, Matern52};
pub use mixtures::{Matern, RationalQuadratic};
pub use oscillating::{Cosine, Oscillator, Periodic};
pub use spherical::Spherical;
pub use squared_exponential::SquaredExponential;
pub use wandering::{Brownian, Spline};

use crate::Real;

#[inline(always)]
fn identity<R: Real, const SIZE: usize>(like: R) -> [[R; SIZE]; SIZE] {
    let mut matrix = [[like.constant(0.0); SIZE]; SIZE];
    for i in 0..SIZE {
        matrix[i][i] = like.constant(1.0);
    }
    matrix
}
