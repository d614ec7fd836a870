//! Weights interleaved for the CPU kernels, so that one load feeds a lane of each of several rows.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use half::f16;

use crate::Result;
use crate::weights::{BLOCK, Layout, Weights, zeroed};

/// Rows interleaved in a quantised panel.
pub(super) const PANEL: usize = 8;
/// One column of an f16 panel's 16 rows. The KV cache is made of these too.
pub(super) type HalfColumn = [[f16; 8]; 2];

const CACHE_LINE: usize = 64;

/// Zeroed words that start on a cache line, and whose pages are not touched until used.
pub(crate) struct Aligned {
    words: Vec<u32>,
    range: std::ops::Range<usize>,
}

impl Aligned {
    pub fn zeros(len: usize) -> Result<Self> {
        let words: Vec<u32> = zeroed(len.saturating_add(CACHE_LINE / 4))?;
        let start = words.as_ptr().addr().wrapping_neg() % CACHE_LINE / 4;
        Ok(Self { words, range: start..start + len })
    }

    /// As many whole `T` as fit.
    #[inline(always)]
    pub fn view<T: Pod>(&self) -> &[T] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.words[self.range.clone()]);
        bytemuck::cast_slice(&bytes[..bytes.len() / size_of::<T>() * size_of::<T>()])
    }

    #[inline(always)]
    pub fn view_mut<T: Pod>(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words[self.range.clone()]);
        let whole = bytes.len() / size_of::<T>() * size_of::<T>();
        bytemuck::cast_slice_mut(&mut bytes[..whole])
    }
}

pub(crate) struct Matrix {
    pub(super) layout: Layout,
    pub(super) rows: usize,
    pub(super) cols: usize,
    /// `[panel, block]` of `Nibbles` or `Bytes`, or `[panel of 16 rows, column]` of [`HalfColumn`].
    pub(super) quants: Aligned,
    /// `[panel, block, scale then any offset]`.
    pub(super) scales: Vec<[f16; PANEL]>,
}

/// Rewrites row-major `from` as `[panel, column, row of the panel]`, in units of `N` bytes.
fn interleave<const N: usize>(from: &[u8], to: &mut [u8], rows: usize, panel_rows: usize) {
    let (from, to) = (from.as_chunks::<N>().0, to.as_chunks_mut::<N>().0);
    if from.is_empty() {
        return;
    }
    let cols = from.len() / rows;
    let panels = from.chunks_exact(panel_rows * cols).zip(to.chunks_exact_mut(panel_rows * cols));
    for (from, to) in panels {
        for (row, units) in from.chunks_exact(cols).enumerate() {
            for (column, unit) in to.chunks_exact_mut(panel_rows).zip(units) {
                column[row] = *unit;
            }
        }
    }
}

impl Matrix {
    pub(super) fn new(weights: &Weights) -> Result<Self> {
        let Weights { layout, rows, cols, .. } = *weights;
        let mut quants = Aligned::zeros(weights.quants.len() / 4)?;
        match layout {
            Layout::F16 => interleave::<2>(&weights.quants, quants.view_mut(), rows, 16),
            _ => interleave::<4>(&weights.quants, quants.view_mut(), rows, PANEL),
        }
        let mut scales = vec![Zeroable::zeroed(); weights.scales.len() / PANEL];
        let from = bytemuck::cast_slice(&weights.scales);
        interleave::<2>(from, bytemuck::cast_slice_mut(&mut scales), rows, PANEL);
        Ok(Self { layout, rows, cols, quants, scales })
    }

    /// One row's weights, a block at a time, for an embedding lookup.
    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = [f32; BLOCK]> {
        let (bytes, halves) = (self.quants.view::<u8>(), self.quants.view::<f16>());
        let (lane, blocks) = (row % PANEL, self.cols / BLOCK);
        (0..blocks).map(move |index| {
            let block = row / PANEL * blocks + index;
            let start = block * PANEL * self.layout.quant_bytes() + lane * 4;
            let byte = |i: usize| bytes[start + i / 4 * 32 + i % 4];
            let nibble = |i: usize| f32::from(byte(i % 16) >> (i / 16 * 4) & 15);
            let half =
                |i: usize| halves[(row / 16 * self.cols + index * BLOCK + i) * 16 + row % 16];
            let scale = |at: usize| self.scales[at][lane].to_f32();
            match self.layout {
                Layout::Q4 => {
                    let scale = scale(block);
                    from_fn(|i| scale * (nibble(i) - 8.0))
                }
                Layout::Q4Offset => {
                    let (scale, offset) = (scale(2 * block), scale(2 * block + 1));
                    from_fn(|i| scale * nibble(i) + offset)
                }
                Layout::Q8 => {
                    let scale = scale(block);
                    from_fn(|i| scale * f32::from(byte(i) as i8))
                }
                _ => from_fn(|i| half(i).to_f32()),
            }
        })
    }
}
