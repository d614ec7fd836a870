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

    pub(crate) fn from_values(width: usize, values: Vec<f16>) -> Result<Self> {
        let most = Self::MAX_WIDTH;
        ensure!((1..=most).contains(&width), "vectors must be 1 to {most} wide, not {width}");
        Ok(Self { width, values: values.into() })
    }

    /// Appends a row, scaled to unit length if it is not so already.
    pub fn push(&mut self, vector: &[f32]) -> Result<()> {
        self.set(self.rows(), vector)
    }

    /// The same, in place of a row.
    pub fn set(&mut self, row: usize, vector: &[f32]) -> Result<()> {
        let (given, width) = (vector.len(), self.width);
        ensure!(given == width, "vector {row} is {given} wide, not {width}");
        let length = vector.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
        ensure!(length.is_normal(), "vector {row} is zero or not finite; embed its passage again");
        // Unit vectors that were rounded to halves keep their bits.
        let scale = if (length - 1.0).abs() < 1e-3 { 1.0 } else { length.recip() };
        let values = Arc::make_mut(&mut self.values);
        values.resize(values.len().max((row + 1) * width), f16::ZERO);
        for (value, &x) in values[row * width..].iter_mut().zip(vector) {
            *value = f16::from_f32((f64::from(x) * scale) as f32);
        }
        Ok(())
    }

    /// A table of these rows. Those that are `None` are zero until they are [set](Self::set).
    pub fn gather(&self, rows: &[Option<u32>]) -> Self {
        let (mut values, zero) = (large_vec(rows.len() * self.width), vec![f16::ZERO; self.width]);
        for row in rows {
            values.extend_from_slice(row.map_or(&zero, |row| self.row(row)));
        }
        Self { width: self.width, values: values.into() }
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
