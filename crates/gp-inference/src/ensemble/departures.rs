//! What a posterior says of each way in which the data may depart from the plain model.

use gp_posterior::{Bump, Season};
use serde::Serialize;

use super::Ensemble;
use super::functionals::Interval;
use crate::candidates::Focus;
use crate::conditioned::Thinned;
use crate::model::Rival;

/// A jump or a season with less probability is not listed.
pub(super) const FAINT: f64 = 0.05;
/// The noise is compared at this many places, evenly spaced in rank.
const NOISE_PLACES: usize = 25;

/// How the noise changes along x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseChange {
    /// The input that it changes along.
    pub input: usize,
    /// The range of that input.
    pub range: (f64, f64),
    /// Where it is least.
    pub quiet: f64,
    /// Where it is greatest.
    pub loud: f64,
    /// The ratio of the two.
    pub ratio: f64,
}

/// How the scatter is skewed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lopsided {
    /// It is proportional to the level: normal in the log of y.
    Proportional,
    /// Its long tail points up.
    Upward,
    /// Its long tail points down.
    Downward,
}

/// Where the curve changes fastest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Magnified {
    /// Whether it simply follows the log of x.
    pub is_log: bool,
    /// The place.
    pub centre: f64,
    /// How many times longer its scale is at the far end of the data.
    pub ratio: f64,
}

/// A part of the curve that repeats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FoundSeason {
    /// Its period. For dates it is in days.
    pub period: f64,
    /// The probability that there is one.
    pub probability: f64,
}

/// A step in the curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FoundJump {
    /// The probability that there is one here.
    pub probability: f64,
    /// Where it is, if there is. A date is in days since 1970.
    pub place: Interval,
    /// How far the function rises.
    pub size: gp_posterior::Band,
}

/// A peak or a dip that is far narrower than the curve's scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FoundPeak {
    /// Roughly its middle.
    pub place: f64,
    /// Whether it points down.
    pub is_dip: bool,
}

/// The departures that are likely, and every jump and season that may be there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// Noise that changes along x, by itself or with the level.
    pub noise: Option<NoiseChange>,
    /// The number of outliers.
    pub outliers: Option<usize>,
    /// The shape of the scatter, if it is lopsided.
    pub skew: Option<Lopsided>,
    /// A scale that changes along x.
    pub zoom: Option<Magnified>,
    /// Whether the curve is a straight line, once any zoom and skew are undone.
    pub is_straight: bool,
    /// The direction in which a rotated map changes least, in degrees from its first input toward its second.
    pub ridges: Option<f64>,
    /// Whether the function is the sum of a fast part and a slow one.
    pub has_two_scales: bool,
    /// The seasons, by ascending period.
    pub seasons: Vec<FoundSeason>,
    /// The jumps, ascending.
    pub jumps: Vec<FoundJump>,
    /// The narrow peaks and dips, ascending.
    pub peaks: Vec<FoundPeak>,
}

impl Found {
    /// A departure is announced from this probability on. At a half, chance would announce one in 3% of tidy fits.
    pub const LIKELY: f64 = 0.75;
}

pub(super) fn weight(part: &Thinned) -> f64 {
    part.weights.iter().sum()
}

fn heaviest_setting(part: &Thinned) -> Option<Vec<f64>> {
    let row = (0..part.weights.len()).max_by(|&a, &b| part.weights[a].total_cmp(&part.weights[b]))?;
    Some(part.settings.row(row).to_vec())
}

/// The long axis of the ellipse ((x + slope·y) / a)² + (y / b)² = 1.
fn ridges(part: &Thinned) -> Option<f64> {
    let kernel = &part.candidate.model.kernel;
    let setting = heaviest_setting(part)?;
    let slope = setting[kernel.shear?] * kernel.spans[0] / kernel.spans[1];
    let scales = &kernel.terms[0].factors[0].scales;
    let ratio = setting[scales[0]] / setting[scales[1]];
    Some((0.5 * (-2.0 * slope).atan2(slope * slope + ratio * ratio - 1.0).to_degrees()).rem_euclid(180.0))
}

impl Ensemble {
    /// The share of the posterior that has a rival.
    fn probability_of(&self, rival: Rival) -> f64 {
        self.active().filter(|part| part.candidate.variant.has(rival)).map(weight).sum()
    }

    /// Whether a rival is likely enough to be announced.
    pub fn shows(&self, rival: Rival) -> bool {
        self.probability_of(rival) > Found::LIKELY
    }

    /// The likeliest model with a rival, if the data show that.
    fn having(&self, rival: Rival) -> Option<&Thinned> {
        let parts = self.rough.iter().filter(|part| part.candidate.variant.has(rival));
        parts.max_by(|a, b| weight(a).total_cmp(&weight(b))).filter(|_| self.shows(rival))
    }

