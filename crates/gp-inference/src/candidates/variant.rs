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
        let with = |departures| Self { departures, ..self.clone() };
        let all = || self.departures.clone();
        let without_jump = move |jump: usize| {
            let mut rest = all();
            rest.jumps.remove(jump);
            with(rest)
        };
        let without_season = move |season: usize| {
            let mut rest = all();
            rest.seasons.remove(season);
            with(rest)
        };
        let height = |&bump: &usize| self.departures.bumps[bump].height.abs();
        let lowest = (0..self.departures.bumps.len()).min_by(|a, b| height(a).total_cmp(&height(b)));
        let without_bump = move |bump: usize| {
            let mut rest = all();
            rest.bumps.remove(bump);
            with(rest)
        };
        let others = [
            with(Departures { trend: None, ..all() }),
            Self { zoom: None, ..self.clone() },
            Self { is_straight: false, ..self.clone() },
            Self { is_rotated: false, ..self.clone() },
            Self { has_two_scales: false, ..self.clone() },
            with(Departures { profile: None, ..all() }),
            with(Departures { outliers: None, ..all() }),
            Self { is_log: false, ..with(Departures { skew: None, ..all() }) },
        ];
        others
            .into_iter()
            .filter(move |other| other != self)
            .chain((0..self.departures.jumps.len()).map(without_jump))
            .chain((0..self.departures.seasons.len()).map(without_season))
            .chain(lowest.map(without_bump))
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
