//! Seeded random numbers.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A seeded stream of standard normal numbers.
pub(crate) struct Normals(Xoshiro256PlusPlus);

impl Normals {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn draw(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }
}
