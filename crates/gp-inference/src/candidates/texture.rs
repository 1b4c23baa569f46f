//! What the rows show of themselves before any fit, in ways that a few wild ones cannot spoil.

use gp_posterior::Dataset;

use crate::data::resolution;
use crate::quantile::{median, robust_sd};

/// So many rows show a spread or a resolution well enough.
const SAMPLE: usize = 2000;

/// Gaps that differ by less than this share are equal but for rounding.
const EVEN: f64 = 1e-4;

/// From this share of the rows on, those that tie at an end of y are a pile.
const PILE: f64 = 0.3;

/// One end of the range of y.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub value: f64,
    /// How close a limit can be told from it. Rows that tie there are taken to hide as wide a range as the next
    /// equally many cover, or a limit at the edge would give them any density.
    pub clearance: f64,
    /// The share of the rows that tie there.
    pub share: f64,
}

pub(crate) struct Texture {
    /// The distinct values of each input, ascending.
    pub distinct: Vec<Vec<f64>>,
    /// The first and the last gap between those of the first input.
    pub end_gaps: [f64; 2],
    pub median_gap: f64,
    /// Whether most gaps are that one.
    pub is_even: bool,
    /// The lower and the upper.
    pub edges: [Edge; 2],
    /// The least difference between two readings.
    pub resolution: f64,
    /// The standard deviation of y, but for outliers.
    pub spread: f64,
    /// That of the noise, were the curve flat between neighbours.
    pub noise: f64,
}

pub(crate) fn sampled<T>(values: impl ExactSizeIterator<Item = T>) -> impl Iterator<Item = T> {
    let stride = values.len() / SAMPLE + 1;
    values.step_by(stride)
}

/// The lower edge of y, or with a `sign` of minus one the upper.
fn edge(y: &[f64], sign: f64) -> Edge {
    let mut y: Vec<f64> = y.iter().map(|y| sign * y).collect();
    let least = y.iter().copied().fold(f64::INFINITY, f64::min);
    let ties = y.iter().filter(|&&y| y == least).count();
    let rank = (2 * ties - 1).min(y.len() - 1);
    let next = *y.select_nth_unstable_by(rank, f64::total_cmp).1;
    Edge { value: sign * least, clearance: 0.5 * (next - least), share: ties as f64 / y.len() as f64 }
}

impl Texture {
    /// Whether many rows tie at an end of y, as dry days do in rainfall. A skew or outliers would then gain by
    /// fitting the pile, and lose the mean.
    pub fn is_piled_up(&self) -> bool {
        self.edges.iter().any(|edge| edge.share > PILE)
    }

    pub fn of(data: &Dataset, inputs: usize) -> Self {
        let of_input = |input: usize| {
            let mut values = data.x.along(input).to_vec();
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            values
        };
        let distinct: Vec<Vec<f64>> = (0..inputs).map(of_input).collect();
        let mut gaps = distinct[0].array_windows().map(|[a, b]| b - a);
        let mut y: Vec<f64> = sampled(data.y.iter().copied()).collect();
        let middle = median(&mut y);
        // Rows at one x are sorted by y, so each is paired with one at the next x.
        let apart = data.count().div_ceil(distinct[0].len()).min(data.count() - 1);
        let steps = sampled((apart..data.count()).map(|row| data.y[row] - data.y[row - apart]));
        let or_plain = |robust: f64| if robust > 0.0 { robust } else { data.spread };
        let mut some: Vec<f64> = sampled(gaps.clone()).chain((gaps.len() == 0).then_some(0.0)).collect();
        let median_gap = median(&mut some);
        Self {
            is_even: 2 * some.iter().filter(|&gap| (gap - median_gap).abs() < EVEN * median_gap).count()
                > some.len(),
            median_gap,
            end_gaps: [gaps.clone().next(), gaps.next_back()].map(Option::unwrap_or_default),
            edges: [1.0, -1.0].map(|sign| edge(&data.y, sign)),
            resolution: resolution(&data.y).min(data.spread),
            spread: or_plain(robust_sd(y.iter().map(|y| y - middle))),
            noise: or_plain(robust_sd(steps) * std::f64::consts::FRAC_1_SQRT_2),
            distinct,
        }
    }
}
