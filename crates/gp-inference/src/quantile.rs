//! Order statistics.

/// Zero if there are no values.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    if count == 0 {
        return 0.0;
    }
    let (lower, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 { upper } else { 0.5 * (upper + lower.iter().copied().fold(f64::MIN, f64::max)) }
}

/// The standard deviation about zero of those values that are normal, whatever a few others are.
pub(crate) fn robust_sd(values: impl Iterator<Item = f64>) -> f64 {
    /// The median size of a standard normal number.
    const NORMAL_MEDIAN_SIZE: f64 = 0.6745;
    median(&mut values.map(f64::abs).collect::<Vec<_>>()) / NORMAL_MEDIAN_SIZE
}
