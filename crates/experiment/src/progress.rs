//! How a run tells its caller what it is doing.

/// Receives news from any thread. `()` ignores it.
pub trait Progress: Sync {
    /// A new stage has begun.
    fn stage(&self, _name: &str) {}

    /// This many more likelihoods have been evaluated.
    fn evaluated(&self, _count: usize) {}

    /// The work consists of `total` separate fits, and `done` of them have finished.
    fn fitted(&self, _done: usize, _total: usize) {}

    /// Whether the result is no longer wanted. Inference then soon ends in an error.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Progress for () {}
