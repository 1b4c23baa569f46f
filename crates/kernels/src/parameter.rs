//! The hyperparameters that a formula declares.

/// A usual length at its shortest, as a share of the data's span: a few gaps between points.
const SHORT_LENGTH: f64 = 0.03;
/// A usual length at its longest: the function is then nearly straight across the data.
const LONG_LENGTH: f64 = 3.0;

/// The most parameters that one formula may declare.
pub const MAX_PARAMETERS: usize = 8;

/// What a positive hyperparameter means. Default priors follow from it, free of units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The length that distances are divided by. With several inputs there is one for each.
    Scale,
    /// Any other length along the first input.
    Length,
    /// A length along the first input after which the function repeats.
    Period,
    /// A pure number, with the range in which it usually lies.
    Number {
        /// The low end of the range.
        low: f64,
        /// The high end of the range.
        high: f64,
    },
}

/// A hyperparameter that a formula reads. The amplitude is supplied for every kernel and is not one of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    /// Its key in a config.
    pub name: &'static str,
    /// What it means.
    pub role: Role,
}

impl Parameter {
    /// The usual `scale`.
    pub const SCALE: Self = Self { name: "scale", role: Role::Scale };
    /// The usual `period`.
    pub const PERIOD: Self = Self { name: "period", role: Role::Period };

    /// A pure number that usually lies between `low` and `high`.
    pub const fn number(name: &'static str, low: f64, high: f64) -> Self {
        Self { name, role: Role::Number { low, high } }
    }

    /// A usual value for data that span 1: the lowest at a `level` of 0, and the highest at 1.
    pub fn example(self, level: f64) -> f64 {
        let (low, high) = if let Role::Number { low, high } = self.role {
            (low, high)
        } else {
            (SHORT_LENGTH, LONG_LENGTH)
        };
        low * (high / low).powf(level)
    }
}
