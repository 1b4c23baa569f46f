//! Rank-normalised split R-hat and effective sample size (Vehtari et al. 2021).

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use statrs::distribution::{ContinuousCDF, Normal};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Convergence {
    pub r_hat: f64,
    pub size: f64,
}

impl Convergence {
    /// The worst over the coordinates, for chains of equal length that follow one another in `points`.
    pub fn of(points: ArrayView2<f64>, chains: usize) -> Self {
        let mut worst = Self { r_hat: 0.0, size: f64::INFINITY };
        for column in points.columns() {
            let scores = normal_scores(&column.to_vec());
            let folded = normal_scores(&scores.iter().map(|score| score.abs()).collect::<Vec<_>>());
            let (bulk, tail) = (Self::of_halves(scores, 2 * chains), Self::of_halves(folded, 2 * chains));
            worst =
                Self { r_hat: worst.r_hat.max(bulk.r_hat).max(tail.r_hat), size: worst.size.min(bulk.size) };
        }
        worst
    }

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
        let (within, pooled) =
            (covariance(0) * length as f64 / (length - 1) as f64, covariance(0) + means.var(1.0));
        let correlation = |lag: usize| if lag == 0 { 1.0 } else { 1.0 - (within - covariance(lag)) / pooled };
        // Geyer's rule: add pairs of lags while they are positive, and keep them decreasing.
        let pairs = (0..length / 2)
            .map(|k| correlation(2 * k) + correlation(2 * k + 1))
            .take_while(|pair| *pair > 0.0);
        let (sum, _) =
            pairs.fold((0.0, f64::INFINITY), |(sum, least), pair| (sum + pair.min(least), pair.min(least)));
        let r_hat = if within > 0.0 { (pooled / within).sqrt().min(99.0) } else { 99.0 };
        Self { r_hat, size: values.len() as f64 / (2.0 * sum - 1.0).max(0.5) }
    }
}

/// Equal values, as from a chain that is stuck, share a rank.
fn normal_scores(values: &[f64]) -> Array1<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut scores, mut below) = (Array1::zeros(values.len()), 0.0);
    for ties in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let score = Normal::standard().inverse_cdf((below + 0.5 * ties.len() as f64) / values.len() as f64);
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

    fn autoregressive(memory: f64, shift_of_last_chain: f64) -> Convergence {
        let (mut rng, mut state) = (Xoshiro256PlusPlus::seed_from_u64(1), 0.0);
        let points = Array2::from_shape_fn((40_000, 1), |(k, _)| {
            state = memory * state + rng.sample::<f64, _>(rand_distr::StandardNormal);
            state + f64::from(k >= 30_000) * shift_of_last_chain
        });
        Convergence::of(points.view(), 4)
    }

    #[test]
    fn an_autoregression_has_its_known_effective_size() {
        for memory in [0.0, 0.5, 0.9] {
            let found = autoregressive(memory, 0.0);
            assert!(
                (found.size / (40_000.0 * (1.0 - memory) / (1.0 + memory)) - 1.0).abs() < 0.15,
                "{found:?}"
            );
            assert!(found.r_hat < 1.005);
        }
    }

    #[test]
    fn a_chain_that_stands_apart_is_caught() {
        assert!(autoregressive(0.0, 1.0).r_hat > 1.05);
    }
}
