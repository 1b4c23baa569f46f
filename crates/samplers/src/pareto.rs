//! How heavy the tail of importance weights is.

/// The tail is at most one in this many of the draws (Vehtari et al. 2024).
const TAIL_PARTS: usize = 5;
/// It is also at most this many times the square root of their number.
const TAIL_PER_ROOT: f64 = 3.0;
/// No shape can be fitted to fewer weights.
const SHORTEST_TAIL: usize = 5;
/// The estimator averages over this many nodes, plus the square root of the tail's size.
const BASE_NODES: usize = 30;
/// Scales the prior of Zhang and Stephens (2009) by the first quartile.
const QUARTILE_SCALE: f64 = 3.0;
/// The estimate is drawn toward this k, which steadies it on short tails.
const PRIOR_K: f64 = 0.5;
/// That prior counts as this many weights.
const PRIOR_SIZE: f64 = 10.0;

/// The k under which averages over this many weighted draws are reliable (Vehtari et al. 2024).
pub fn pareto_k_limit(draws: usize) -> f64 {
    /// Beyond this k the bias outweighs the scatter, however many draws there are.
    const BIASED: f64 = 0.7;
    (1.0 - (draws as f64).log10().recip()).min(BIASED)
}

/// The shape k of a generalised Pareto distribution fitted to the largest weights.
///
/// The tail's size and the prior on k follow Vehtari et al. (2024), and the estimator Zhang and Stephens (2009).
pub fn pareto_k(weights: &[f64]) -> f64 {
    let count = (weights.len() / TAIL_PARTS).min((TAIL_PER_ROOT * (weights.len() as f64).sqrt()) as usize);
    let mut sorted = weights.to_vec();
    if count < SHORTEST_TAIL {
        return f64::INFINITY;
    }
    let (_, &mut threshold, tail) = sorted.select_nth_unstable_by(weights.len() - count - 1, f64::total_cmp);
    tail.iter_mut().for_each(|weight| *weight -= threshold);
    tail.sort_unstable_by(f64::total_cmp);
    let size = count as f64;
    let quartile = tail[(count + 2) / 4 - 1];
    let largest = tail[count - 1];
    if quartile <= 0.0 {
        // Either the weights are all alike, or a handful hold everything.
        return if largest <= threshold { 0.0 } else { f64::INFINITY };
    }
    let shape = |theta: f64| tail.iter().map(|excess| (-theta * excess).ln_1p()).sum::<f64>() / size;
    let nodes = BASE_NODES + size.sqrt() as usize;
    let thetas = (0..nodes).map(|j| {
        largest.recip() + (1.0 - (nodes as f64 / (j as f64 + 0.5)).sqrt()) / (QUARTILE_SCALE * quartile)
    });
    let profile = |theta: f64| (theta, size * ((-theta / shape(theta)).ln() - shape(theta) - 1.0));
    let profile: Vec<(f64, f64)> = thetas.map(profile).filter(|(_, height)| height.is_finite()).collect();
    let total = grid_inference::log_sum_exp(profile.iter().map(|(_, height)| *height));
    let theta = profile.iter().map(|(theta, height)| theta * (height - total).exp()).sum();
    (size * shape(theta) + PRIOR_SIZE * PRIOR_K) / (size + PRIOR_SIZE)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_limit_has_its_published_values() {
        for (draws, limit) in [(100, 0.5), (320, 0.6), (1000, 0.67), (2200, 0.7), (10_000, 0.7)] {
            assert!((super::pareto_k_limit(draws) - limit).abs() < 0.005, "{draws}");
        }
    }

    #[test]
    fn recovers_the_shape_of_pareto_quantiles() {
        for k in [0.1, 0.5, 0.9] {
            let weights: Vec<f64> = (0..40_000).map(|i| ((f64::from(i) + 0.5) / 40_000.0).powf(-k)).collect();
            assert!((super::pareto_k(&weights) - k).abs() < 0.02, "{k}");
        }
    }
}
