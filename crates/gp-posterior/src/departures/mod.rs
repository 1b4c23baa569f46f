//! The ways in which real data depart from one smooth curve with even, normal noise. Each keeps the model Gaussian
//! at a given setting, so that every solver serves it.

mod bump;
mod noise_profile;
mod season;
mod skew;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use bump::Bump;
pub use noise_profile::NoiseProfile;
pub use season::Season;
pub(crate) use season::Wave;
pub use skew::{LogScale, Skew};

/// What a model allows for. Their parameters form one block of a setting, as [`Slots`] says.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Departures {
    /// Noise that changes along an input.
    pub profile: Option<NoiseProfile>,
    /// Rows with far more noise than the others.
    pub outliers: Option<Outliers>,
    /// Scatter that is lopsided, and follows the level.
    pub skew: Option<Skew>,
    /// The prior standard deviation of a steady slope along the first input, if there is one.
    pub trend: Option<f64>,
    /// Shapes that repeat along the first input, by ascending period.
    pub seasons: Vec<Season>,
    /// Steps in the function along the first input, ascending.
    pub jumps: Vec<Jump>,
    /// Narrow peaks and dips along the first input, ascending.
    #[serde(default)]
    pub bumps: Vec<Bump>,
}

/// Rows whose standard deviation is a multiple of what it would be. That multiple is their parameter.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Outliers {
    /// Their entries in [`crate::Dataset::order`], ascending.
    pub rows: Vec<u32>,
    /// The probability that a new row is one.
    pub share: f64,
    /// The usual error bar, which is multiplied along with the noise.
    pub error_bar: f64,
}

impl Outliers {
    /// The variance beyond its error bar of an outlier, given that of an ordinary row.
    pub(crate) fn variance(&self, ordinary: f64, multiple: f64) -> f64 {
        ordinary + (multiple * multiple - 1.0) * (ordinary + self.error_bar.powi(2))
    }

    /// Whether the row with this entry in [`crate::Dataset::order`] is one.
    pub fn include(&self, row: u32) -> bool {
        self.rows.binary_search(&row).is_ok()
    }
}

/// A step between two neighbouring rows, whose size is integrated out.
///
/// Its parameter is its place as a share of that gap, on which the likelihood does not depend.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Jump {
    /// The last x before it, measured from the dataset's origin.
    pub from: f64,
    /// The first x after it.
    pub to: f64,
    /// The prior standard deviation of its size.
    pub sigma: f64,
}

impl Jump {
    /// Minus a half before it and a half after, so that the level stays the middle of the curve.
    pub(crate) fn value(self, x: f64, share: f64) -> f64 {
        f64::from(x >= self.to || x > self.from + share * (self.to - self.from)) - 0.5
    }
}

/// Where a setting holds the parameters of each departure.
#[derive(Clone, Debug, PartialEq)]
pub struct Slots {
    /// The steps of the noise's profile.
    pub steps: Range<usize>,
    /// The multiple of the outliers.
    pub multiple: Option<usize>,
    /// The gap of the skew.
    pub gap: Option<usize>,
    /// The amplitude and then the decay of each season.
    pub seasons: Range<usize>,
    /// The place of each jump. These come last.
    pub places: Range<usize>,
}

impl Departures {
    /// The slots of a block that starts here.
    pub(crate) fn slots(&self, start: usize) -> Slots {
        let steps = start..start + self.profile.as_ref().map_or(0, |profile| profile.steps);
        let after_outliers = steps.end + usize::from(self.outliers.is_some());
        let after_skew = after_outliers + usize::from(self.skew.is_some());
        let seasons = after_skew..after_skew + 2 * self.seasons.len();
        Slots {
            multiple: self.outliers.as_ref().map(|_| steps.end),
            gap: self.skew.map(|_| after_outliers),
            places: seasons.end..seasons.end + self.jumps.len(),
            seasons,
            steps,
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn change_the_noise(&self) -> bool {
        self.profile.is_some() || self.outliers.is_some()
    }
}
