//! A likelihood behind a `dyn` call. Work in lanes crosses it in blocks, and is compiled for each likelihood.

use linalg_core::Block;
use rand::Rng;

use crate::instance::Instance;
use crate::likelihood::Likelihood;
use crate::link::{LARGEST_LOG, Size};
use crate::mirrored::{Mirrored, mirrored};
use crate::tilted::{Tilted, tilt};

/// The methods of [`Likelihood`], for sizes without the noise.
pub(crate) trait Erased: Send + Sync {
    fn terms(&self, y: f64, size: f64, f: f64) -> [f64; 3];
    fn constant(&self, y: f64, size: f64) -> f64;
    fn log_density(&self, y: f64, size: f64, f: f64) -> f64;
    fn information(&self, size: f64, f: f64) -> f64;
    fn moments(&self, size: f64, f: f64) -> (f64, f64);
    fn cdf(&self, y: f64, size: f64, f: f64) -> f64;
    fn overdispersion(&self) -> Option<f64>;
    fn draw(&self, size: f64, f: f64, rng: &mut dyn Rng) -> Option<f64>;
    fn tilt(&self, columns: &[Block; 4], out: &mut [Tilted]);
    fn mirrored(&self, columns: [&[f64]; 4]) -> Mirrored;
}

impl<L: Likelihood> Erased for Instance<L> {
    fn terms(&self, y: f64, size: f64, f: f64) -> [f64; 3] {
        self.likelihood.terms(y, self.total(size), f)
    }

    fn constant(&self, y: f64, size: f64) -> f64 {
        self.likelihood.constant(y, self.total(size))
    }

    fn log_density(&self, y: f64, size: f64, f: f64) -> f64 {
        let size = self.total(size);
        self.likelihood.terms(y, size, f)[0] + self.likelihood.constant(y, size)
    }

    fn information(&self, size: f64, f: f64) -> f64 {
        self.fisher(self.total(size), f)
    }

    fn moments(&self, size: f64, f: f64) -> (f64, f64) {
        self.likelihood.moments(self.total(size), f)
    }

    fn cdf(&self, y: f64, size: f64, f: f64) -> f64 {
        match L::LINK.size() {
            Size::ErrorBar => self.likelihood.cdf(y, self.total(size), f),
            _ if y < 0.0 => 0.0,
            Size::Trials if y >= size => 1.0,
            _ => self.likelihood.cdf(y, size, f.min(LARGEST_LOG)),
        }
    }

    fn overdispersion(&self) -> Option<f64> {
        self.likelihood.overdispersion()
    }

    fn draw(&self, size: f64, f: f64, rng: &mut dyn Rng) -> Option<f64> {
        self.likelihood.draw(self.total(size), f, rng)
    }

    fn tilt(&self, columns: &[Block; 4], out: &mut [Tilted]) {
        tilt(self, columns, out);
    }

    fn mirrored(&self, columns: [&[f64]; 4]) -> Mirrored {
        mirrored(self, columns)
    }
}
