//! A field's data summed once for every level of extra noise, although each row has its own error bar.
//!
//! A row's weight is a smooth function of the log of its error. Interpolating that function between a few fixed
//! errors turns the rows of a cell into one small Gram matrix for each of those errors.

use std::f64::consts::PI;

use crate::observations::Observations;
use crate::packed;
use crate::sparse::SparseRows;

/// The width of a panel in the log of the squared error, and its Chebyshev nodes. Weights are right to 1e-9.
const PANEL: f64 = 2.0;
const NODES: usize = 12;
/// Beyond this sum of squared signal-to-noise ratios, a Gram matrix loses the misfit's decimals.
const CANCELLING: f64 = 1e11;
/// The largest table takes 128 MB.
const MOST_ENTRIES: usize = 1 << 24;
/// Keeps the barycentric formula finite where an error falls exactly on a node.
const OFF_NODE: f64 = 1e-100;
/// A pivot under this share of its diagonal entry is rounding.
const ROUNDING: f64 = 1e-13;

pub(super) struct ErrorTable {
    /// Each fixed squared error, and how many rows it stands for.
    errors: Vec<(f64, f64)>,
    /// One row of each cell that holds data.
    cells: Vec<usize>,
    /// For each cell and fixed error, the packed Gram matrix of the corners' weights and the columns.
    grams: Vec<f64>,
    size: usize,
    smallest: f64,
    sum_of_squares: f64,
}

impl ErrorTable {
    /// `order` sorts the rows by cell. `None` where a table would not pay, or rows differ in their extra noise.
    pub fn new(data: &Observations, rows: &SparseRows, order: &[usize]) -> Option<Self> {
        let variances = || (0..data.count()).map(|row| data.variance_with(row, 0.0));
        let smallest = variances().reduce(f64::min)?;
        let largest = variances().reduce(f64::max)?;
        let panels = ((largest / smallest).ln() / PANEL) as usize + 1;
        let size = rows.width() + data.columns.len();
        let cells: Vec<&[usize]> = order.chunk_by(|&a, &b| rows.row(a)[0].0 == rows.row(b)[0].0).collect();
        let length = packed::length(size);
        let count = panels * NODES;
        if !data.has_errors()
            || data.classes().is_some()
            || data.count() < 2 * cells.len() * count
            || cells.len() * count * length > MOST_ENTRIES
        {
            return None;
        }
        let angles: [f64; NODES] = std::array::from_fn(|k| PI * (k as f64 + 0.5) / NODES as f64);
        let places = angles.map(|angle| 0.5 - 0.5 * angle.cos());
        let barycentric: [f64; NODES] =
            std::array::from_fn(|k| angles[k].sin() * if k % 2 == 0 { 1.0 } else { -1.0 });
        let error = |k: usize| (smallest * (PANEL * ((k / NODES) as f64 + places[k % NODES])).exp(), 0.0);
        let mut errors = (0..count).map(error).collect::<Vec<_>>();
        let mut grams = vec![0.0; cells.len() * count * length];
        let mut values = Vec::new();
        let mut products = Vec::new();
        for (cell, grams) in cells.iter().zip(grams.chunks_mut(count * length)) {
            for &row in *cell {
                values.clear();
                values.extend(
                    rows.row(row)
                        .iter()
                        .map(|entry| entry.1)
                        .chain(data.columns.iter().map(|column| column[row])),
                );
                products.clear();
                products.extend(packed::entries(size).map(|(a, b)| values[a] * values[b]));
                let place = (data.variance_with(row, 0.0) / smallest).ln() / PANEL;
                let first = (place as usize).min(panels - 1);
                let shares: [f64; NODES] =
                    std::array::from_fn(|k| barycentric[k] / (place - first as f64 - places[k] + OFF_NODE));
                let total: f64 = shares.iter().sum();
                for (k, share) in (first * NODES..).zip(shares.map(|share| share / total)) {
                    errors[k].1 += share;
                    grams[k * length..]
                        .iter_mut()
                        .zip(&products)
                        .for_each(|(sum, product)| *sum += share * product);
                }
            }
        }
        let sum_of_squares = data.columns.last()?.iter().map(|y| y * y).sum();
        Some(Self {
            sum_of_squares,
            errors,
            cells: cells.iter().map(|cell| cell[0]).collect(),
            grams,
            size,
            smallest,
        })
    }

    /// Whether the table is accurate at this extra variance.
    pub fn serves(&self, extra: f64) -> bool {
        self.sum_of_squares < CANCELLING * (self.smallest + extra)
    }

    pub fn log_determinant(&self, extra: f64) -> f64 {
        self.errors.iter().map(|(error, rows)| rows * (error + extra).ln()).sum()
    }

    /// Passes on a few observations of unit noise for each cell, which say what all its rows say.
    ///
    /// Each comes with a row of the cell, and holds the corners' weights and then the columns.
    pub fn observations(&self, extra: f64, mut observe: impl FnMut(usize, &[f64])) {
        let length = packed::length(self.size);
        let mut gram = vec![0.0; length];
        let mut values = vec![0.0; self.size];
        for (&row, grams) in self.cells.iter().zip(self.grams.chunks(self.errors.len() * length)) {
            gram.fill(0.0);
            for ((error, _), part) in self.errors.iter().zip(grams.chunks(length)) {
                gram.iter_mut().zip(part).for_each(|(sum, entry)| *sum += entry / (error + extra));
            }
            let rounding: Vec<f64> = (0..self.size).map(|k| ROUNDING * gram[packed::at(k, k)]).collect();
            for pivot in 0..self.size {
                let square = gram[packed::at(pivot, pivot)];
                if square > rounding[pivot] {
                    (0..self.size).for_each(|k| {
                        values[k] = if k < pivot { 0.0 } else { gram[packed::at(k, pivot)] / square.sqrt() }
                    });
                    gram.iter_mut()
                        .zip(packed::entries(self.size))
                        .for_each(|(rest, (a, b))| *rest -= values[a] * values[b]);
                    observe(row, &values);
                }
            }
        }
    }
}
