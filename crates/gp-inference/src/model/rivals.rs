//! The models that are tried beside the plain one, and which of them the user asks for or refuses.

use super::Model;

/// One way in which data may depart from a smooth curve with even, normal noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rival {
    /// The noise changes along x.
    Noise,
    /// Some rows scatter far more than the others.
    Outliers,
    /// The scatter is lopsided, and follows the level.
    Skew,
    /// The curve's scale grows with the distance from one place.
    Zoom,
    /// The curve is a straight line, or is one behind a zoom or a skew: a logarithm, an exponential or a power law.
    Line,
    /// The curve has a steady slope beside its wandering, which a forecast carries on.
    Trend,
    /// The curve has a part that repeats.
    Seasons,
    /// The curve has steps.
    Jumps,
    /// The curve has peaks or dips that are far narrower than its scale.
    Peaks,
    /// A map varies fastest in a direction that is neither of its two inputs.
    Rotation,
    /// A function of two or three inputs is the sum of a fast part and a slow one.
    TwoScales,
    /// Rows that are exactly alike are copies of one observation.
    Repeats,
    /// The readings were rounded, which sets a least noise.
    Rounding,
    /// Rows that lack an error bar are kept, with a noise of their own.
    MissingErrors,
}

impl Rival {
    /// Every one.
    pub const ALL: [Self; 14] = [
        Self::Noise,
        Self::Outliers,
        Self::Skew,
        Self::Zoom,
        Self::Line,
        Self::Trend,
        Self::Seasons,
        Self::Jumps,
        Self::Peaks,
        Self::Rotation,
        Self::TwoScales,
        Self::Repeats,
        Self::Rounding,
        Self::MissingErrors,
    ];

    /// Whether the rows show it by themselves, so that it is settled before any fit.
    pub(crate) fn is_of_rows(self) -> bool {
        matches!(self, Self::Repeats | Self::Rounding | Self::MissingErrors)
    }

    /// Its key in the table `rivals`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Noise => "noise",
            Self::Outliers => "outliers",
            Self::Skew => "skew",
            Self::Zoom => "zoom",
            Self::Line => "line",
            Self::Trend => "trend",
            Self::Seasons => "seasons",
            Self::Jumps => "jumps",
            Self::Peaks => "peaks",
            Self::Rotation => "rotation",
            Self::TwoScales => "two_scales",
            Self::Repeats => "repeats",
            Self::Rounding => "rounding",
            Self::MissingErrors => "missing_errors",
        }
    }
}

/// Whether a model has a [`Rival`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowance {
    /// It is refused.
    Never,
    /// It is weighed by its evidence.
    Auto,
    /// It is part of every model in the average.
    Always,
}

/// What is stated of each [`Rival`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rivals([Option<Allowance>; Rival::ALL.len()]);

impl Rivals {
    /// The same for all.
    pub fn all(allowance: Allowance) -> Self {
        Self([Some(allowance); Rival::ALL.len()])
    }

    /// States one of them.
    pub fn set(&mut self, rival: Rival, allowance: Allowance) {
        self.0[rival as usize] = Some(allowance);
    }
}

impl Model {
    /// Whether it allows for a rival that the rows show by themselves.
    pub(crate) fn weighs_rows(&self, rival: Rival) -> bool {
        let is_possible = rival != Rival::MissingErrors || self.likelihood.noise_by.is_none();
        is_possible
            && self.likelihood.family.is_gaussian()
            && self.field.is_none()
            && self.allowance(rival) != Allowance::Never
    }

    /// Whether it has a rival. Unless that is stated, a rival is weighed wherever it would change nothing that is.
    pub fn allowance(&self, rival: Rival) -> Allowance {
        if rival == Rival::Seasons && !self.mean.periods.is_empty() {
            return Allowance::Always;
        }
        let likelihood = &self.likelihood;
        let is_scatter_open =
            !likelihood.is_stated && likelihood.noise.is_none() && likelihood.noise_by.is_none();
        let is_open = match rival {
            Rival::Noise | Rival::Outliers | Rival::Repeats | Rival::Rounding | Rival::MissingErrors => {
                is_scatter_open
            }
            // The level and the amplitude would be those of the normal values.
            Rival::Skew => is_scatter_open && self.mean.level.is_none() && !self.kernel.states_amplitude(),
            Rival::Zoom
            | Rival::Line
            | Rival::Trend
            | Rival::Seasons
            | Rival::Jumps
            | Rival::Peaks
            | Rival::Rotation
            | Rival::TwoScales => !self.kernel.is_stated(),
        };
        self.rivals.0[rival as usize].unwrap_or(if is_open { Allowance::Auto } else { Allowance::Never })
    }
}
