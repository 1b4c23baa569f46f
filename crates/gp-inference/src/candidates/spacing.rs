//! How the data are spread along their inputs.

use gp_posterior::Dataset;

use crate::quantile::median;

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
            let mut gaps = gaps(data, input);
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

/// The distances between neighbouring distinct values of an input.
fn gaps(data: &Dataset, input: usize) -> Vec<f64> {
    let mut gaps = data.x.along(input).to_vec();
    if input > 0 {
        gaps.sort_unstable_by(f64::total_cmp);
    }
    (1..gaps.len()).for_each(|k| gaps[k - 1] = gaps[k] - gaps[k - 1]);
    gaps.pop();
    gaps.retain(|&gap| gap > 0.0);
    gaps
}

/// The shortest period that the default prior allows.
///
/// Times on a lattice cannot tell a period under two steps from its aliases. Uneven times can, far below their gaps.
pub(super) fn shortest_period(data: &Dataset, input: usize, spacing: Spacing) -> f64 {
    /// Nightly observations with a median gap of weeks still show periods of hours.
    const MOST_CYCLES_IN_A_GAP: usize = 100;
    /// Every cycle across the data has to be scanned.
    const MOST_CYCLES: f64 = 50_000.0;
    /// The root mean square distance from a lattice, in steps, of gaps that lie on it. A quarter of an hour in
    /// nightly observations is enough to tell aliases apart.
    const ON_LATTICE: f64 = 0.01;
    /// The same for even times that were rounded to a finer lattice, as months are to days.
    const ROUNDED: f64 = 0.08;
    /// Gaps of more than this many usual ones would magnify an error in the step.
    const LONGEST_GAP: f64 = 4.0;
    /// So many gaps are enough to recognise a lattice.
    const SAMPLE: usize = 1000;
    let gaps = gaps(data, input);
    let mut gaps: Vec<f64> = gaps.iter().step_by(gaps.len().div_ceil(SAMPLE)).copied().collect();
    gaps.sort_unstable_by(f64::total_cmp);
    let usual = gaps[gaps.len() / 2];
    gaps.retain(|&gap| gap <= LONGEST_GAP * usual);
    let distance = |parts: usize| {
        let miss = |gap: &f64| (gap / usual * parts as f64 + 0.5).fract() - 0.5;
        (gaps.iter().map(|gap| miss(gap).powi(2)).sum::<f64>() / gaps.len() as f64).sqrt()
    };
    let finest = 2 * MOST_CYCLES_IN_A_GAP;
    let parts = match (1..finest).find(|&parts| distance(parts) < ON_LATTICE) {
        Some(_) if distance(1) < ROUNDED => 1,
        parts => parts.unwrap_or(finest),
    };
    let step = usual / parts as f64;
    (2.0 * step).max(spacing.span / MOST_CYCLES).min(2.0 * spacing.gap)
}
