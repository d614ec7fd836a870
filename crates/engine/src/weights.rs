//! Repacks a file's tensors into the few layouts that kernels read.

use half::f16;
use half::slice::HalfFloatSliceExt;
use hopscotch_model::{Dtype, Tensor};
pub(crate) use hopscotch_shaders::Layout;

use crate::{Error, Result};

/// Weights in a block. Rows and columns are padded with zeros to a multiple of it.
pub(crate) const BLOCK: usize = 32;

pub(crate) fn padded(len: usize) -> usize {
    len.next_multiple_of(BLOCK)
}

/// A row-major matrix on its way to a back end.
pub(crate) struct Weights {
    pub layout: Layout,
    pub rows: usize,
    pub cols: usize,
    /// In the 4-bit layouts, byte `i` of a block holds weights `i` (low nibble) and `i + 16`.
    pub quants: Vec<u8>,
    pub scales: Vec<f16>,
}

/// How several tensors' rows are joined into one matrix.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Join {
    Stack,
    /// Row by row in turn, so that a gate and its up projection are computed together.
    Alternate,
}

impl Join {
    /// Where row `row` of tensor `part` goes, given every tensor's row count.
    pub fn place(self, heights: &[usize], part: usize, row: usize) -> usize {
        match self {
            Self::Stack => heights[..part].iter().sum::<usize>() + row,
            Self::Alternate => row * heights.len() + part,
        }
    }
}

fn layout_of(dtype: Dtype) -> Layout {
    match dtype {
        Dtype::Q4_0 => Layout::Q4,
        Dtype::Q4_1 | Dtype::Q4K => Layout::Q4Offset,
        Dtype::F32 | Dtype::F16 | Dtype::Bf16 => Layout::F16,
        // Its offsets, one for each 16, fit no block, and rounding them to bytes raises perplexity.
        Dtype::Q2K => Layout::F16,
        _ => Layout::Q8,
    }
}

impl Weights {
    pub fn zeros(layout: Layout, rows: usize, cols: usize) -> Result<Self> {
        let (rows, cols) = (padded(rows), padded(cols));
        let blocks = rows * (cols / BLOCK);
        let quants = zeroed(blocks.saturating_mul(layout.quant_bytes()))?;
        Ok(Self { layout, rows, cols, quants, scales: zeroed(blocks * layout.scale_halves())? })
    }

    pub fn blocks(&self) -> usize {
        self.cols / BLOCK
    }

    /// An f16 matrix whose rows `fill` writes.
    pub fn from_halves(
        rows: usize,
        cols: usize,
        mut fill: impl FnMut(usize, &mut [f16]),
    ) -> Result<Self> {
        let mut weights = Self::zeros(Layout::F16, rows, cols)?;
        let mut halves = vec![f16::ZERO; weights.cols];
        for (row, bytes) in weights.quants.chunks_exact_mut(2 * halves.len()).take(rows).enumerate()
        {
            halves.fill(f16::ZERO);
            fill(row, &mut halves[..cols]);
            bytes.copy_from_slice(bytemuck::cast_slice(&halves));
        }
        Ok(weights)
    }

    /// Joins tensors of one width, in the layout of the most precise of them.
    pub fn join(tensors: &[Tensor], join: Join) -> Result<Self> {
        let layout = tensors.iter().map(|t| layout_of(t.dtype())).max().unwrap_or(Layout::F16);
        let heights: Vec<_> = tensors.iter().map(Tensor::rows).collect();
        let mut weights = Self::zeros(layout, heights.iter().sum(), tensors[0].cols())?;
        for (part, tensor) in tensors.iter().enumerate() {
            for row in 0..tensor.rows() {
                weights.set_row(join.place(&heights, part, row), tensor, row)?;
            }
        }
        Ok(weights)
    }

