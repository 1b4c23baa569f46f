//! Rank-normalised split R-hat and effective sample size (Vehtari et al. 2021).

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

/// The tails' effective size is that of the quantiles this far from either end.
const TAIL: f64 = 0.05;
/// Blom's offset, which makes a rank's normal score nearly its expected value.
const RANK_OFFSET: f64 = 0.375;
/// The R-hat of chains that never move.
const STUCK: f64 = 99.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Diagnostics {
    pub r_hat: f64,
    pub bulk_size: f64,
    pub tail_size: f64,
}

impl Diagnostics {
    /// The worst over the quantities, which are the columns. Chains of equal length follow one another.
    pub fn of(draws: ArrayView2<f64>, chains: usize) -> Self {
        let each: Vec<Self> = (0..draws.ncols())
            .into_par_iter()
            .map(|k| Self::of_quantity(&draws.column(k).to_vec(), chains))
            .collect();
        let best = Self { r_hat: 0.0, bulk_size: f64::INFINITY, tail_size: f64::INFINITY };
        each.into_iter().fold(best, |worst, own| Self {
            r_hat: worst.r_hat.max(own.r_hat),
            bulk_size: worst.bulk_size.min(own.bulk_size),
            tail_size: worst.tail_size.min(own.tail_size),
        })
    }

    fn of_quantity(draws: &[f64], chains: usize) -> Self {
        let mut sorted = draws.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let median = 0.5 * (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]);
        let folded: Vec<f64> = draws.iter().map(|draw| (draw - median).abs()).collect();
        let size_below = |probability: f64| {
            let quantile = sorted[(probability * (sorted.len() - 1) as f64) as usize];
            Mixing::of_halves(draws.iter().map(|&draw| f64::from(draw <= quantile)).collect(), 2 * chains)
                .size
        };
        let bulk = Mixing::of_halves(normal_scores(draws), 2 * chains);
        Self {
            r_hat: bulk.r_hat.max(Mixing::of_halves(normal_scores(&folded), 2 * chains).r_hat),
            bulk_size: bulk.size,
            tail_size: size_below(TAIL).min(size_below(1.0 - TAIL)),
        }
    }
}

/// The plain split R-hat and effective size of one series.
struct Mixing {
    r_hat: f64,
    size: f64,
}

impl Mixing {
    fn of_halves(values: Array1<f64>, halves: usize) -> Self {
        let length = values.len() / halves;
        let rows = Array2::from_shape_fn((halves, length), |(half, k)| values[half * length + k]);
        let means = rows.sum_axis(Axis(1)) / length as f64;
        let centred = &rows - &means.view().insert_axis(Axis(1));
        let covariance = |lag: usize| {
            let each = centred
                .rows()
                .into_iter()
                .map(|row| row.slice(s![lag..]).dot(&row.slice(s![..length - lag])));
            each.sum::<f64>() / (halves * length) as f64
        };
        let within = covariance(0) * length as f64 / (length - 1) as f64;
        let pooled = covariance(0) + means.var(1.0);
        let correlation = |lag: usize| if lag == 0 { 1.0 } else { 1.0 - (within - covariance(lag)) / pooled };
        // Geyer's rule: add pairs of lags while they are positive, and keep them decreasing.
        let pairs = (0..length / 2)
            .map(|k| correlation(2 * k) + correlation(2 * k + 1))
            .take_while(|pair| *pair > 0.0);
        let (sum, _) =
            pairs.fold((0.0, f64::INFINITY), |(sum, least), pair| (sum + pair.min(least), pair.min(least)));
        let r_hat = if within > 0.0 { (pooled / within).sqrt().min(STUCK) } else { STUCK };
        let count = values.len() as f64;
        let size =
            if within > 0.0 { count / (2.0 * sum - 1.0).max(count.log10().recip()) } else { halves as f64 };
        Self { r_hat, size }
    }
}

/// Equal values, as from a chain that is stuck, share a rank.
fn normal_scores(values: &[f64]) -> Array1<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut scores = Array1::zeros(values.len());
    let mut below = 0.0;
    for ties in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let rank = below + 0.5 * (ties.len() + 1) as f64;
        let score = Normal::standard()
            .inverse_cdf((rank - RANK_OFFSET) / (values.len() as f64 + 1.0 - 2.0 * RANK_OFFSET));
        ties.iter().for_each(|&index| scores[index] = score);
        below += ties.len() as f64;
    }
    scores
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn autoregressive(memory: f64, shift_of_last_chain: f64) -> Diagnostics {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut state = 0.0;
        let points = Array2::from_shape_fn((40_000, 1), |(k, _)| {
            state = memory * state + rng.sample::<f64, _>(rand_distr::StandardNormal);
            state + f64::from(k >= 30_000) * shift_of_last_chain
        });
        Diagnostics::of(points.view(), 4)
    }

    #[test]
    fn an_autoregression_has_its_known_effective_size() {
        for memory in [0.0, 0.5, 0.9] {
            let found = autoregressive(memory, 0.0);
            assert!(
                (found.bulk_size / (40_000.0 * (1.0 - memory) / (1.0 + memory)) - 1.0).abs() < 0.15,
                "{found:?}"
            );
            assert!(found.r_hat < 1.005);
        }
    }

    /// The expected values are those of ArviZ 0.23 for the same numbers.
    #[test]
    fn skewed_chains_have_the_diagnostics_of_arviz() {
        for (spread_of_last_chain, r_hat, bulk_size, tail_size) in
            [(1.0, 1.007_298_86, 509.6, 728.6), (2.0, 1.050_254_08, 502.9, 79.7)]
        {
            let mut lehmer = 12_345u64;
            let mut state = 0.0;
            let draws = Array2::from_shape_fn((2000, 1), |(k, _)| {
                lehmer = lehmer * 48_271 % 2_147_483_647;
                state = 0.6 * state + (lehmer as f64 / 2_147_483_647.0 - 0.5);
                f64::exp(2.0 * state * if k >= 1500 { spread_of_last_chain } else { 1.0 })
            });
            let found = Diagnostics::of(draws.view(), 4);
            assert!((found.r_hat - r_hat).abs() < 1e-6, "{found:?}");
            assert!((found.bulk_size / bulk_size - 1.0).abs() < 0.02, "{found:?}");
            assert!((found.tail_size / tail_size - 1.0).abs() < 0.02, "{found:?}");
        }
    }

    #[test]
    fn a_chain_that_stands_apart_is_caught() {
        assert!(autoregressive(0.0, 1.0).r_hat > 1.05);
    }
}
