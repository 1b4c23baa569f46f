//! What sets a model apart from the plain one with its kernel.

use gp_posterior::Departures;
use serde::{Deserialize, Serialize};

use crate::model::Rival;

/// Where a zoom has its centre.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Focus {
    /// At an x of zero, with no width to speak of: the log of x.
    Zero,
    Start,
    End,
    /// Anywhere between them.
    Inside,
}

/// The rivals that a model has, each in its particular form. It is stored with a run.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Variant {
    pub zoom: Option<Focus>,
    /// Whether a line takes the place of the kernel.
    pub is_straight: bool,
    pub is_rotated: bool,
    /// Whether a slow copy of the kernel is added to it.
    pub has_two_scales: bool,
    /// Whether the limit of its skew is zero, which makes that the log of y.
    pub is_log: bool,
    #[serde(flatten)]
    pub departures: Departures,
}

impl Variant {
    pub fn has(&self, rival: Rival) -> bool {
        match rival {
            Rival::Noise => self.departures.profile.is_some(),
            Rival::Outliers => self.departures.outliers.is_some(),
            Rival::Skew => self.departures.skew.is_some(),
            Rival::Zoom => self.zoom.is_some(),
            Rival::Line => self.is_straight,
            Rival::Trend => self.departures.trend.is_some(),
            Rival::Seasons => !self.departures.seasons.is_empty(),
            Rival::Rotation => self.is_rotated,
            Rival::TwoScales => self.has_two_scales,
            Rival::Jumps => !self.departures.jumps.is_empty(),
            Rival::Peaks => !self.departures.bumps.is_empty(),
            Rival::Repeats | Rival::Rounding | Rival::MissingErrors => false,
        }
    }

    pub fn rivals(&self) -> Vec<Rival> {
        Rival::ALL.into_iter().filter(|&rival| self.has(rival)).collect()
    }

    /// It without each of its departures in turn. Of its bumps, only the lowest is in doubt.
    pub fn simpler(&self) -> impl Iterator<Item = Self> {
        let with = |change: &dyn Fn(&mut Self)| {
            let mut other = self.clone();
            change(&mut other);
            other
        };
        let Departures { jumps, seasons, bumps, .. } = &self.departures;
        let lowest =
            (0..bumps.len()).min_by(|&a, &b| bumps[a].height.abs().total_cmp(&bumps[b].height.abs()));
        let others = [
            with(&|own| own.departures.trend = None),
            with(&|own| own.zoom = None),
            with(&|own| own.is_straight = false),
            with(&|own| own.is_rotated = false),
            with(&|own| own.has_two_scales = false),
            with(&|own| own.departures.profile = None),
            with(&|own| own.departures.outliers = None),
            with(&|own| (own.departures.skew, own.is_log) = (None, false)),
        ];
        others
            .into_iter()
            .filter(move |other| other != self)
            .chain((0..jumps.len()).map(move |k| with(&|own| _ = own.departures.jumps.remove(k))))
            .chain((0..seasons.len()).map(move |k| with(&|own| _ = own.departures.seasons.remove(k))))
            .chain(lowest.map(|k| with(&|own| _ = own.departures.bumps.remove(k))))
    }

    pub fn with_even_noise(self) -> Self {
        Self { departures: Departures { profile: None, outliers: None, ..self.departures }, ..self }
    }

    /// Whether its rivals go together. A zoom would bend neither a trend nor a season, and a line is a trend.
    pub fn is_coherent(&self) -> bool {
        let has_trend = self.has(Rival::Trend);
        !(has_trend && self.is_straight || self.zoom.is_some() && (has_trend || self.has(Rival::Seasons)))
    }

    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}