    fn set_row(&mut self, to: usize, tensor: &Tensor, from: usize) -> Result<()> {
        let (layout, blocks) = (self.layout, self.blocks());
        let (quant_bytes, scale_halves) = (layout.quant_bytes(), layout.scale_halves());
        let quants = &mut self.quants[to * blocks * quant_bytes..][..blocks * quant_bytes];
        let scales = &mut self.scales[to * blocks * scale_halves..][..blocks * scale_halves];
        let widened = || {
            let mut values = vec![0.0; tensor.cols()];
            tensor.row_to_f32(from, &mut values);
            values
        };
        match (layout, tensor.dtype()) {
            (Layout::F16, Dtype::F16) => {
                quants[..2 * tensor.cols()].copy_from_slice(tensor.row(from));
            }
            (Layout::F16, _) => {
                let mut halves = vec![f16::ZERO; tensor.cols()];
                halves.convert_from_f32_slice(&widened());
                quants[..2 * halves.len()].copy_from_slice(bytemuck::cast_slice(&halves));
            }
            (Layout::Q4, _) => split_blocks::<16>(tensor.row(from), quants, scales),
            (Layout::Q8, Dtype::Q8_0) => split_blocks::<32>(tensor.row(from), quants, scales),
            // Rounding these to Q8_0 would move every weight off its level.
            (Layout::Q8, _) if tensor.signed_block(from, 0).is_some() => {
                let blocks = (0..).map_while(|index| tensor.signed_block(from, index));
                for (block, (quants, scale)) in blocks.zip(quants.chunks_mut(BLOCK).zip(scales)) {
                    quants.copy_from_slice(bytemuck::cast_slice(&block.quants));
                    *scale = f16::from_f32(block.scale);
                }
            }
            (Layout::Q8, _) => {
                let bytes = Tensor::from_f32(Dtype::Q8_0, 1, tensor.cols(), &widened())?;
                split_blocks::<32>(bytes.data(), quants, scales);
            }
            _ => {
                let blocks = quants.chunks_exact_mut(16).zip(scales.chunks_exact_mut(2));
                for (index, (quants, scales)) in blocks.enumerate() {
                    offset_block(tensor, from, index, quants, scales);
                }
            }
        }
        Ok(())
    }

    /// False if a weight is NaN, or too large for a half.
    pub fn is_finite(&self) -> bool {
        let halves: &[u8] = match self.layout {
            Layout::F16 => &self.quants,
            _ => bytemuck::cast_slice(&self.scales),
        };
        let exponents = halves.as_chunks::<2>().0.iter().map(|&b| u16::from_le_bytes(b) & 0x7c00);
        exponents.fold(0, u16::max) != 0x7c00
    }
}

/// Allocates zeros, reporting failure instead of aborting.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len)
        .map_err(|()| Error::OutOfMemory((len as u64).saturating_mul(size_of::<T>() as u64)))
}

/// Parts Q4_0's or Q8_0's blocks, a half and `N` bytes each, into two aligned arrays.
fn split_blocks<const N: usize>(row: &[u8], quants: &mut [u8], scales: &mut [f16]) {
    let targets = quants.as_chunks_mut::<N>().0.iter_mut().zip(scales);
    for (block, (quants, scale)) in row.chunks_exact(N + 2).zip(targets) {
        *scale = f16::from_le_bytes([block[0], block[1]]);
        quants.copy_from_slice(&block[2..]);
    }
}

fn offset_block(tensor: &Tensor, row: usize, index: usize, quants: &mut [u8], scales: &mut [f16]) {
    if let Some(block) = tensor.offset_block(row, index) {
        for (i, byte) in quants.iter_mut().enumerate() {
            *byte = block.quants[i] | block.quants[i + 16] << 4;
        }
        scales.convert_from_f32_slice(&[block.scale, block.offset]);
    } else {
        // Q4_0, joined with a tensor that has offsets.
        split_blocks::<16>(&tensor.row(row)[index * 18..][..18], quants, scales);
        scales[1] = f16::from_f32(-8.0 * scales[0].to_f32());
    }
}
