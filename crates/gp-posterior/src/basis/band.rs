//! The LDLᵀ factorisation of a banded matrix, a row at a time.

use linalg_core::{Block, LogProduct, Real, Vector};

use crate::packed;

/// The factor's rows, and the sums that make a setting's forms.
pub(super) struct BandFactor<R> {
    /// The most entries left of the diagonal.
    reach: usize,
    width: usize,
    /// Row i is kept at `i & mask`, so a likelihood needs memory only for the rows still in reach.
    mask: usize,
    /// For each row: its multipliers ending beside the diagonal, its inverse pivot, and its solved columns.
    rows: Vec<R>,
    count: usize,
    /// The next row: the caller writes its entries from the left to the diagonal, then its `width` columns.
    pub next: Vec<R>,
    pub determinant: LogProduct<R>,
    /// The packed CᵀA⁻¹C so far.
    pub gram: Vec<R>,
}

impl<R: Real> BandFactor<R> {
    /// With `keep`, that many rows are stored for solving. Without, rows are forgotten.
    #[inline(always)]
    pub fn new(zero: R, reach: usize, width: usize, keep: Option<usize>) -> Self {
        let ring = (reach + 1).next_power_of_two();
        let (stored, mask) = match keep {
            Some(rows) => (rows, usize::MAX),
            None => (ring, ring - 1),
        };
        Self {
            reach,
            width,
            mask,
            rows: vec![zero; stored * (reach + 1 + width)],
            count: 0,
            next: vec![zero; reach + 1 + width],
            determinant: LogProduct::new(zero),
            gram: vec![zero; packed::length(width)],
        }
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        (row & self.mask) * (self.reach + 1 + self.width)
    }

    /// Adds the row in `next`, which has `left` entries before its diagonal. No row starts left of the one above.
    #[inline(always)]
    pub fn push(&mut self, left: usize) {
        let reach = self.reach;
        let own = self.start(self.count);
        for j in 0..left {
            let above = self.start(self.count - left + j);
            let mut entry = self.next[j];
            for (known, multiplier) in self.next[..j].iter().zip(&self.rows[above + reach - j..above + reach])
            {
                entry = (-*known).mul_add(*multiplier, entry);
            }
            self.next[j] = entry;
            let multiplier = entry * self.rows[above + reach];
            self.rows[own + reach - left + j] = multiplier;
            self.next[left] = (-multiplier).mul_add(entry, self.next[left]);
            for c in 1..self.width + 1 {
                self.next[left + c] =
                    (-multiplier).mul_add(self.rows[above + reach + c], self.next[left + c]);
            }
        }
        self.determinant.include(self.next[left]);
        let inverse = self.next[left].recip();
        self.rows[own + reach] = inverse;
        for a in 0..self.width {
            let solved = self.next[left + 1 + a];
            self.rows[own + reach + 1 + a] = solved;
            for b in 0..a + 1 {
                self.gram[packed::at(a, b)] =
                    (solved * inverse).mul_add(self.next[left + 1 + b], self.gram[packed::at(a, b)]);
            }
        }
        self.count += 1;
    }
}

impl<V: Vector> BandFactor<V> {
    /// The log determinant, and then the Gram matrix.
    #[inline(always)]
    pub fn forms(&self) -> Vec<Block> {
        let mut blocks = vec![self.determinant.ln().block()];
        for entry in &self.gram {
            blocks.push(entry.block());
        }
        blocks
    }
}

/// These need a factor that keeps its rows.
impl BandFactor<f64> {
    #[inline(always)]
    pub fn inverse_pivot(&self, row: usize) -> f64 {
        self.rows[self.start(row) + self.reach]
    }

    /// The rows below `column` that reach it, each with its multiplier.
    #[inline(always)]
    pub fn below(&self, column: usize) -> impl Iterator<Item = (usize, f64)> {
        let rows = column + 1..self.count.min(column + self.reach + 1);
        rows.map(move |row| (row, self.rows[self.start(row) + self.reach + column - row]))
    }

    /// Solves Lᵀx = b, where `b` gives each entry.
    #[inline(always)]
    pub fn solve_upper(&self, b: impl FnMut(usize) -> f64) -> Vec<f64> {
        let mut x: Vec<f64> = (0..self.count).map(b).collect();
        for row in (1..self.count).rev() {
            let left = row.min(self.reach);
            let known = x[row];
            let multipliers = &self.rows[self.start(row) + self.reach - left..][..left];
            x[row - left..row]
                .iter_mut()
                .zip(multipliers)
                .for_each(|(x, multiplier)| *x -= multiplier * known);
        }
        x
    }

    /// A⁻¹ times one of the columns.
    #[inline(always)]
    pub fn solve(&self, column: usize) -> Vec<f64> {
        self.solve_upper(|row| self.rows[self.start(row) + self.reach + 1 + column] * self.inverse_pivot(row))
    }
}
