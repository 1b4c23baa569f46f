//! Parts of a large data set, on which peaks are found before the whole is touched.

use std::sync::Arc;

use gp_posterior::Dataset;

/// A pilot holds this many stretches of neighbouring rows, which show the noise and the short scales.
const STRETCHES: usize = 16;
/// It also holds this many rows spread evenly over the whole, which show the long scales.
const SPREAD_ROWS: usize = 4096;
/// The length of the smallest pilot's stretches.
const SHORTEST_STRETCH: usize = 256;
/// A larger pilot holds one in this many rows.
const THINNING: usize = 10;
/// It is only worth its time if its stretches are this many times longer.
const GROWTH: usize = 4;

/// Ever smaller parts, which keep both the closest and the farthest pairs.
pub(crate) fn pilot_data(data: &Dataset) -> Vec<Arc<Dataset>> {
    let count = data.count();
    let pilot = |length: usize| {
        let starts = (0..STRETCHES).map(|k| (count - length) * k / (STRETCHES - 1));
        let evenly = (0..SPREAD_ROWS).map(|k| count * k / SPREAD_ROWS);
        let mut rows: Vec<usize> = starts.flat_map(|start| start..start + length).chain(evenly).collect();
        rows.sort_unstable();
        rows.dedup();
        Arc::new(data.subset(&rows))
    };
    let larger = Some(count / (THINNING * STRETCHES)).filter(|&length| length > GROWTH * SHORTEST_STRETCH);
    let smallest = Some(SHORTEST_STRETCH).filter(|length| count > 2 * (STRETCHES * length + SPREAD_ROWS));
    larger.into_iter().chain(smallest).map(pilot).collect()
}
