//! Matrices of plain or quantised weights, in the bytes that GGUF files hold.

mod decode;
mod dtype;
mod encode;

pub use decode::{OffsetBlock, SignedBlock};
pub use dtype::Dtype;
pub(crate) use encode::encode;

use crate::error::{Result, require};

/// A row-major matrix in ggml's block formats. A vector has one row.
#[derive(Clone, PartialEq, Eq)]
pub struct Tensor {
    dtype: Dtype,
    rows: usize,
    cols: usize,
    data: Vec<u8>,
}

impl Tensor {
    /// Wraps bytes that are already in `dtype`.
    pub fn new(dtype: Dtype, rows: usize, cols: usize, data: Vec<u8>) -> Result<Self> {
        let (expected, len) = (dtype.matrix_bytes(rows, cols)?, data.len());
        require(len == expected, || {
            format!("a {rows} x {cols} {dtype} tensor takes {expected} bytes, not {len}")
        })?;
        Ok(Self { dtype, rows, cols, data })
    }

    /// Rounds `values` to `dtype`, which must be [writable](Dtype::is_writable).
    pub fn from_f32(dtype: Dtype, rows: usize, cols: usize, values: &[f32]) -> Result<Self> {
        dtype.check_writable()?;
        require(rows.checked_mul(cols) == Some(values.len()), || {
            format!("{} values do not fill a {rows} x {cols} tensor", values.len())
        })?;
        let mut data = vec![0; dtype.matrix_bytes(rows, cols)?];
        encode(dtype, values, &mut data);
        Ok(Self { dtype, rows, cols, data })
    }

    /// The format of the weights.
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// The number of rows: the outputs of a projection.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a row: the inputs of a projection.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// Every row's bytes, in order.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// Gives up the bytes without copying them.
    pub fn into_data(self) -> Vec<u8> {
        self.data
    }

    /// One row's bytes. Panics if there is no such row.
    pub fn row(&self, row: usize) -> &[u8] {
        let len = self.dtype.row_bytes(self.cols);
        &self.data[row * len..][..len]
    }

    /// Expands one row. Panics if there is no such row or `out` is not a row long.
    pub fn row_to_f32(&self, row: usize, out: &mut [f32]) {
        assert_eq!(out.len(), self.cols, "the output must be one row long");
        decode::decode(self.dtype, self.row(row), out);
    }

    /// Expands every row.
    pub fn to_f32(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.rows * self.cols];
        decode::decode(self.dtype, &self.data, &mut values);
        values
    }

    /// The same weights in another type, which must be [writable](Dtype::is_writable).
    pub fn convert(&self, dtype: Dtype) -> Result<Tensor> {
        if dtype == self.dtype {
            return Ok(self.clone());
        }
        dtype.check_writable()?;
        let mut data = vec![0; dtype.matrix_bytes(self.rows, self.cols)?];
        transcode(self.dtype, &self.data, dtype, &mut data);
        Ok(Self { dtype, rows: self.rows, cols: self.cols, data })
    }

    /// Weights `32 * block..32 * (block + 1)` of a Q4_1 or Q4_K row, unrounded; otherwise `None`.
    pub fn offset_block(&self, row: usize, block: usize) -> Option<OffsetBlock> {
        decode::offset_block(self.dtype, self.row_with(row, block)?, block)
    }

    /// The same of a Q4_0, Q5_0, Q3_K, IQ4_NL or IQ4_XS row, whose weights are a scale times bytes.
    pub fn signed_block(&self, row: usize, block: usize) -> Option<SignedBlock> {
        decode::signed_block(self.dtype, self.row_with(row, block)?, block)
    }

    fn row_with(&self, row: usize, block: usize) -> Option<&[u8]> {
        (row < self.rows && block < self.cols / 32).then(|| self.row(row))
    }
}

impl std::fmt::Debug for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tensor({} x {} {})", self.rows, self.cols, self.dtype)
    }
}

/// Converts whole blocks to a writable type, through a buffer that stays in the first-level cache.
pub(crate) fn transcode(from: Dtype, input: &[u8], to: Dtype, output: &mut [u8]) {
    const STEP: usize = 2048;
    let mut buffer = [0.0; STEP];
    let inputs = input.chunks(from.row_bytes(STEP));
    for (input, output) in inputs.zip(output.chunks_mut(to.row_bytes(STEP))) {
        let values = &mut buffer[..input.len() / from.block_bytes() * from.block_len()];
        decode::decode(from, input, values);
        encode(to, values, output);
    }
}
