//! Takes settings one by one, since each has pseudo-observations of its own.

use ndarray::{ArrayView2, Axis, aview1};
use rayon::prelude::*;

use crate::process::Process;

/// What `job` makes of each setting and its index.
pub(super) fn each<T: Send>(
    like: &Process,
    settings: ArrayView2<f64>,
    job: impl Fn(usize, &[f64]) -> T + Sync,
) -> Vec<T> {
    let run = |row: usize| job(row, &settings.row(row).to_vec());
    // Where one setting fills the threads, each that waited would only hold its memory.
    let per_task = if like.fills_threads() { usize::MAX } else { 1 };
    (0..settings.nrows()).into_par_iter().with_min_len(per_task).map(run).collect()
}

/// A batch of one setting.
pub(super) fn alone(setting: &[f64]) -> ArrayView2<'_, f64> {
    aview1(setting).insert_axis(Axis(0))
}
