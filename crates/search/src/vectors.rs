//! A table of passage vectors.

use std::sync::Arc;

use half::f16;

use crate::Result;
use crate::error::ensure;
use crate::memory::large_vec;

/// Unit vectors of one width, a row for each passage, stored as halves. Clones share the rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Vectors {
    width: usize,
    values: Arc<Vec<f16>>,
}

impl Vectors {
    /// The widest vector accepted.
    const MAX_WIDTH: usize = 16_384;

    /// An empty table.
    pub fn new(width: usize) -> Result<Self> {
        Self::from_values(width, Vec::new())
    }

    /// An empty table, with room for `rows`.
    pub fn with_capacity(width: usize, rows: usize) -> Result<Self> {
        Self::from_values(width, large_vec(rows.saturating_mul(width)))
    }

    pub(crate) fn from_values(width: usize, values: Vec<f16>) -> Result<Self> {
        let most = Self::MAX_WIDTH;
        ensure!((1..=most).contains(&width), "vectors must be 1 to {most} wide, not {width}");
        Ok(Self { width, values: values.into() })
    }

    /// Appends a row, scaled to unit length if it is not so already.
    pub fn push(&mut self, vector: &[f32]) -> Result<()> {
        let (row, given, width) = (self.rows(), vector.len(), self.width);
        ensure!(given == width, "vector {row} is {given} wide, not {width}");
        let length = vector.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
        ensure!(length.is_normal(), "vector {row} is zero or not finite; embed its passage again");
        // Unit vectors that were rounded to halves keep their bits.
        let scale = if (length - 1.0).abs() < 1e-3 { 1.0 } else { length.recip() };
        Arc::make_mut(&mut self.values)
            .extend(vector.iter().map(|&x| f16::from_f32((f64::from(x) * scale) as f32)));
        Ok(())
    }

    /// Appends a row of `other`, which must be as wide.
    pub fn push_from(&mut self, other: &Self, row: u32) -> Result<()> {
        let (given, width) = (other.width, self.width);
        ensure!(given == width, "vector {row} is {given} wide, not {width}");
        Arc::make_mut(&mut self.values).extend_from_slice(other.row(row));
        Ok(())
    }

    /// The length of each vector.
    pub fn width(&self) -> usize {
        self.width
    }

    /// How many vectors there are.
    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    /// All the rows, one after another.
    pub fn values(&self) -> &[f16] {
        &self.values
    }

    /// One of the rows.
    pub fn row(&self, row: u32) -> &[f16] {
        &self.values[row as usize * self.width..][..self.width]
    }
}
