//! Linear maps with a few entries in each row.

use std::ops::Range;

use linalg_core::{LANES, Matrix, Vector, with_lanes};

/// Rows of `width` entries, each a column index and a value.
#[derive(Clone, Debug)]
pub struct SparseRows {
    width: usize,
    entries: Vec<(usize, f64)>,
}

impl SparseRows {
    pub(crate) fn new(width: usize) -> Self {
        Self { width, entries: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: impl Iterator<Item = (usize, f64)>) {
        self.entries.extend(row);
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn count(&self) -> usize {
        self.entries.len() / self.width
    }

    /// The entries of row `i`.
    #[inline(always)]
    pub fn row(&self, i: usize) -> &[(usize, f64)] {
        &self.entries[i * self.width..][..self.width]
    }

    /// Row `i` times a vector.
    pub(crate) fn dot(&self, i: usize, vector: &[f64]) -> f64 {
        self.row(i).iter().map(|&(k, value)| value * vector[k]).sum()
    }

    /// `out` = this times `a`. With `lower`, only the lower triangle.
    pub(crate) fn times(&self, a: &Matrix, lower: bool, out: &mut Matrix) {
        out.reshape(self.count(), a.columns());
        for j in 0..a.columns() {
            let first = if lower { j } else { 0 };
            let from = a.column(j);
            let to = &mut out.column_mut(j)[first..];
            let entries = &self.entries[first * self.width..];
            match entries.as_chunks::<2>() {
                // One input is the common case, and is twice as fast without the inner loop.
                (pairs, _) if self.width == 2 => {
                    to.iter_mut()
                        .zip(pairs)
                        .for_each(|(to, [(k, a), (l, b)])| *to = a * from[*k] + b * from[*l]);
                }
                _ => to.iter_mut().enumerate().for_each(|(i, to)| *to = self.dot(first + i, from)),
            }
        }
    }

    /// `out` = `a` times the transpose of these `rows`. With `lower`, each column starts at its row's first entry.
    pub(crate) fn combine_columns(&self, rows: Range<usize>, a: &Matrix, lower: bool, out: &mut Matrix) {
        out.reshape(a.rows(), rows.len());
        with_lanes!(zero => self.combine(zero, rows, a, lower, out));
    }

    #[inline(always)]
    fn combine<V: Vector>(&self, zero: V, rows: Range<usize>, a: &Matrix, lower: bool, out: &mut Matrix) {
        for (j, row) in rows.enumerate() {
            let first = if lower { self.row(row)[0].0 / LANES } else { 0 };
            let to = &mut out.blocks_mut(j)[first..];
            for (entry, &(k, value)) in self.row(row).iter().enumerate() {
                for (to, from) in to.iter_mut().zip(&a.blocks(k)[first..]) {
                    let so_far = if entry == 0 { zero } else { zero.load(to) };
                    *to = zero.load(from).mul_add(zero.constant(value), so_far).block();
                }
            }
        }
    }
}
