//! Quantised weights that are not trained, multiplied on the CPU by the engine's integer kernels.

use hopscotch_engine::training::PackedMatrix;
use hopscotch_model::{Dtype, Tensor};

use crate::Result;

/// The kernels take rows and columns this many at a time.
pub(super) const BLOCK: usize = 32;

pub(crate) struct Frozen {
    pub forward: PackedMatrix,
    /// The transpose. Its blocks run the other way, so it is rounded again, to 8 bits.
    pub backward: PackedMatrix,
}

impl Frozen {
    /// `None` for floats, whose products would gain nothing, and for a ragged shape.
    pub fn new(weights: &Tensor) -> Result<Option<Self>> {
        let (rows, cols) = (weights.rows(), weights.cols());
        if weights.dtype().block_len() == 1 || !rows.is_multiple_of(BLOCK) {
            return Ok(None);
        }
        let (mut transposed, mut band) = (vec![0.0; rows * cols], vec![0.0; BLOCK * cols]);
        for first in (0..rows).step_by(BLOCK) {
            band.chunks_mut(cols).zip(first..).for_each(|(out, row)| weights.row_to_f32(row, out));
            for (col, line) in transposed.chunks_mut(rows).enumerate() {
                let values = band[col..].iter().step_by(cols);
                line[first..].iter_mut().zip(values).for_each(|(to, &value)| *to = value);
            }
        }
        let transposed = Tensor::from_f32(Dtype::Q8_0, cols, rows, &transposed)?;
        Ok(Some(Self {
            forward: PackedMatrix::new(weights)?,
            backward: PackedMatrix::new(&transposed)?.coarse(),
        }))
    }
}
