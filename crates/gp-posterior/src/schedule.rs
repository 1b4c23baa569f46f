//! Sorts settings and targets so that they share work, and sizes the tasks of threads.

use std::hash::Hash;

use kernels::Points;

use rustc_hash::FxHashMap;

/// The nanoseconds of work that repay handing a task to another thread.
const WORTHWHILE_TASK: f64 = 20_000.0;

/// The indices below `count` grouped by their key, in order of first appearance.
pub(crate) fn group_by<K: Hash + Eq + Clone>(count: usize, key: impl Fn(usize) -> K) -> Vec<(K, Vec<usize>)> {
    let mut groups = Vec::<(K, Vec<usize>)>::new();
    let mut places = FxHashMap::default();
    for index in 0..count {
        let place = *places.entry(key(index)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(index);
    }
    groups
}

/// Puts the results of groups of `count` settings, each `length` numbers long, back in the settings' order.
pub(crate) fn ungroup<'a>(
    count: usize,
    length: usize,
    groups: impl Iterator<Item = (&'a [usize], Vec<f64>)>,
) -> Vec<f64> {
    let mut out = vec![0.0; count * length];
    for (rows, results) in groups {
        for (&row, result) in rows.iter().zip(results.chunks(length)) {
            out[row * length..][..length].copy_from_slice(result);
        }
    }
    out
}

/// The targets' coordinates with their indices, ascending.
pub(crate) fn ascending(targets: &Points) -> Vec<(f64, usize)> {
    let mut sorted: Vec<(f64, usize)> = targets.along(0).iter().copied().zip(0..).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    sorted
}

/// How many jobs of `cost` nanoseconds make a task that is worth handing to another thread.
pub(crate) fn jobs_per_task(cost: f64) -> usize {
    (WORTHWHILE_TASK / cost) as usize + 1
}