    /// A place along the first input in the user's units.
    pub(super) fn position(&self, x: f64) -> f64 {
        self.data().restored(self.data().dataset.origin[0] + x)
    }

    /// How the data depart from the plain model.
    pub fn departures(&self) -> crate::Result<Found> {
        let departures = |rival| Some(&self.having(rival)?.candidate.model.departures);
        let follows_x = self.having(Rival::Skew).filter(|_| self.data().inputs.len() == 1).map(|_| 0);
        let input = departures(Rival::Noise).and_then(|own| Some(own.profile.as_ref()?.input)).or(follows_x);
        Ok(Found {
            noise: input.map(|input| self.noise_change(input)).transpose()?,
            outliers: departures(Rival::Outliers).and_then(|own| Some(own.outliers.as_ref()?.rows.len())),
            skew: self.having(Rival::Skew).map(|part| match &part.candidate.variant {
                variant if variant.is_log => Lopsided::Proportional,
                variant if variant.departures.skew.is_some_and(|skew| skew.is_downward) => Lopsided::Downward,
                _ => Lopsided::Upward,
            }),
            zoom: self.having(Rival::Zoom).and_then(|part| self.magnified(part)),
            is_straight: self.having(Rival::Line).is_some(),
            ridges: self.having(Rival::Rotation).and_then(ridges),
            has_two_scales: self.having(Rival::TwoScales).is_some(),
            seasons: self.seasons(),
            jumps: self.jumps(),
            peaks: self.peaks(),
        })
    }

    /// Along one input, with the others at their medians.
    fn noise_change(&self, input: usize) -> crate::Result<NoiseChange> {
        let data = self.data();
        let mut places = ndarray::Array2::zeros((NOISE_PLACES, data.inputs.len()));
        for (own, mut column) in places.columns_mut().into_iter().enumerate() {
            let mut x = data.dataset.x.along(own).to_vec();
            x.sort_unstable_by(f64::total_cmp);
            for (k, place) in column.iter_mut().enumerate() {
                let row = if own == input { k * (x.len() - 1) / (NOISE_PLACES - 1) } else { x.len() / 2 };
                *place = data.restored(data.dataset.origin[own] + x[row]);
            }
        }
        let noises = self.predict(places.view())?.noise_sd;
        let order = |a: &usize, b: &usize| noises[*a].total_cmp(&noises[*b]);
        let quiet = (0..NOISE_PLACES).min_by(order).unwrap_or(0);
        let loud = (0..NOISE_PLACES).max_by(order).unwrap_or(0);
        Ok(NoiseChange {
            input,
            range: (places[(0, input)], places[(NOISE_PLACES - 1, input)]),
            quiet: places[(quiet, input)],
            loud: places[(loud, input)],
            ratio: noises[loud] / noises[quiet],
        })
    }

    fn magnified(&self, part: &Thinned) -> Option<Magnified> {
        let kernel = &part.candidate.model.kernel;
        let setting = heaviest_setting(part)?;
        let lens = kernel.lens(&setting)?;
        let centre = setting[kernel.zoom?.centre] * kernel.spans[0];
        let least = lens.magnification(0.0).min(lens.magnification(kernel.spans[0]));
        Some(Magnified {
            is_log: part.candidate.variant.zoom == Some(Focus::Zero),
            centre: self.position(centre),
            ratio: lens.magnification(centre) / least,
        })
    }

    fn peaks(&self) -> Vec<FoundPeak> {
        let is_likely = |bump: &&Bump| {
            let having = self.active().filter(|part| {
                part.candidate.model.departures.bumps.iter().any(|own| own.centre == bump.centre)
            });
            having.map(weight).sum::<f64>() > Found::LIKELY
        };
        let bumps =
            self.having(Rival::Peaks).into_iter().flat_map(|part| &part.candidate.model.departures.bumps);
        bumps
            .filter(is_likely)
            .map(|bump| FoundPeak { place: self.position(bump.centre), is_dip: bump.height < 0.0 })
            .collect()
    }

    fn seasons(&self) -> Vec<FoundSeason> {
        let span = self.data().dataset.spans[0];
        let mut parts: Vec<&Thinned> = self.active().collect();
        parts.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        let mut found: Vec<FoundSeason> = Vec::new();
        for part in parts {
            for &Season { period, .. } in &part.candidate.model.departures.seasons {
                // Periods that drift apart by under half a cycle across the data are one.
                match found.iter_mut().find(|known| (span / known.period - span / period).abs() < 0.5) {
                    Some(known) => known.probability = (known.probability + weight(part)).min(1.0),
                    None => found.push(FoundSeason { period, probability: weight(part).min(1.0) }),
                }
            }
        }
        found.retain(|season| season.probability > FAINT);
        found.sort_by(|a, b| a.period.total_cmp(&b.period));
        found
    }
}
