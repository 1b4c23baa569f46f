//! Joint draws of the hyperparameters and the function.

use ndarray::{Array2, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Ensemble;
use crate::{Error, NewPoints, Progress, Result};

/// The most numbers in all draws together.
const MAX_DRAWN: usize = 100_000_000;
/// Draws whose setting cannot be factorised are replaced this many times.
const ATTEMPTS: usize = 5;

/// The same for both zeros.
fn bits(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

/// Mixes words by SplitMix64's finaliser. The standard library's hashers may change between releases.
fn digest(start: u64, words: impl Iterator<Item = u64>) -> u64 {
    words.fold(start, |state, word| {
        let mut mixed = state.wrapping_add(0x9E37_79B9_7F4A_7C15) ^ word;
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    })
}

impl Ensemble {
    /// The most points at which [`Ensemble::draw`] can make joint draws.
    pub fn draw_limit(&self) -> usize {
        self.active().map(|part| part.conditioned.draw_limit()).min().unwrap_or(usize::MAX)
    }

    /// The seed of a set of draws. It depends on the data, the model and the points, because draws that shared
    /// their random numbers with another fit's would differ from them by far less than they should.
    fn stream(&self, points: &NewPoints, seed: u64) -> u64 {
        let data = self.data();
        let columns: Vec<&[f64]> = data.given.all().map(|series| &series.values[..]).collect();
        let of_row = |row: usize| digest(0, columns.iter().map(|column| bits(column[row])));
        // A sum does not depend on the order of the rows.
        let all = (0..columns[0].len()).map(of_row).fold(0, u64::wrapping_add);
        let fitted = data.excluded.iter().fold(all, |sum, &row| sum.wrapping_sub(of_row(row as usize)));
        let targets = points.x.iter().chain(points.others.iter().flat_map(|series| &series.values)).copied();
        let names = self
            .parts
            .iter()
            .map(|part| &*part.candidate.name)
            .chain([data.family.name()])
            .flat_map(str::bytes);
        // Single precision hides how one machine's logarithms differ from another's.
        let priors = self
            .parts
            .iter()
            .flat_map(|part| part.candidate.fingerprint())
            .map(|value| f64::from(value as f32));
        let logs = [data.log_x, data.log_y].map(f64::from);
        digest(seed, targets.chain(priors).chain(logs).map(bits).chain(names.map(u64::from)).chain([fitted]))
    }

    /// Joint draws of the hyperparameters and the function: a row for each point and a column for each draw.
    pub fn draw(
        &self,
        points: &NewPoints,
        count: usize,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Array2<f64>> {
        let matched = self.checked(points)?;
        let rows = points.count();
        if count == 0 {
            return Ok(Array2::zeros((rows, 0)));
        }
        progress.stage("drawing", Some((count, "draws")));
        let targets = matched.locate(0..rows, true);
        let known = matched.known_groups();
        if rows > self.draw_limit() || count.saturating_mul(rows.max(1)) > MAX_DRAWN {
            let most = self.draw_limit().min(MAX_DRAWN / count);
            return Err(Error::Input(format!(
                "{count} joint draws can be made at {most} points at most, not {rows}"
            )));
        }
        let mut draws = Array2::from_elem((rows, count), self.data().dataset.y[0]);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.stream(points, seed));
        let pooled = self.parts.iter().map(|part| part.pool.nrows()).sum();
        let mut pending: Vec<usize> = (0..count).filter(|_| rows > 0 && pooled > 0).collect();
        let mut failure = None;
        for _ in 0..ATTEMPTS {
            failure = None;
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
                let seeds: Vec<u64> = columns.iter().map(|_| rng.random()).collect();
                let function = part.candidate.function(&known);
                for run in part.runs(columns.len(), rows) {
                    progress.check()?;
                    let settings = part.pool.select(Axis(0), &chosen[run.clone()]);
                    let made = rayon::scope(|_| {
                        part.draws(settings.view(), &targets, function.part(), &seeds[run.clone()], 1)
                    });
                    for (&column, draw) in columns[run].iter().zip(made) {
                        match draw {
                            Ok(draw) => {
                                draws.column_mut(column).assign(&draw.first());
                                progress.advanced(1.0);
                            }
                            Err(cause) => {
                                pending.push(column);
                                failure = Some(cause);
                            }
                        }
                    }
                }
            }
        }
        failure.map_or(Ok(draws), |cause| Err(Error::numerical("the function could not be drawn", cause)))
    }
}
