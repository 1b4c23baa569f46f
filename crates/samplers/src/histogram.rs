//! A density of one variable that is constant within each of many cells.

use std::sync::Arc;

use grid_inference::log_sum_exp;
use rand::{Rng, RngExt};

#[derive(Debug)]
pub(crate) struct Histogram {
    edges: Arc<[f64]>,
    log_densities: Vec<f64>,
    /// The probability below the upper edge of each cell.
    cumulative: Vec<f64>,
}

/// The cell that holds `x`, among ascending edges.
pub(crate) fn cell_of(edges: &[f64], x: f64) -> Option<usize> {
    edges.partition_point(|&edge| edge <= x).checked_sub(1).filter(|cell| cell + 1 < edges.len())
}

impl Histogram {
    /// Takes each cell's log density, up to a constant.
    pub fn new(edges: Arc<[f64]>, mut log_densities: Vec<f64>) -> Self {
        let log_masses: Vec<f64> = log_densities
            .iter()
            .zip(edges.windows(2))
            .map(|(own, cell)| own + (cell[1] - cell[0]).ln())
            .collect();
        let total = log_sum_exp(log_masses.iter().copied());
        log_densities.iter_mut().for_each(|own| *own -= total);
        let cumulative = log_masses.iter().scan(0.0, |sum, mass| {
            *sum += (mass - total).exp();
            Some(*sum)
        });
        Self { cumulative: cumulative.collect(), edges, log_densities }
    }

    pub fn draw(&self, rng: &mut impl Rng) -> f64 {
        let probability = rng.random::<f64>() * self.cumulative[self.cumulative.len() - 1];
        let cell =
            self.cumulative.partition_point(|&below| below <= probability).min(self.cumulative.len() - 1);
        self.edges[cell] + rng.random::<f64>() * (self.edges[cell + 1] - self.edges[cell])
    }

    pub fn log_density(&self, x: f64) -> f64 {
        cell_of(&self.edges, x).map_or(f64::NEG_INFINITY, |cell| self.log_densities[cell])
    }
}
