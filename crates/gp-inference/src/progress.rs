//! How a run tells its caller what it is doing.

use crate::{Error, Result};

/// Receives news from any thread. `()` ignores it.
pub trait Progress: Sync {
    /// A new stage has begun. `total` is its size and the unit of that, where it is known.
    fn stage(&self, _name: &str, _total: Option<(usize, &str)>) {}

    /// This much more of the stage's total is done.
    fn advanced(&self, _amount: f64) {}

    /// This many more likelihoods have been evaluated, which took this share of the fit's budget.
    fn evaluated(&self, _count: usize, _share: f64) {}

    /// Whether the result is no longer wanted. The work then soon ends in an error.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Progress for () {}

impl dyn Progress + '_ {
    /// An error once the result is no longer wanted.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// For a step inside a larger stage: it can be stopped, and reports nothing.
pub struct Silent<'a>(pub &'a dyn Progress);

impl Progress for Silent<'_> {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
