//! Joint draws of the hyperparameters and the function.

use ndarray::{Array2, ArrayView2, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Ensemble;
use crate::{Error, Result};

/// The most numbers in all draws together.
const MAX_DRAWN: usize = 100_000_000;
/// Draws whose setting cannot be factorised are replaced this many times.
const ATTEMPTS: usize = 5;

impl Ensemble {
    /// The most points at which [`Ensemble::draw`] can make joint draws.
    pub fn draw_limit(&self) -> usize {
        self.active().map(|part| part.engine.draw_limit()).min().unwrap_or(usize::MAX)
    }

    /// Joint draws of the hyperparameters and the function: a row for each point and a column for each draw.
    pub fn draw(&self, points: ArrayView2<f64>, count: usize, seed: u64) -> Result<Array2<f64>> {
        let (targets, rows) = (self.locate(points)?, points.nrows());
        if count > 0 && rows > self.draw_limit() || count.saturating_mul(rows.max(1)) > MAX_DRAWN {
            let most = self.draw_limit().min(MAX_DRAWN / count);
            return Err(Error::Input(format!(
                "{count} joint draws can be made at {most} points at most, not {rows}"
            )));
        }
        let mut draws = Array2::from_elem((rows, count), self.data.dataset.y[0]);
        let (mut rng, pooled) =
            (Xoshiro256PlusPlus::seed_from_u64(seed), self.parts.iter().map(|part| part.pool.nrows()).sum());
        let mut pending: Vec<usize> = (0..count).filter(|_| rows > 0 && pooled > 0).collect();
        for _ in 0..ATTEMPTS {
            let picks: Vec<(usize, usize)> =
                pending.drain(..).map(|column| (column, rng.random_range(0..pooled))).collect();
            let mut first = 0;
            for part in &self.parts {
                let own = first..first + part.pool.nrows();
                let (columns, chosen): (Vec<usize>, Vec<usize>) = picks
                    .iter()
                    .filter(|(_, pick)| own.contains(pick))
                    .map(|(column, pick)| (column, pick - first))
                    .unzip();
                first = own.end;
                if columns.is_empty() {
                    continue;
                }
                let (settings, seeds) = (
                    part.pool.select(Axis(0), &chosen),
                    columns.iter().map(|_| rng.random()).collect::<Vec<u64>>(),
                );
                let made = rayon::scope(|_| {
                    part.engine.sample(settings.view(), &targets, part.candidate.shared(), &seeds, 1)
                });
                for (column, draw) in columns.into_iter().zip(made) {
                    match draw {
                        Some(draw) => draws.column_mut(column).assign(&ndarray::aview1(&draw.first())),
                        None => pending.push(column),
                    }
                }
            }
        }
        if pending.is_empty() {
            Ok(draws)
        } else {
            Err(Error::Failed("the function could not be drawn".into()))
        }
    }
}
