//! An approximate inverse of the metric.
//!
//! With even information the metric would be diagonal in the modes. But the padding and any gaps have none, and the
//! long waves, which the data fix most firmly, are free there. So bands of those are also weighted by place.

use std::f64::consts::TAU;

use ndarray::Zip;

use crate::torus::{Modes, Torus};

/// The signal-to-noise ratio of the one band that is usually enough.
const ONLY_RATIO: f64 = 100.0;
/// That of the first of two bands. The second has its square.
const FIRST_RATIO: f64 = 30.0;
/// Under this ratio in every wave, the diagonal alone is good enough.
const WEAK: f64 = 10.0;
/// A floor on a band's mean squared frequency, which keeps a band of only the constant finite.
const LEAST_SQUARE: f64 = 1e-12;
/// Beyond this ratio in any wave, a second band repays its transforms.
const STRONG: f64 = 6e4;
/// The least information that the second band assumes anywhere, as a share of the mean.
const LEAST: f64 = 1e-3;

pub(crate) struct Preconditioner {
    diagonal: Modes,
    /// Each band's filter, and its weight at each point of the torus.
    bands: Vec<(Modes, Vec<f64>)>,
}

impl Preconditioner {
    /// Takes each mode's mean signal-to-noise ratio, and each node's information as a share of the mean.
    pub fn new(torus: &Torus, ratios: &Modes, information: &[f64]) -> Self {
        let strongest = ratios.iter().skip(2).copied().fold(0.0, f64::max);
        let (count, base) =
            if strongest > STRONG { (2, FIRST_RATIO) } else { (usize::from(strongest > WEAK), ONLY_RATIO) };
        let levels = ratios.mapv(|ratio| (ratio.ln_1p() / base.ln()).min(count as f64));
        let share = |band: usize| levels.mapv(|level| (1.0 - (level - band as f64).abs()).max(0.0));
        let squares = torus.per_mode(|cycles| cycles.iter().map(|own| (TAU * own).powi(2)).sum());
        let spread = torus.analyse(information, torus.nodes);
        let band = |band: usize| {
            let share = share(band);
            let ratio = base.powi(band as i32) - 1.0;
            let typical = (share.dot(&squares) / share.sum()).max(LEAST_SQUARE);
            let mut weights = torus
                .synthesise(squares.mapv(|square| (-0.5 * square / typical).exp()) * &spread, torus.padded);
            weights
                .iter_mut()
                .for_each(|own| *own = (1.0 + ratio) / (1.0 + ratio * own.max(LEAST * (band - 1) as f64)));
            (
                Zip::from(&share).and(ratios).map_collect(|share, ratio| (share / (1.0 + ratio)).sqrt()),
                weights,
            )
        };
        Self { bands: (1..=count).map(band).collect(), diagonal: share(0) / (ratios + 1.0) }
    }

    pub fn apply(&self, torus: &Torus, modes: &Modes) -> Modes {
        let mut sum = modes * &self.diagonal;
        for (filter, weights) in &self.bands {
            let mut values = torus.synthesise(modes * filter, torus.padded);
            values.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight);
            Zip::from(&mut sum)
                .and(&torus.analyse(&values, torus.padded))
                .and(filter)
                .for_each(|sum, own, filter| *sum += own * filter);
        }
        sum
    }
}
