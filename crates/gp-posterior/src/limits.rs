//! What dense matrices cost, and how large they may be.

/// The most observations for the dense solver. One matrix then takes 3.2 GB.
pub const MAX_DENSE_ROWS: usize = 20_000;
/// The most points at which the dense solver draws functions, since their covariance is dense too.
pub const MAX_DENSE_DRAW_POINTS: usize = 5_000;
/// Fewer settings run at once where their matrices would together take more bytes than this.
const MEMORY: usize = 4 << 30;
/// The bytes that one draw may take in a solver whose memory is linear in the targets.
const DRAW_MEMORY: usize = 2 << 30;
/// Measured nanoseconds for each power of the rows: the call, the passes, the kernel and the factorisation.
const DENSE_COSTS: [f64; 4] = [300.0, 30.0, 0.8, 0.005];

/// Roughly the nanoseconds that the dense solver takes for one likelihood of this many rows.
pub fn dense_cost(rows: usize) -> f64 {
    DENSE_COSTS.iter().rev().fold(0.0, |higher, cost| cost + rows as f64 * higher)
}

/// The fewest of `count` jobs that a task must run in turn, if each takes this many bytes.
pub(crate) fn jobs_in_turn(count: usize, bytes: usize) -> usize {
    count.div_ceil((MEMORY / bytes.max(1)).max(1))
}

/// The most targets of a draw, if each takes this many bytes.
pub(crate) fn targets_that_fit(bytes: usize) -> usize {
    DRAW_MEMORY / bytes
}
