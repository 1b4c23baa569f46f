//! The distribution of one quantity, from weighted values.

/// Weighted values in ascending order.
#[derive(Clone, Debug)]
pub struct Marginal {
    values: Vec<f64>,
    /// The probability below each value, counting half of its own.
    below: Vec<f64>,
}

impl Marginal {
    /// Takes values with weights of any total. `None` if none has weight.
    pub fn new(weighted: impl IntoIterator<Item = (f64, f64)>) -> Option<Self> {
        let mut weighted: Vec<(f64, f64)> =
            weighted.into_iter().filter(|(_, weight)| *weight > 0.0).collect();
        weighted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let total: f64 = weighted.iter().map(|(_, weight)| weight).sum();
        let below = weighted.iter().scan(0.0, |sum, (_, weight)| {
            *sum += weight;
            Some((*sum - 0.5 * weight) / total)
        });
        let marginal =
            Self { below: below.collect(), values: weighted.iter().map(|(value, _)| *value).collect() };
        (total > 0.0).then_some(marginal)
    }

    /// The value with this probability below it.
    pub fn quantile(&self, probability: f64) -> f64 {
        interpolate(&self.below, &self.values, probability)
    }

    /// The probability below `value`.
    pub fn cdf(&self, value: f64) -> f64 {
        interpolate(&self.values, &self.below, value)
    }
}

fn interpolate(xs: &[f64], ys: &[f64], x: f64) -> f64 {
    match xs.partition_point(|&other| other < x) {
        0 => ys[0],
        after if after == xs.len() => ys[after - 1],
        after => {
            ys[after - 1] + (ys[after] - ys[after - 1]) * (x - xs[after - 1]) / (xs[after] - xs[after - 1])
        }
    }
}
