//! A reusable column-major buffer whose columns are whole blocks of lanes.

use std::ops::{Index, IndexMut};

use faer::{MatMut, MatRef};
use ndarray::{Array2, ArrayView2};

use crate::{Block, LANES};

/// A dense matrix. Columns are padded, so vector loops over them need no remainder.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    blocks: Vec<Block>,
    rows: usize,
    columns: usize,
    blocks_per_column: usize,
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut matrix = Self::default();
        matrix.reshape(rows, columns);
        matrix
    }

    /// Changes the shape, keeping the allocation. The contents are then arbitrary.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        // An odd stride keeps the entries of a row out of each other's cache sets.
        self.blocks_per_column = rows.div_ceil(LANES) | 1;
        (self.rows, self.columns) = (rows, columns);
        if self.blocks.len() < self.blocks_per_column * columns {
            self.blocks.resize(self.blocks_per_column * columns, Block::default());
        }
    }

    /// Becomes a copy of `source`, keeping the allocation.
    pub fn assign(&mut self, source: ArrayView2<f64>) {
        self.reshape(source.nrows(), source.ncols());
        for (j, column) in source.columns().into_iter().enumerate() {
            self.column_mut(j).iter_mut().zip(column).for_each(|(to, from)| *to = *from);
        }
    }

    /// Becomes a copy of another matrix, keeping the allocation.
    pub fn copy_from(&mut self, source: &Self) {
        self.reshape(source.rows, source.columns);
        (0..source.columns).for_each(|j| self.blocks_mut(j).copy_from_slice(source.blocks(j)));
    }

    /// A copy as an `ndarray`.
    pub fn to_array(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.rows, self.columns), |at| self[at])
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Column `j` in blocks, padding included.
    #[inline(always)]
    pub fn blocks(&self, j: usize) -> &[Block] {
        &self.blocks[j * self.blocks_per_column..][..self.rows.div_ceil(LANES)]
    }

    /// Column `j` in blocks, padding included.
    #[inline(always)]
    pub fn blocks_mut(&mut self, j: usize) -> &mut [Block] {
        &mut self.blocks[j * self.blocks_per_column..][..self.rows.div_ceil(LANES)]
    }

    /// Column `j`.
    #[inline(always)]
    pub fn column(&self, j: usize) -> &[f64] {
        &bytemuck::cast_slice(self.blocks(j))[..self.rows]
    }

    /// Column `j`.
    #[inline(always)]
    pub fn column_mut(&mut self, j: usize) -> &mut [f64] {
        let rows = self.rows;
        &mut bytemuck::cast_slice_mut(self.blocks_mut(j))[..rows]
    }

    /// All its blocks, and how many lie between the starts of two columns.
    #[inline(always)]
    pub(crate) fn storage_mut(&mut self) -> (&mut [Block], usize) {
        (&mut self.blocks, self.blocks_per_column)
    }

    pub(crate) fn faer(&self) -> MatRef<'_, f64> {
        let values = bytemuck::cast_slice(&self.blocks);
        let stride = self.blocks_per_column * LANES;
        MatRef::from_column_major_slice_with_stride(values, self.rows, self.columns, stride)
    }

    pub(crate) fn faer_mut(&mut self) -> MatMut<'_, f64> {
        let stride = self.blocks_per_column * LANES;
        let values = &mut bytemuck::cast_slice_mut(&mut self.blocks)[..stride * self.columns];
        MatMut::from_column_major_slice_mut(values, stride, self.columns).subrows_mut(0, self.rows)
    }
}

impl From<ArrayView2<'_, f64>> for Matrix {
    fn from(source: ArrayView2<f64>) -> Self {
        let mut matrix = Self::default();
        matrix.assign(source);
        matrix
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;
    #[inline(always)]
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.column(j)[i]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.column_mut(j)[i]
    }
}
