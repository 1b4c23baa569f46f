//! Small symmetric matrices, stored as the rows of their lower triangle.

/// Where entry (i, j) is stored, for j ≤ i.
#[inline(always)]
pub(crate) const fn at(i: usize, j: usize) -> usize {
    i * (i + 1) / 2 + j
}

/// The number of entries for `size` rows.
#[inline(always)]
pub(crate) const fn length(size: usize) -> usize {
    at(size, 0)
}

/// Each (i, j), in the order of storage.
pub(crate) fn entries(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)))
}
