//! How the data are spread along their inputs.

use gp_posterior::Dataset;

/// The lengths that default priors are stated in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spacing {
    /// The range of the data: L.
    pub span: f64,
    /// The median gap between distinct values: g.
    pub gap: f64,
    /// The usual distance between neighbours: h.
    pub step: f64,
    /// How many inputs the data were counted in.
    pub dimension: usize,
    /// How many of them the length is along.
    pub along: usize,
}

/// What each input's [`Spacing`] is made from.
pub(crate) struct Spacings {
    /// For each input: its span, its median gap, and its number of distinct values.
    inputs: Vec<(f64, f64, usize)>,
    distinct_points: usize,
}

impl Spacings {
    pub fn of(data: &Dataset, inputs: usize) -> Self {
        let along = |input: usize| {
            let mut gaps = data.x.along(input).to_vec();
            if input > 0 {
                gaps.sort_unstable_by(f64::total_cmp);
            }
            (1..gaps.len()).for_each(|k| gaps[k - 1] = gaps[k] - gaps[k - 1]);
            gaps.pop();
            gaps.retain(|&gap| gap > 0.0);
            (data.spans[input], median(&mut gaps), gaps.len() + 1)
        };
        let inputs = 0..inputs;
        let is_new = |&row: &usize| inputs.clone().any(|k| data.x.along(k)[row] != data.x.along(k)[row - 1]);
        Self {
            distinct_points: 1 + (1..data.count()).filter(is_new).count(),
            inputs: inputs.map(along).collect(),
        }
    }

    /// For one length that is shared by the inputs `along`, in a kernel of `dimension` inputs.
    /// `None` if the data do not vary along them.
    pub fn along(&self, along: &[usize], dimension: usize) -> Option<Spacing> {
        let inputs = along.iter().map(|&input| self.inputs[input]).filter(|(span, ..)| *span > 0.0);
        let span = inputs.clone().map(|(span, ..)| span).reduce(f64::hypot)?;
        let gap = inputs.map(|(_, gap, _)| gap).reduce(f64::min)?;
        let step = match dimension {
            1 => (span / self.inputs[along[0]].2 as f64).min(2.0 * gap),
            _ => span / (self.distinct_points as f64).powf((dimension as f64).recip()),
        };
        Some(Spacing { span, gap, step, dimension, along: along.len() })
    }
}

/// Zero if there are no values.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    if count == 0 {
        return 0.0;
    }
    let (lower, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 { upper } else { 0.5 * (upper + lower.iter().copied().fold(f64::MIN, f64::max)) }
}
