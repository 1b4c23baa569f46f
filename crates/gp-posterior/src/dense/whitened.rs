//! The observations rewritten as an equivalent set with equal noise, and no more of them than there are nodes.

use linalg_core::Matrix;

use super::error_table::ErrorTable;
use crate::observations::{NoiseShape, Observations};
use crate::packed;
use crate::sparse::SparseRows;

/// How the whitened observations depend on the function at the solver's sites.
pub(super) enum Response {
    Identity,
    Scaled(Vec<f64>),
    Sparse(SparseRows),
}

pub(super) struct Whitened {
    pub response: Response,
    pub columns: Matrix,
    /// The log determinant of the noise's shape.
    log_shape: f64,
    /// How many observations were rotated into pure noise, and their packed Gram matrix.
    dropped: usize,
    dropped_gram: Vec<f64>,
}

/// A field's interpolation at the data, with the rows in order of their first node.
pub(super) struct Interpolation {
    rows: SparseRows,
    order: Vec<usize>,
    nodes: usize,
}

impl Interpolation {
    pub fn new(rows: SparseRows, nodes: usize) -> Self {
        let mut order: Vec<usize> = (0..rows.count()).collect();
        order.sort_by_key(|&i| rows.row(i)[0].0);
        Self { rows, order, nodes }
    }

    /// These observations summed for every level of extra noise, where that pays.
    pub fn table(&self, data: &Observations) -> Option<ErrorTable> {
        ErrorTable::new(data, &self.rows, &self.order)
    }
}

impl Whitened {
    pub fn new(
        data: &Observations,
        shape: NoiseShape,
        field: Option<&Interpolation>,
        table: Option<&ErrorTable>,
    ) -> Self {
        let count = data.count();
        let width = data.columns.len();
        let table = match (table, shape) {
            (Some(table), NoiseShape::Even(extra)) if table.serves(extra) => Some((table, extra)),
            _ => None,
        };
        let log_shape = match table {
            Some((table, extra)) => table.log_determinant(extra),
            None => data.log_shape(shape),
        };
        let mut dropped_gram = vec![0.0; packed::length(width)];
        let scale = |row: usize| data.weight(shape, row).sqrt();
        let (response, columns) = match field {
            Some(field) => compress(data, scale, table, field, &mut dropped_gram),
            None => {
                let scales: Vec<f64> = (0..count).map(scale).collect();
                let columns =
                    ndarray::Array2::from_shape_fn((count, width), |(i, c)| data.columns[c][i] * scales[i]);
                (
                    if let NoiseShape::Identity = shape {
                        Response::Identity
                    } else {
                        Response::Scaled(scales)
                    },
                    columns.view().into(),
                )
            }
        };
        Self { response, dropped: count - Matrix::rows(&columns), columns, log_shape, dropped_gram }
    }

    /// Adds what whitening left out to a setting's forms, for noise of `multiple` times the shape.
    pub fn complete(&self, multiple: f64, forms: &mut [f64]) {
        forms[0] += self.log_shape + self.dropped as f64 * multiple.ln();
        forms[1..].iter_mut().zip(&self.dropped_gram).for_each(|(sum, dropped)| *sum += dropped / multiple);
    }
}

/// A QR factorisation by Givens rotations, one observation at a time, into a banded triangle.
fn compress(
    data: &Observations,
    scale: impl Fn(usize) -> f64,
    table: Option<(&ErrorTable, f64)>,
    field: &Interpolation,
    gram: &mut [f64],
) -> (Response, Matrix) {
    let corners = field.rows.row(0);
    let band = corners[corners.len() - 1].0 - corners[0].0 + 1;
    let width = data.columns.len();
    // A row of the triangle is its band from the diagonal on, then its observed values.
    let mut triangle = vec![0.0; field.nodes * (band + width)];
    let mut incoming = vec![0.0; band + width];
    let mut observe = |i: usize, values: &[f64]| {
        let entries = field.rows.row(i);
        let first = field.rows.row(i)[0].0;
        entries.iter().zip(values).for_each(|(&(node, _), &weight)| incoming[node - first] = weight);
        incoming[band..].copy_from_slice(&values[entries.len()..]);
        for row in triangle.chunks_mut(band + width).skip(first).take(band) {
            if incoming[0] != 0.0 {
                let inverse =
                    (row[0] * row[0] + incoming[0] * incoming[0] + f64::MIN_POSITIVE).sqrt().recip();
                let cosine = row[0] * inverse;
                let sine = incoming[0] * inverse;
                for (kept, new) in row.iter_mut().zip(&mut incoming) {
                    (*kept, *new) = (cosine * *kept + sine * *new, cosine * *new - sine * *kept);
                }
            }
            (1..band).for_each(|k| incoming[k - 1] = incoming[k]);
            incoming[band - 1] = 0.0;
        }
        gram.iter_mut()
            .zip(packed::entries(width))
            .for_each(|(sum, (a, b))| *sum += incoming[band + a] * incoming[band + b]);
    };
    if let Some((table, extra)) = table {
        table.observations(extra, observe);
    } else {
        let mut values = Vec::new();
        for &i in &field.order {
            let whole = field
                .rows
                .row(i)
                .iter()
                .map(|entry| entry.1)
                .chain(data.columns.iter().map(|column| column[i]));
            let scale = scale(i);
            values.clear();
            values.extend(whole.map(|value| value * scale));
            observe(i, &values);
        }
    }
    let used: Vec<(usize, &[f64])> =
        triangle.chunks(band + width).enumerate().filter(|(_, row)| row[0] != 0.0).collect();
    let mut rows = SparseRows::new(band);
    for &(node, row) in &used {
        rows.push((0..band).map(|k| ((node + k).min(field.nodes - 1), row[k])));
    }
    let columns = ndarray::Array2::from_shape_fn((used.len(), width), |(i, c)| used[i].1[band + c]);
    (Response::Sparse(rows), columns.view().into())
}
