//! What to beware of, as values. Putting them into words is left to the caller.

use crate::Family;

/// One thing to beware of in a fit.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Caution {
    /// No likelihood could be computed for a kernel, so it has no weight.
    NoLikelihood { kernel: String, cause: String },
    /// What a method could not make sure of, in its own words.
    Method(String),
    /// A method would have gone on, but for its budget.
    OutOfBudget,
    /// A fixed grid leaves this share of a hyperparameter's posterior beyond one of its ends.
    GridCutsOff { name: String, end: f64, is_upper: bool, share: f64 },
    /// One value of a fixed grid holds most of a hyperparameter's posterior.
    GridTooCoarse { name: String },
    /// A hyperparameter's posterior is much like its prior.
    Unconstrained { name: String },
    /// A period's statistics describe one peak, which holds this share.
    SeveralPeaks { name: String, share: f64 },
    /// The noise reached this floor, so the data count as exact.
    NoiseFloor(f64),
    /// Neighbouring residuals along an input lean the same way.
    MissedPattern { input: usize },
    /// The noise is `ratio` times larger near `loud` than near `quiet`, along an input that covers `range`.
    UnevenNoise { input: usize, ratio: f64, loud: f64, quiet: f64, range: (f64, f64) },
    /// So many rows lie more than `threshold` standard deviations from what the others predict.
    Outliers { count: usize, threshold: f64 },
    /// The fit leans so hard on this many rows that their leave-one-out residuals are too small.
    Influential(usize),
    /// The counts scatter more than Poisson's.
    Overdispersed,
    /// Every value is 0 or 1, and was fitted as a measurement.
    YesOrNo,
    /// The values look like counts of this family, and were fitted as measurements.
    Counts(Family),
    /// Outliers stand alone among ordinary rows, and pull the curve.
    LoneOutliers,
    /// These logs raise the log evidence of a trial fit by `gain`.
    LogScale { log_x: bool, log_y: bool, gain: f64 },
}
